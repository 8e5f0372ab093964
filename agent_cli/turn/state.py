"""A turn's progress: its rounds of calls, their results and its ending."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from agent_cli.context.window import last_turn_start
from agent_cli.core.events import CallFinished, CallStarted, TextDelta
from agent_cli.core.messages import Message, ToolCall, ToolResult
from agent_cli.model import prompts
from agent_cli.model.client import Work
from agent_cli.tools.consent import is_known_read
from agent_cli.tools.runner import Runner
from agent_cli.turn.moves import Calls, Checked, Ending
from agent_cli.turn.sentences import action_sentence
from agent_cli.turn.view import TurnView

_MAX_FRUITLESS_ROUNDS = 3


class TurnState:
    def __init__(self, view: TurnView, runner: Runner, record: Callable[[Message], None]) -> None:
        """`record` adds a message to the history."""
        self._view, self._client = view, view.client
        self._runner, self._record = runner, record
        own = runner.toolbox
        runner.provided = {name: tool for name, tool in view.tools.items() if name not in own}
        so_far = self._client.history[last_turn_start(self._client.history) :]
        self.rounds = sum(bool(m.tool_calls) and not m.tool_calls[0].added_by for m in so_far)
        self._fruitless = 0

    @property
    def is_at_limit(self) -> bool:
        limit = self._client.settings.max_steps
        return self.rounds >= limit or self._fruitless >= _MAX_FRUITLESS_ROUNDS

    def handed_back(self, checked: Checked) -> list[ToolCall]:
        view = self._view
        return [
            call
            for call, fault in checked
            # The caller would run it unseen, so one that needs approval goes to the runner.
            if not fault and (view.dry_run or (call.name in view.hand_back and self._is_free(call)))
        ]

    def plan(self, calls: Sequence[ToolCall]) -> Work[None]:
        turn = self._client.turn
        turn.calls, turn.status = [ToolResult(call, "planned") for call in calls], "dry_run"
        yield from _report(turn.calls)

    def run_round(self, move: Calls, checked: Checked) -> Work[None]:
        """However it ends, each call gets one result, in order."""
        if not checked:
            return
        valid = [call for call, fault in checked if not fault]
        self.rounds += move.is_a_step
        self._fruitless = 0 if valid else self._fruitless + 1
        self._record(replace(move.message, tool_calls=tuple(call for call, _ in checked)))
        waiting = list(checked)
        finished: list[ToolResult] = []
        running = self._runner.run(valid, finished, remote=self._client.is_remote)
        try:
            yield from _report(self._settle(waiting, finished))
            for event in running:
                rejections = self._settle(waiting, finished)
                yield event
                yield from _report(rejections)
        finally:
            running.close()
            unstarted = sum(not fault for _, fault in waiting) - len(finished)
            for call in valid[len(valid) - unstarted :]:
                finished.append(ToolResult(call, "interrupted", prompts.NOT_STARTED))
            self._settle(waiting, finished)

    def finish(self, ending: Ending) -> Work[None]:
        turn, answer = self._client.turn, ending.message
        if rest := answer.content.removeprefix(ending.shown):
            yield TextDelta(rest)
        self._record(answer)
        turn.answer, turn.sources = answer.content, list(answer.sources)
        is_plain = ending.status == "answered"
        turn.status = "dry_run" if self._view.dry_run and is_plain else ending.status
        yield from ending.flags

    def _is_free(self, call: ToolCall) -> bool:
        return not call.concern or self._runner.allows(call.name)

    def _settle(self, waiting: Checked, finished: list[ToolResult]) -> list[ToolResult]:
        """Record the results that are next in line, and return the rejections among them."""
        turn, rejections = self._client.turn, []
        while waiting and (waiting[0][1] or finished):
            call, fault = waiting.pop(0)
            result = ToolResult(call, "rejected", fault) if fault else finished.pop(0)
            rejections += [result] if fault else []
            turn.calls.append(result)
            tool = self._client.tools.get(call.name)
            outside = bool(tool and tool.outside_text and result.outcome in ("ok", "failed"))
            if tool and not (tool.read_only or is_known_read(tool)):
                turn.actions += filter(None, [action_sentence(result, self._client.question)])
            message = Message.from_result(result)
            self._record(
                replace(message, tool_call_id=call.id, outside=outside and _has_text(result))
            )
        return rejections


def _has_text(result: ToolResult) -> bool:
    return bool(result.error) or not result.is_fruitless


def _report(results: Sequence[ToolResult]) -> Work[None]:
    for result in results:
        yield CallStarted(result.call)
        yield CallFinished(result)
