"""One call, running in a daemon thread so that it can hang without holding up the exit."""

import contextvars
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from agent_cli.core.messages import Outcome, ToolCall, ToolResult
from agent_cli.core.toolkit import POLL_SECONDS, stop_signal
from agent_cli.tools.results import describe_error, describe_value
from agent_cli.tools.streams import diverted
from agent_cli.tools.tool import Tool

_running: set["Job"] = set()
_CLEAN_UP_SECONDS = 0.3


@dataclass(frozen=True)
class Hooks:
    on_start: Callable[[ToolCall], None] | None = None
    on_result: Callable[[ToolResult], None] | None = None


def any_running() -> bool:
    """Whether a call that was given up on is still going."""
    return bool(_running)


def evaluate(tool: Tool, arguments: dict[str, Any]) -> tuple[Outcome, str, Any]:
    """Run the tool in this thread: its outcome, its text and its value."""
    try:
        with diverted():
            value = tool.run(arguments)
            if isinstance(value, AsyncIterator):
                value = _collected(value)
            if isinstance(value, Awaitable):
                from agent_cli.tools.awaiting import resolve

                value = resolve(value, tool.source)
            return "ok", *describe_value(value)
    except BaseException as error:
        return "failed", describe_error(error), None


async def _collected(items: AsyncIterator[Any]) -> list[Any]:
    return [item async for item in items]


class Job:
    def __init__(self, tool: Tool, call: ToolCall, hooks: Hooks, preface: str = "") -> None:
        """`preface` goes before the result's text."""
        self._tool, self._call, self._hooks, self._preface = tool, call, hooks, preface
        self._stop = threading.Event()
        # Not `Thread.join`: Ctrl-C inside it marks a running thread as ended on Python 3.11.
        self._ended = threading.Event()
        self._lock = threading.Lock()
        self._entered: float | None = None
        self._result: ToolResult | None = None
        self._hook_error: Exception | None = None
        self._thread = threading.Thread(
            target=contextvars.copy_context().run, args=[self._work], daemon=True
        )

    def start(self) -> None:
        self._thread.start()

    def wait(self) -> ToolResult:
        """The time-out counts from when the function is entered, not from joining its queue."""
        while not self._stop.is_set() and not self._ended.wait(POLL_SECONDS):
            if self._result is None and self._elapsed() > self._tool.timeout:
                effects = "" if self._tool.read_only else " It may still take effect."
                self._settle("failed", f"Timed out after {self._tool.timeout:g} s.{effects}")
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
        return ToolResult(self._call, "interrupted", text, seconds=self._elapsed())

    def halt(self) -> None:
        """Ask the function to stop, and give it a moment to end its child processes."""
        self._stop.set()
        if self._thread.ident is not None:
            self._ended.wait(_CLEAN_UP_SECONDS)

    def _elapsed(self) -> float:
        return 0.0 if self._entered is None else time.perf_counter() - self._entered

    def _work(self) -> None:
        _running.add(self)
        stop_signal.set(self._stop)
        try:
            with self._turn() as admitted:
                if self._stop.is_set():
                    return
                if not admitted:
                    self._settle("failed", "Not run: an earlier call of this tool is still stuck.")
                    return
                if self._hooks.on_start:
                    self._hooks.on_start(self._call)
                self._entered = time.perf_counter()
                outcome, text, value = evaluate(self._tool, self._call.arguments)
            # A failure after the stop signal is the interruption itself, not a result.
            if outcome == "ok" or not self._stop.is_set():
                self._settle(outcome, text, value)
        except Exception as error:
            self._hook_error = error
        finally:
            _running.discard(self)
            self._ended.set()

    @contextmanager
    def _turn(self) -> Iterator[bool]:
        """Queue behind a healthy call for as long as it takes, but not behind a stuck one."""
        if self._tool.concurrent:
            yield True
            return
        gate, patience = self._tool.gate, self._tool.timeout
        while not gate.lock.acquire(timeout=POLL_SECONDS):
            if gate.holder_stop.is_set():
                patience -= POLL_SECONDS
            if patience <= 0 or self._stop.is_set():
                yield False
                return
        try:
            gate.holder_stop = self._stop
            yield True
        finally:
            gate.lock.release()

    def _settle(self, outcome: Outcome, text: str, value: Any = None) -> None:
        """The first to call this wins: the function, or its time-out."""
        with self._lock:
            if self._result is not None:
                return
            text = self._preface + text
            self._result = ToolResult(self._call, outcome, text, value, self._elapsed())
        if self._hooks.on_result:
            self._hooks.on_result(self._result)


def never_ran(call: ToolCall) -> ToolResult:
    return ToolResult(call, "interrupted", "Not run: the turn was interrupted.")
