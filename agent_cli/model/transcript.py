"""A history as plain user and assistant text, for requests that carry no `tools`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent_cli.calling.families import Family
from agent_cli.calling.outcomes import standing
from agent_cli.context.window import last_turn_start
from agent_cli.core.messages import Message, ToolCall, ToolResult
from agent_cli.model import prompts


def without_calls(messages: Sequence[Message], instruction: str = "") -> list[Message]:
    """Each turn's results follow its question."""
    plain: list[Message] = []
    for question, rounds, rest in _turns(messages):
        lines = [prompts.result_line(result) for results in rounds for result in results]
        plain += [_extended(question, "\n".join(lines)), *rest]
    return _with_instruction(plain, instruction)


def in_family_format(
    messages: Sequence[Message], family: Family, instruction: str = "", *, chat: bool = False
) -> list[Message]:
    """Past turns read as they did when they were answered, so the server's cache still holds.

    `chat`: the last question is to be answered without tools.
    """
    plain: list[Message] = []
    for question, rounds, answer in _turns(messages):
        kept = standing(rounds)
        if chat and not answer:
            plain += prompts.TOOLS_OFF
        plain.append(question)
        if answer and not kept:
            # After a question that was simply answered, a small model stops making calls.
            plain += [calls_message([], family), Message("user", prompts.ANSWER_UNAIDED)]
        for results in kept:
            lines = "\n".join(map(prompts.result_line, results))
            plain += [calls_message([r.call for r in results], family), Message("user", lines)]
        if answer and kept:
            plain = _with_instruction(plain, answer_instruction(family))
        plain += answer
    return _with_instruction(plain, instruction)


def current_results(history: Sequence[Message]) -> list[ToolResult]:
    """Those of the last turn that its answer has to account for."""
    turns = _turns(history[last_turn_start(history) :])
    return [result for _, rounds, _ in turns for results in standing(rounds) for result in results]


def calls_message(calls: Sequence[ToolCall], family: Family) -> Message:
    listed = [{"name": call.name, family.arguments_key: call.arguments} for call in calls]
    text = json.dumps(listed, ensure_ascii=False)
    return Message("assistant", family.call_format.replace("{calls}", text))


def answer_instruction(family: Family) -> str:
    return prompts.ANSWER if family.small else prompts.ANSWER_AT_LENGTH


def _turns(
    messages: Sequence[Message],
) -> Iterator[tuple[Message, list[list[ToolResult]], list[Message]]]:
    """Each question, its rounds of results, and its answer if it has one."""
    starts = [index for index, message in enumerate(messages) if message.role == "user"]
    for start, end in zip(starts, [*starts[1:], len(messages)], strict=True):
        rounds, rest = [], []
        for index in range(start + 1, end):
            message = messages[index]
            if calls := message.tool_calls:
                replies = messages[index + 1 : index + 1 + len(calls)]
                rounds.append([m.to_result(c) for c, m in zip(calls, replies, strict=False)])
            elif message.role == "assistant":
                rest.append(Message("assistant", message.content))
        if not rest and end < len(messages):
            rest.append(Message("assistant", "..."))
        yield messages[start], rounds, rest


def _with_instruction(messages: list[Message], instruction: str) -> list[Message]:
    return [*messages[:-1], _extended(messages[-1], instruction)]


def _extended(message: Message, text: str) -> Message:
    return replace(message, content=f"{message.content}\n\n{text}") if text else message
