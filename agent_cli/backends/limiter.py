"""How many requests may be open, and how often one may start."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

# The server counts arrivals, which the network can move closer together than their departures.
SPACING_MARGIN = 1.02


class Limiter:
    """Shared by all threads. Starts are evenly spaced, so no window sees a burst."""

    def __init__(self, concurrency: int | None, rpm: float | None) -> None:
        self._slots = threading.Semaphore(concurrency) if concurrency else nullcontext()
        self._spacing = 60 / rpm * SPACING_MARGIN if rpm else 0.0
        self._turn = threading.Lock()
        self._next_start = 0.0

    @contextmanager
    def slot(self) -> Iterator[None]:
        """Hold this until the response is closed."""
        with self._slots:
            if self._spacing:
                with self._turn:
                    time.sleep(max(0.0, self._next_start - time.monotonic()))
                    self._next_start = time.monotonic() + self._spacing
            yield
