"""The person at the terminal, as an MCP server may need them, and a clock that waits for them."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

Reply = dict[str, Any] | Literal["decline", "cancel"]


class Person(NamedTuple):
    say: Callable[[str], None]
    fill_in: Callable[[str, str, dict[str, Any]], Reply]
    """Takes the server's name, its message and a flat schema."""
    visit: Callable[[str, str, str], Reply]
    """Takes the server's name, its message and an address."""


class _Clock:
    """Seconds for time-outs. It stands still while the person fills in a form or signs in."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waits = 0
        self._lost = self._stopped_at = 0.0

    def __call__(self) -> float:
        with self._lock:
            return (self._stopped_at if self._waits else time.perf_counter()) - self._lost

    @contextmanager
    def stopped(self) -> Iterator[None]:
        with self._lock:
            self._stopped_at = self._stopped_at if self._waits else time.perf_counter()
            self._waits += 1
        try:
            yield
        finally:
            with self._lock:
                self._waits -= 1
                self._lost += 0 if self._waits else time.perf_counter() - self._stopped_at


clock = _Clock()
