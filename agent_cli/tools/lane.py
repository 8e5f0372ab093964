"""Calls that take turns on one lasting thread, as the lines of a script would.

What a module opens on import, such as a SQLite connection, may work in that thread alone.
"""

import contextvars
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, TypeVar

from agent_cli.core.errors import ToolError
from agent_cli.core.toolkit import POLL_SECONDS

T = TypeVar("T")
Run = Callable[[Callable[[], Any]], Any]
_Task = tuple[Callable[[], Any], Future[Any]]

_GRACE_SECONDS = 0.5
"""How long a call waits for the thread to come back from one that was given up on."""


class StuckError(ToolError):
    """A call that was given up on is still in the way."""


@dataclass(frozen=True, eq=False)
class Ticket:
    name: str
    """Two calls of one name never overlap, not even when the first is stuck."""
    stop: threading.Event
    """Set once the call has been given up on."""
    patience: float
    """Seconds to wait behind a stuck call."""
    needs_thread: bool = False


class Lane:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._inside: set[Ticket] = set()
        self._on_thread: Ticket | None = None
        self._tasks: SimpleQueue[_Task | None] = SimpleQueue()
        self._thread = threading.Thread(target=_serve, args=[self._tasks], daemon=True)
        weakref.finalize(self, self._tasks.put, None)

    @property
    def is_current(self) -> bool:
        return threading.current_thread() is self._thread

    @property
    def is_stuck(self) -> bool:
        with self._changed:
            return any(ticket.stop.is_set() for ticket in self._inside)

    @contextmanager
    def turn(self, ticket: Ticket) -> Iterator[Run]:
        """Queue behind a healthy call for as long as it takes, and get the way to run.

        While a stuck call holds the thread, others run in their caller's.
        """
        try:
            with self._changed:
                self._await_turn(ticket)
                self._inside.add(ticket)
                self._on_thread = self._on_thread or ticket
            yield self._run_on_thread if self._on_thread is ticket else run_here
        finally:
            with self._changed:
                self._inside.discard(ticket)
                if self._on_thread is ticket:
                    self._on_thread = None
                self._changed.notify_all()

    def run(self, function: Callable[[], T]) -> T:
        """For work with no time-out, such as an import."""
        if self.is_current:
            return function()
        with self.turn(Ticket("", threading.Event(), float("inf"))) as run:
            result: T = run(function)
            return result

    def _await_turn(self, ticket: Ticket) -> None:
        stuck_since = time.monotonic()
        while self._inside:
            if ticket.stop.is_set():
                raise StuckError("Not run: the turn was interrupted.")
            if not all(other.stop.is_set() for other in self._inside):
                stuck_since = time.monotonic()
            else:
                waited = time.monotonic() - stuck_since
                blocker = self._blocker_of(ticket)
                if blocker is None and (self._on_thread is None or waited > _GRACE_SECONDS):
                    return
                if blocker is not None and waited > ticket.patience:
                    raise StuckError(f"Not run: an earlier call of {blocker.name} is still stuck.")
            self._changed.wait(POLL_SECONDS)

    def _blocker_of(self, ticket: Ticket) -> Ticket | None:
        twin = next((other for other in self._inside if other.name == ticket.name), None)
        return twin or (self._on_thread if ticket.needs_thread else None)

    def _run_on_thread(self, function: Callable[[], T]) -> T:
        if self._thread.ident is None:
            self._thread.start()
        context, future = contextvars.copy_context(), Future[T]()
        self._tasks.put((lambda: context.run(function), future))
        # In steps, since on Windows Ctrl-C does not end a wait.
        while not wait([future], POLL_SECONDS).done:
            pass
        return future.result()


def run_here(function: Callable[[], T]) -> T:
    return function()


def _serve(tasks: SimpleQueue[_Task | None]) -> None:
    # No task stays referenced between calls, so the thread ends with the last tool of its lane.
    while _perform(tasks.get()):
        pass


def _perform(task: _Task | None) -> bool:
    if task is None:
        return False
    function, future = task
    try:
        future.set_result(function())
    except BaseException as error:
        future.set_exception(error)
    return True
