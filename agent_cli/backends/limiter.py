"""How many requests may be open, and how often one may start."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from agent_cli.backends.cancellation import LONGEST_NAP, Cancellation

# The server counts arrivals, which the network can move closer together than their departures.
SPACING_MARGIN = 1.02


class Limiter:
    """Shared by all threads, which start in order and evenly spaced, so no window sees a burst."""

    def __init__(self, concurrency: int | None, rpm: float | None) -> None:
        self._free = concurrency or math.inf
        self._spacing = 60 / rpm * SPACING_MARGIN if rpm else 0.0
        self._next_start = 0.0
        self._queue: deque[threading.Event] = deque()
        self._lock = threading.Lock()

    @contextmanager
    def slot(self, cancellation: Cancellation) -> Iterator[None]:
        """Hold this until the response is closed."""
        self._take(cancellation)
        try:
            yield
        finally:
            with self._lock:
                self._free += 1
                self._wake_first()

    def _take(self, cancellation: Cancellation) -> None:
        ticket = threading.Event()
        with self._lock:
            self._queue.append(ticket)
        try:
            with cancellation.waking(ticket.set):
                while not self._is_next(ticket):
                    ticket.wait(LONGEST_NAP)
                    ticket.clear()
                    cancellation.check()
            if self._spacing:
                cancellation.sleep(max(0.0, self._next_start - time.monotonic()))
                self._next_start = time.monotonic() + self._spacing
            with self._lock:
                self._free -= 1
        finally:
            with self._lock:
                self._queue.remove(ticket)
                self._wake_first()

    def _is_next(self, ticket: threading.Event) -> bool:
        with self._lock:
            return self._queue[0] is ticket and self._free > 0

    def _wake_first(self) -> None:
        if self._queue:
            self._queue[0].set()
