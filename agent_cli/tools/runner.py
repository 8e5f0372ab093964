"""Approving and running calls."""

import json
import threading
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from typing import TYPE_CHECKING

from agent_cli.core.errors import CancelledError
from agent_cli.core.events import CallFinished, CallStarted
from agent_cli.core.messages import ToolCall, ToolResult
from agent_cli.tools.approval import Approver
from agent_cli.tools.consent import Consent
from agent_cli.tools.evaluation import running_loop
from agent_cli.tools.job import Hooks, Job, never_ran
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_MAX_AT_ONCE = 16
_CANCELLED = "The turn was cancelled."


class Runner:
    """One for each chat. Several may share a toolbox across threads."""

    def __init__(
        self,
        toolbox: Toolbox,
        *,
        approver: Approver | None = None,
        allow: Collection[str] = (),
        allow_all: bool = False,
        on_start: Callable[[ToolCall], None] | None = None,
        on_result: Callable[[ToolResult], None] | None = None,
        loop: "AbstractEventLoop | None" = None,
    ) -> None:
        """With no approver, a call that needs approval is refused.

        `on_start` is called just before a function is entered and `on_result` as soon as it
        ends, in the call's own thread, so that a journal is exact. Async tools run on `loop`,
        which by default is the one that is running now.
        """
        self.toolbox = toolbox
        self.provided: dict[str, Tool] = {}
        """Tools that a turn brings, beside those of the toolbox."""
        self.loop = loop or running_loop()
        self._cancelled = threading.Event()
        self._consent = Consent(approver, allow, allow_all)
        self._hooks = Hooks(on_start, on_result)

    def forget_approvals(self) -> None:
        """For a new chat. What was allowed ahead of time stays allowed."""
        self._consent.forget()

    def allows(self, name: str) -> bool:
        """Whether the tool's calls were approved ahead of time."""
        return self._consent.allows(name)

    def cancel(self) -> None:
        """From any thread: stop the running calls. `run` raises `CancelledError` until `resume`."""
        self._cancelled.set()

    def resume(self) -> None:
        self._cancelled.clear()

    def run(
        self, calls: Sequence[ToolCall], results: list[ToolResult], *, remote: bool = False
    ) -> Generator[CallStarted | CallFinished, None, None]:
        """Run valid calls of enabled tools. `remote`: the results leave this machine.

        However this ends, Ctrl-C and a closed generator included, `results` gains exactly one
        entry for each call, in call order, each before its `CallFinished` is yielded.
        """
        tools, before = self.provided | self.toolbox.enabled, len(results)
        plans: list[Job | ToolResult] = []
        try:
            for group in _groups(calls, tools):
                for call in group:
                    self._heed_cancel()
                    yield CallStarted(call)
                    plans.append(self._plan(tools.get(call.name), call, remote))
                planned = plans[-len(group) :]
                for job in _jobs(planned):
                    self._heed_cancel()
                    job.start()
                for plan in planned:
                    result = plan.wait(self._cancelled) if isinstance(plan, Job) else plan
                    if result is None:
                        raise CancelledError(_CANCELLED)
                    results.append(result)
                    yield CallFinished(results[-1])
        finally:
            done = len(results) - before
            _wind_up(calls[done:], plans[done:], results)

    def _heed_cancel(self) -> None:
        if self._cancelled.is_set():
            raise CancelledError(_CANCELLED)

    def _plan(self, tool: Tool | None, call: ToolCall, remote: bool) -> Job | ToolResult:
        if tool is None:
            return ToolResult(call, "failed", f"Not run: {call.name} is no longer offered.")
        approved = self._consent.obtain(tool, call, remote=remote)
        if isinstance(approved, ToolResult):
            return approved
        preface = ""
        if approved.arguments != call.arguments:
            edit = json.dumps(approved.arguments, ensure_ascii=False)
            preface = f"The user changed the arguments to {edit}.\n"
        # A loop that has stopped, or that this very thread is blocking, would never run the call.
        is_free = self.loop and self.loop.is_running() and self.loop is not running_loop()
        return Job(tool, approved, self._hooks, preface, self.loop if is_free else None)


def _groups(calls: Sequence[ToolCall], tools: dict[str, Tool]) -> Iterator[list[ToolCall]]:
    """Neighbouring concurrent calls. Any other runs alone, so a read sees the write before it."""
    concurrent = {name for name, tool in tools.items() if tool.concurrent}
    group: list[ToolCall] = []
    for call in calls:
        if group and (len(group) == _MAX_AT_ONCE or not {call.name, group[-1].name} <= concurrent):
            yield group
            group = []
        group.append(call)
    if group:
        yield group


def _jobs(plans: Sequence[Job | ToolResult]) -> list[Job]:
    return [plan for plan in plans if isinstance(plan, Job)]


def _wind_up(
    calls: Sequence[ToolCall], plans: Sequence[Job | ToolResult], results: list[ToolResult]
) -> None:
    for job in _jobs(plans):
        job.signal_stop()
    # Filled in before any waiting, which a second Ctrl-C may cut short.
    start = len(results)
    results += [plan.so_far() if isinstance(plan, Job) else plan for plan in plans]
    results += map(never_ran, calls[len(plans) :])
    for at, plan in enumerate(plans, start):
        if isinstance(plan, Job):
            plan.halt()
            results[at] = plan.so_far()
