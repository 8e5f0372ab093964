"""Keeping a tool's prints off stdout, and its hands off stdin."""

import io
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TextIO, cast

_in_tool = ContextVar("in_tool", default=False)
_install_lock = threading.Lock()


class _Switch:
    """A stream that is another stream for tools.

    `contextlib.redirect_stdout` would redirect every thread, and a tool may never return.
    """

    def __init__(self, real: TextIO, other: Callable[[], TextIO], when: Callable[[], bool]) -> None:
        self.real = real
        self._current: Callable[[], TextIO] = lambda: other() if when() else real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._current(), name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._current())


@contextmanager
def diverted() -> Iterator[None]:
    """In this context only, stdout is stderr and stdin is empty (`exit()` closes stdin)."""
    with _install_lock:
        if not isinstance(sys.stdout, _Switch | None):
            sys.stdout = _Switch(sys.stdout, lambda: sys.stderr, _in_tool.get)
        if not isinstance(sys.stdin, _Switch | None):
            sys.stdin = _Switch(sys.stdin, io.StringIO, _in_tool.get)
    token = _in_tool.set(True)
    try:
        yield
    finally:
        _in_tool.reset(token)


def reserve_stdout() -> None:
    """Keep a piped stdout for the main thread. For a program's entry point, not for a library.

    What a tool's own threads, child processes and C code write then goes to stderr too.
    """
    stream = sys.stdout
    if not isinstance(stream, io.TextIOWrapper) or stream.isatty() or sys.stderr is None:
        return
    stream.flush()
    private = os.fdopen(os.dup(1), "w", 1, stream.encoding, stream.errors, closefd=False)
    os.dup2(2, 1)
    sys.stdout = _Switch(private, lambda: sys.stderr, _outside_main_flow)


def real_stdout() -> TextIO:
    """The user's stdout, for our own threads to write to."""
    return sys.stdout.real if isinstance(sys.stdout, _Switch) else cast(TextIO, sys.stdout)


def _outside_main_flow() -> bool:
    return _in_tool.get() or threading.current_thread() is not threading.main_thread()
