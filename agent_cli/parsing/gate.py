"""Streaming a reply without ever showing call markup."""

import re
from collections.abc import Callable, Collection, Iterator

from agent_cli.core.events import TextDelta, ThinkingDelta
from agent_cli.parsing.extract import opening_pattern

_THINK_OPEN, _THINK_CLOSE = "<think>", "</think>"
_HARMONY = ("<|channel|>", "<|start|>")
_LINE_OPENINGS = ("print(", "functools[", "default_api.", "functions.", "Action: ")
# Enough text after a suspicious character to tell whether a call starts there.
_LOOKAHEAD = 64
# Text that is held back anyway need not be searched again for every token.
_STRIDE = 16
_SUSPICIOUS = re.compile(r"[<\[{`]")
OPENING_CHARS = 100

Show = bool | Callable[[str], bool]
"""Whether the user sees a reply's prose. A function decides by its first `OPENING_CHARS`."""


class Gate:
    """Passes prose on at once. From where a call may begin, it holds the rest of the reply."""

    def __init__(self, tool_names: Collection[str], show: Show = True) -> None:
        self._show = show
        self._opening = opening_pattern(tool_names)
        self._line_openings = (*_LINE_OPENINGS, *(f"{name}(" for name in tool_names))
        self._lookahead = _LOOKAHEAD + max(map(len, tool_names), default=0)
        self._pending = ""
        self._previous = "\n"
        self._state = "start"
        self._next_look = 0
        self._shown: list[str] = []

    def feed(self, text: str) -> Iterator[TextDelta | ThinkingDelta]:
        if self._state == "closed":
            return
        self._pending += text
        if len(self._pending) < self._next_look:
            return
        if self._state == "start":
            self._read_start()
        if self._state == "thinking":
            yield from self._read_thinking()
        if self._state != "prose" or (callable(self._show) and len(self._pending) < OPENING_CHARS):
            return
        if not self._shows(self._pending):
            self._state = "closed"
        elif prose := self._read_prose():
            self._shown.append(prose)
            yield TextDelta(prose)

    def rest_of(self, text: str) -> str:
        """What the user has not yet seen of the reply's final text."""
        if not self._shows(text):
            return ""
        shown = "".join(self._shown)
        if text.startswith(shown):
            return text[len(shown) :]
        return "" if shown.startswith(text) else f"\n\n{text}"

    def _shows(self, text: str) -> bool:
        if callable(self._show):
            self._show = self._show(text[:OPENING_CHARS])
        return self._show

    def _read_start(self) -> None:
        text = self._pending.lstrip()
        if text.startswith(_THINK_OPEN):
            self._state, self._pending = "thinking", text.removeprefix(_THINK_OPEN)
        elif text.startswith(_HARMONY):
            self._state = "closed"
        elif not any(tag.startswith(text) for tag in (_THINK_OPEN, *_HARMONY)):
            self._state = "prose"
        elif len(self._pending) > _LOOKAHEAD:
            # Only blank space so far. Holding more of it would take quadratic time.
            self._state = "closed"

    def _read_thinking(self) -> Iterator[ThinkingDelta]:
        thought, closed, rest = self._pending.partition(_THINK_CLOSE)
        if closed and rest.strip():
            self._state, self._pending = "prose", rest.lstrip()
        elif closed:
            self._pending = closed
        else:
            keep = max(0, len(thought) - len(_THINK_CLOSE))
            thought, self._pending = self._pending[:keep], self._pending[keep:]
        if thought:
            yield ThinkingDelta(thought)

    def _read_prose(self) -> str:
        text = self._previous + self._pending
        end = self._undecided_from(text)
        opening = self._opening.search(text, 1)
        if opening and opening.start() <= end:
            self._state, end = "closed", opening.start()
        # Trailing space waits too: it may be the indent of a call.
        end = max(1, len(text[:end].rstrip(" ")), end - _LOOKAHEAD)
        self._previous, self._pending = text[end - 1], text[end:]
        held = len(self._pending)
        self._next_look = held + _STRIDE if held > _STRIDE else 0
        return text[1:end]

    def _undecided_from(self, text: str) -> int:
        """The first place at which more text could still reveal a call."""
        line_start = text.rfind("\n") + 1
        line = text[line_start:]
        end = len(text)
        if line_start and len(line) < self._lookahead:
            openings = self._line_openings
            if line.startswith(openings) or any(start.startswith(line) for start in openings):
                end = line_start
        suspicious = _SUSPICIOUS.search(text, max(1, len(text) - self._lookahead))
        return min(end, suspicious.start()) if suspicious else end


def split_thinking(content: str) -> tuple[str, str]:
    """The thinking that a server left in the content, and the rest."""
    text = content.lstrip()
    if text.startswith(_THINK_OPEN):
        thought, _, rest = text.removeprefix(_THINK_OPEN).partition(_THINK_CLOSE)
        return thought.strip(), rest.lstrip()
    if not text.startswith(_HARMONY):
        return "", content
    thought, analysis = "", "<|channel|>analysis<|message|>"
    text = text.removeprefix("<|start|>assistant") if analysis in text[:60] else text
    if text.startswith(analysis):
        thought, _, text = text.removeprefix(analysis).partition("<|end|>")
    _, final, answer = text.partition("<|channel|>final<|message|>")
    return thought, answer.removesuffix("<|return|>").removesuffix("<|end|>") if final else text
