"""Ending one chat's requests and waits from another thread."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from agent_cli.core.errors import CancelledError

LONGEST_NAP = 0.5
"""On Windows, Ctrl-C does not end a wait on a lock."""

_current: ContextVar["Cancellation | None"] = ContextVar("cancellation", default=None)


class Cancellation:
    """It is never reset, so it also stops a request that is just about to start."""

    def __init__(self) -> None:
        self._cancelled = threading.Event()
        self._wakers: list[Callable[[], None]] = []
        self._lock = threading.RLock()

    @staticmethod
    def current() -> "Cancellation":
        return _current.get() or Cancellation()

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Make this the current one, for code that all chats share. Never yield inside it."""
        self.check()
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def cancel(self) -> None:
        with self._lock:
            self._cancelled.set()
            for wake in self._wakers:
                wake()

    @property
    def is_set(self) -> bool:
        return self._cancelled.is_set()

    def check(self) -> None:
        if self.is_set:
            raise CancelledError("The request was cancelled.") from None

    def sleep(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._cancelled.wait(min(left, LONGEST_NAP))
            self.check()

    @contextmanager
    def waking(self, wake: Callable[[], None]) -> Iterator[None]:
        """`cancel` calls `wake` during the block, and never after it."""
        with self._lock:
            self.check()
            self._wakers.append(wake)
        try:
            yield
        finally:
            with self._lock:
                self._wakers.remove(wake)


@contextmanager
def holding(lock: "threading.RLock") -> Iterator[None]:
    """For a lock under which another chat may be waiting on the server."""
    while not lock.acquire(timeout=LONGEST_NAP):
        Cancellation.current().check()
    try:
        yield
    finally:
        lock.release()
