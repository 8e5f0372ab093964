"""What a function raised: a line for the model, and a traceback for the person."""

import sys
import threading
import traceback
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from urllib.parse import quote

from agent_cli.core.errors import ToolError

_OUR_FOLDER = str(Path(__file__).parent)
_MIN_HIDDEN = 6
"""A shorter value is no secret, and would match parts of words."""


class RelayedError(ToolError):
    """A failure in another process, already worded."""

    def __init__(self, text: str, traceback: str | None) -> None:
        super().__init__(text)
        self.traceback = traceback


def describe_error(error: BaseException) -> str:
    if isinstance(error, ToolError):
        return encodable(str(error))
    if isinstance(error, SystemExit):
        return encodable(f"The tool exited instead of returning: {error.code or 0}")
    return encodable(f"{type(error).__name__}: {error}".removesuffix(": "))


def traceback_of(error: BaseException) -> str | None:
    """None for a `ToolError`, which is an answer and no accident."""
    if isinstance(error, ToolError):
        return error.traceback if isinstance(error, RelayedError) else None
    report = traceback.TracebackException.from_exception(error)
    report.stack = _from_the_tool_on(report.stack)
    return encodable("".join(report.format()).rstrip())


def whereabouts(thread: int | None) -> str | None:
    """Where a call that has not returned is now."""
    frame = sys._current_frames().get(thread or 0)
    stack = _from_the_tool_on(traceback.extract_stack(frame)) if frame else None
    if not stack or stack[0].filename == threading.__file__:
        return None
    return encodable("".join(["Still running at:\n", *stack.format()]).rstrip())


def texts_in(values: Mapping[str, object]) -> dict[str, str]:
    """From each text among some bound values to its name, for `without`."""
    return {text: name for name, value in values.items() for text in _texts([value])}


def without(hidden: Mapping[str, str], text: str) -> str:
    """A library's error may quote the URL or header that held a token."""
    for value in sorted(hidden, key=len, reverse=True):
        for form in (value, quote(value, safe="", errors="replace")):
            text = text.replace(form, f"<{hidden[value]}>")
    return text


def encodable(text: str) -> str:
    # A lone surrogate, as in an undecodable file name, would fail every later request.
    return text.encode(errors="replace").decode()


def _texts(values: Iterable[object], depth: int = 2) -> Iterator[str]:
    for value in values:
        if isinstance(value, str) and len(value) >= _MIN_HIDDEN:
            yield value
        elif depth and isinstance(value, dict | list | tuple):
            yield from _texts(value.values() if isinstance(value, dict) else value, depth - 1)


def _from_the_tool_on(stack: traceback.StackSummary) -> traceback.StackSummary:
    ours = [at for at, frame in enumerate(stack) if frame.filename.startswith(_OUR_FOLDER)]
    return traceback.StackSummary.from_list(stack[ours[-1] + 1 :] if ours else stack)
