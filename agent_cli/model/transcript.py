"""A history as plain user and assistant text, for requests that carry no `tools`."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from agent_cli.core.messages import Message, ToolCall, ToolResult
from agent_cli.model import prompts


def dialogue(examples: Iterable[tuple[str, str]], last: str) -> list[Message]:
    """Examples as turns that have been taken, and then the message to answer."""
    said = [text for pair in examples for text in pair] + [last]
    return [Message("assistant" if at % 2 else "user", text) for at, text in enumerate(said)]


def without_calls(messages: Sequence[Message], instruction: str = "") -> list[Message]:
    """Each turn's results follow its question."""
    plain: list[Message] = []
    for question, rounds, rest in _turns(messages):
        lines = [prompts.result_line(result) for results in rounds for result in results]
        plain += [_extended(question, "\n".join(lines)), *rest]
    return with_instruction(plain, instruction)


def with_written_calls(
    messages: Sequence[Message], write: Callable[[Sequence[ToolCall]], str], to_answer: str
) -> list[Message]:
    """Past turns read as they did when they were answered, so the server's cache still holds."""
    plain: list[Message] = []
    for question, rounds, answer in _turns(messages):
        plain.append(question)
        if answer and not rounds:
            # After a question that was simply answered, a small model stops making calls.
            plain += [Message("assistant", write([])), Message("user", prompts.ANSWER_UNAIDED)]
        for results in rounds:
            lines = "\n".join(map(prompts.result_line, results))
            plain += [
                Message("assistant", write([r.call for r in results])),
                Message("user", lines),
            ]
        plain = [*with_instruction(plain, to_answer if answer and rounds else ""), *answer]
    return plain


def with_instruction(messages: Sequence[Message], instruction: str) -> list[Message]:
    if instruction and messages[-1].role != "user":
        return [*messages, Message("user", instruction)]
    return [*messages[:-1], _extended(messages[-1], instruction)]


def leaving_out(messages: Sequence[Message], call_ids: Collection[str]) -> list[Message]:
    """Without these calls and their results."""
    kept = []
    for message in messages:
        calls = tuple(call for call in message.tool_calls if call.id not in call_ids)
        if calls == message.tool_calls and message.tool_call_id not in call_ids:
            kept.append(message)
        elif calls:
            kept.append(replace(message, tool_calls=calls))
    return kept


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
                rest.append(replace(message, thinking=""))
        if not rest and end < len(messages):
            rest.append(Message("assistant", "..."))
        yield messages[start], rounds, rest


def _extended(message: Message, text: str) -> Message:
    return replace(message, content=f"{message.content}\n\n{text}") if text else message
