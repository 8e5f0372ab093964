"""One round of calls: each gets a result, in the history and in the turn."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from agent_cli.core.events import CallFinished, CallStarted
from agent_cli.core.messages import Message, ToolCall, ToolResult
from agent_cli.model import prompts
from agent_cli.model.client import Client, Work
from agent_cli.tools.runner import Runner


def run_round(
    client: Client,
    runner: Runner,
    screened: Sequence[tuple[ToolCall, str | None]],
    record: Callable[[Message], None],
) -> Work[None]:
    """However it ends, each call gets one result, in order."""
    waiting = list(screened)
    finished: list[ToolResult] = []

    def settle() -> list[ToolResult]:
        """Record the results that are next in line, and return the rejections among them."""
        rejections = []
        while waiting and (waiting[0][1] or finished):
            call, fault = waiting.pop(0)
            result = ToolResult(call, "rejected", fault) if fault else finished.pop(0)
            rejections += [result] if fault else []
            client.turn.calls.append(result)
            record(replace(Message.from_result(result), tool_call_id=call.id))
        return rejections

    valid = [call for call, fault in waiting if not fault]
    running = runner.run(valid, finished, remote=client.is_remote)
    try:
        yield from _report(settle())
        for event in running:
            rejections = settle()
            yield event
            yield from _report(rejections)
    finally:
        running.close()
        unstarted = sum(not fault for _, fault in waiting) - len(finished)
        for call in valid[len(valid) - unstarted :]:
            finished.append(ToolResult(call, "interrupted", prompts.NOT_STARTED))
        settle()


def _report(results: Sequence[ToolResult]) -> Work[None]:
    for result in results:
        yield CallStarted(result.call)
        yield CallFinished(result)


def plan_round(client: Client, calls: Sequence[ToolCall]) -> Work[None]:
    client.turn.calls = [ToolResult(call, "planned") for call in calls]
    client.turn.status = "dry_run"
    yield from _report(client.turn.calls)
