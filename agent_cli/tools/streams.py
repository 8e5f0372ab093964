"""Keeping a tool's prints off stdout, and its hands off stdin, in a process that is ours."""

import io
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TextIO

from agent_cli.tools import own_process

_in_tool = ContextVar("in_tool", default=False)
_install_lock = threading.Lock()


class _Switch:
    """A stream that is another stream for tools.

    `contextlib.redirect_stdout` would redirect every thread, and a tool may never return.
    """

    def __init__(self, real: TextIO, other: Callable[[], TextIO]) -> None:
        self._current: Callable[[], TextIO] = lambda: other() if _in_tool.get() else real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._current(), name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._current())


@contextmanager
def diverted() -> Iterator[None]:
    """In this context only, stdout is stderr and stdin is empty (`exit()` closes stdin)."""
    if not own_process.is_ours:
        yield
        return
    with _install_lock:
        if not isinstance(sys.stdout, _Switch | None):
            sys.stdout = _Switch(sys.stdout, lambda: sys.stderr)
        if not isinstance(sys.stdin, _Switch | None):
            sys.stdin = _Switch(sys.stdin, io.StringIO)
    token = _in_tool.set(True)
    try:
        yield
    finally:
        _in_tool.reset(token)
