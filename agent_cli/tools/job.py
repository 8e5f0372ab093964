"""One call, running in a daemon thread so that it can hang without holding up the exit."""

import contextvars
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, NamedTuple

from agent_cli.core.messages import ToolCall, ToolResult
from agent_cli.core.toolkit import POLL_SECONDS, stop_signal
from agent_cli.tools.evaluation import Evaluation, evaluate
from agent_cli.tools.failures import whereabouts
from agent_cli.tools.lane import Run, StuckError, Ticket, run_here
from agent_cli.tools.own_process import keep_stoppable
from agent_cli.tools.tool import Tool
from agent_cli.tools.waiting import clock

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_running: set["Job"] = set()
_CLEAN_UP_SECONDS = 0.3


class Hooks(NamedTuple):
    on_start: Callable[[ToolCall], None] | None = None
    on_result: Callable[[ToolResult], None] | None = None


def any_running() -> bool:
    """Whether a call that was given up on is still going."""
    return bool(_running)


class Job:
    def __init__(
        self,
        tool: Tool,
        call: ToolCall,
        hooks: Hooks,
        preface: str = "",
        loop: "AbstractEventLoop | None" = None,
    ) -> None:
        """`preface` goes before the result's text. An async tool runs on `loop`, if given."""
        self._tool, self._call, self._hooks, self._preface = tool, call, hooks, preface
        self._loop = loop
        self._stop = threading.Event()
        # Not `Thread.join`: Ctrl-C inside it marks a running thread as ended on Python 3.11.
        self._ended = threading.Event()
        self._lock = threading.Lock()
        self._started = False
        self._entered: float | None = None
        self._running_in: int | None = None
        self._result: ToolResult | None = None
        self._hook_error: Exception | None = None

    def start(self) -> None:
        """A tool that can run only in the caller's thread runs now, with no time-out."""
        tool, context = self._tool, contextvars.copy_context()
        if not tool.source.startswith(("agent_cli.", "mcp:")):
            keep_stoppable()
        self._started = True
        if tool.lane is not None and tool.lane.is_current:
            context.run(self._work, nullcontext(run_here))
        elif tool.thread == threading.get_ident():
            context.run(self._work, self._turn(), here=True)
        else:
            args = [self._work, self._turn()]
            threading.Thread(target=context.run, args=args, daemon=True).start()

    def wait(self, cancelled: threading.Event) -> ToolResult | None:
        """None if cancelled. The time-out counts from entering the function, not its queue."""
        while not self._stop.is_set() and not self._ended.wait(POLL_SECONDS):
            if cancelled.is_set():
                return None
            if self._result is None and self._elapsed() > self._tool.timeout:
                effects = "" if self._tool.read_only else " It may still take effect."
                text = f"Timed out after {self._tool.timeout:g} s.{effects}"
                self._settle(
                    Evaluation("failed", text, traceback=whereabouts(self._running_in)),
                    in_doubt=True,
                )
                self.halt()
        if self._hook_error is not None:
            raise self._hook_error
        assert self._result is not None
        return self._result

    def signal_stop(self) -> None:
        self._stop.set()

    def so_far(self) -> ToolResult:
        """The result, or what stands for it if the call is given up on now."""
        if self._result is not None:
            return self._result
        if self._entered is None:
            return never_ran(self._call)
        text = "Interrupted while it ran, so it may have taken effect."
        return ToolResult(self._call, "interrupted", text, seconds=self._elapsed(), in_doubt=True)

    def halt(self) -> None:
        """Ask the function to stop, and give it a moment to end its child processes."""
        self._stop.set()
        if self._started:
            self._ended.wait(_CLEAN_UP_SECONDS)

    def _elapsed(self) -> float:
        return 0.0 if self._entered is None else clock() - self._entered

    def _turn(self) -> AbstractContextManager[Run]:
        tool = self._tool
        if tool.lane is None or (tool.concurrent and tool.thread is None):
            return nullcontext(run_here)
        return tool.lane.turn(Ticket(tool.name, self._stop, tool.timeout, bool(tool.thread)))

    def _work(self, turn: AbstractContextManager[Run], *, here: bool = False) -> None:
        _running.add(self)
        stop_signal.set(self._stop)
        try:
            try:
                with turn as run:
                    if self._stop.is_set():
                        return
                    if self._hooks.on_start:
                        self._hooks.on_start(self._call)
                    self._entered = clock()
                    evaluation = self._evaluate() if here else run(self._evaluate)
            except StuckError as error:
                evaluation = Evaluation("failed", str(error))
            # A failure after the stop signal is the interruption itself, not a result.
            if evaluation.outcome == "ok" or not self._stop.is_set():
                self._settle(evaluation)
        except Exception as error:
            self._hook_error = error
        finally:
            _running.discard(self)
            self._ended.set()

    def _evaluate(self) -> Evaluation:
        self._running_in = threading.get_ident()
        return evaluate(self._tool, self._call.arguments, self._loop)

    def _settle(self, evaluation: Evaluation, *, in_doubt: bool = False) -> None:
        """The first to call this wins: the function, or its time-out."""
        outcome, text, value, traceback = evaluation
        with self._lock:
            if self._result is not None:
                return
            self._result = ToolResult(
                self._call,
                outcome,
                self._preface + text,
                value,
                self._elapsed(),
                traceback,
                in_doubt,
            )
        if self._hooks.on_result:
            self._hooks.on_result(self._result)


def never_ran(call: ToolCall) -> ToolResult:
    return ToolResult(call, "interrupted", "Not run: the turn was interrupted.")
