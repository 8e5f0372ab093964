"""Keeping a history valid: every call has exactly one result, straight after it."""

from collections.abc import Sequence

from agent_cli.core.messages import Message, ToolCall, ToolResult

_LOST = "The call was interrupted. It may or may not have run."


def unanswered_calls(history: Sequence[Message]) -> list[ToolCall]:
    """Those of the last round that have no result yet."""
    for answered, message in enumerate(reversed(history)):
        if message.role != "tool":
            return list(message.tool_calls[answered:])
    return []


def lost_result(call: ToolCall) -> ToolResult:
    return ToolResult(call, "interrupted", _LOST, in_doubt=True)


def mended(history: Sequence[Message]) -> list[Message]:
    """With a result for each call of every round but the last, and none without a call."""
    valid: list[Message] = []
    for message in history:
        waiting = unanswered_calls(valid)
        if message.role != "tool":
            valid += [*(Message.from_result(lost_result(call)) for call in waiting), message]
        elif waiting:
            valid.append(message)
    return valid


def results_of(messages: Sequence[Message]) -> list[ToolResult]:
    """The calls of a valid history with their results, as far as messages keep them."""
    calls = [call for message in messages for call in message.tool_calls]
    replies = [message for message in messages if message.role == "tool"]
    return [reply.to_result(call) for call, reply in zip(calls, replies, strict=True)]
