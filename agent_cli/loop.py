"""One turn: ask, run the calls, ask again. It knows no wire format and prints nothing."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace

from agent_cli.calling.figures import unsourced_figures
from agent_cli.calling.screening import Screen
from agent_cli.calling.strategy import Strategy
from agent_cli.calling.words import is_named_in
from agent_cli.core.events import CallFinished, CallStarted, Event, Notice
from agent_cli.core.messages import Message, ToolCall, ToolResult
from agent_cli.core.turns import Status
from agent_cli.model import prompts
from agent_cli.model.client import Client
from agent_cli.tools.runner import Runner

_MAX_FRUITLESS_ROUNDS = 3


def run_turn(
    exchange: Client,
    strategy: Strategy,
    runner: Runner,
    record: Callable[[Message], None],
    rounds_done: int = 0,
) -> Generator[Event, None, None]:
    """Fills in `exchange.turn`. `record` adds a message to the history."""
    turn, screen = exchange.turn, Screen(exchange)
    status: Status = "answered"
    rounds, fruitless = rounds_done, 0
    while (message := (yield from strategy.next_move())).tool_calls:
        if rounds >= exchange.settings.max_steps or fruitless >= _MAX_FRUITLESS_ROUNDS:
            status = "step_limit"
            yield Notice(f"Stopped after {rounds} rounds of calls, with more asked for.", "warning")
            message = yield from strategy.conclude()
            break
        rounds += 1
        faults = screen.faults(message.tool_calls)
        fruitless = fruitless + 1 if all(faults) else 0
        valid = [c for c, fault in zip(message.tool_calls, faults, strict=True) if not fault]
        if planned := [c for c in valid if exchange.dry_run or c.name in exchange.hand_back]:
            yield from _plan(exchange, planned)
            return
        record(message)
        yield from _run_round(exchange, runner, message.tool_calls, faults, record)
    record(message)
    turn.answer, turn.status = message.content, "dry_run" if exchange.dry_run else status
    yield from _flag_figures(exchange)


def _run_round(
    exchange: Client,
    runner: Runner,
    calls: Sequence[ToolCall],
    faults: Sequence[str | None],
    record: Callable[[Message], None],
) -> Generator[Event, None, None]:
    """However it ends, each call gets one result, in order."""
    waiting = list(zip(calls, faults, strict=True))
    finished: list[ToolResult] = []

    def settle() -> list[ToolResult]:
        """Record the results that are next in line, and return the rejections among them."""
        rejections = []
        while waiting and (waiting[0][1] or finished):
            call, fault = waiting.pop(0)
            result = ToolResult(call, "rejected", fault) if fault else finished.pop(0)
            rejections += [result] if fault else []
            exchange.turn.calls.append(result)
            record(replace(Message.from_result(result), tool_call_id=call.id))
        return rejections

    valid = [call for call, fault in waiting if not fault]
    backend = exchange.backend
    remote = not backend.is_local or backend.describe(exchange.settings.model).remote
    running = runner.run(valid, finished, remote=remote)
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


def _report(results: Sequence[ToolResult]) -> Generator[Event, None, None]:
    for result in results:
        yield CallStarted(result.call)
        yield CallFinished(result)


def _plan(exchange: Client, calls: Sequence[ToolCall]) -> Generator[Event, None, None]:
    exchange.turn.calls = [ToolResult(call, "planned") for call in calls]
    exchange.turn.status = "dry_run"
    yield from _report(exchange.turn.calls)


def _flag_figures(exchange: Client) -> Generator[Event, None, None]:
    turn = exchange.turn
    named = (is_named_in(tool, exchange.question) for tool in exchange.specs.values())
    # With no tool called or named, the answer is general knowledge and has no source here.
    if "figures" in exchange.aids and (turn.calls or any(named)):
        turn.unsourced_figures = unsourced_figures(turn.answer, exchange.sources())
    if turn.unsourced_figures:
        figures = ", ".join(turn.unsourced_figures[:10])
        yield Notice(f"No result or message holds {figures}. Check before use.", "warning")
