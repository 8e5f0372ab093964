"""Streaming a reply without ever showing call markup."""

import re
from collections.abc import Collection, Iterator

from agent_cli.core.events import Retrying, TextDelta, ThinkingDelta
from agent_cli.parsing.extract import find_opening
from agent_cli.parsing.thinking import Sifter

_LINE_OPENINGS = ("print(", "default_api.", "functions.", "Action: ")
# Enough text after a suspicious character to tell whether a call starts there.
_LOOKAHEAD = 64
_SUSPICIOUS = re.compile(r"[<\[{`]|call:|functools|\b(?:c|ca|cal|call|f[a-z]{0,7})\Z", re.ASCII)


class Gate:
    """Passes prose on at once. From where a call may begin, it holds the rest of the reply."""

    def __init__(self, specs: Collection[str], show: bool = True) -> None:
        self._show, self._sifter = show, Sifter()
        self._names = tuple(specs)
        self._line_openings = (*_LINE_OPENINGS, *(name + end for name in specs for end in "({[<"))
        self._line_starts = {o[:end] for o in self._line_openings for end in range(len(o))}
        self._lookahead = _LOOKAHEAD + max(map(len, specs), default=0)
        self._unread, self._size = "", 0
        self._start()

    def _start(self) -> None:
        self._pending, self._previous, self._is_open = "", "\n", self._show
        self._shown: list[str] = []

    def feed(self, text: str) -> Iterator[TextDelta | ThinkingDelta | Retrying]:
        """`Retrying`, with attempt 0, takes back text that turned out to be thinking."""
        self._unread += text
        self._size += len(text)
        # A long reply is read a thousandth at a time, as each reading goes over the lookahead.
        if len(self._unread) < self._size // 1000:
            return
        text, self._unread = self._unread, ""
        sifter, prose = self._sifter, self._sifter.prose
        thoughts, pieces = len(sifter.thinking), len(prose)
        sifter.feed(text)
        if sifter.prose is not prose:
            if self._shown:
                yield Retrying("That was the model's thinking", 0.0, 0)
            self._start()
            pieces = 0
        if thought := "".join(sifter.thinking[thoughts:]):
            yield ThinkingDelta(thought)
        if self._is_open and sifter.prose[pieces:] and (safe := self._pass(sifter.prose[pieces:])):
            self._shown.append(safe)
            yield TextDelta(safe)

    def rest_of(self, text: str) -> str:
        """What the user has not yet seen of the reply's final text."""
        shown = "".join(self._shown)
        if not self._show or shown.startswith(text):
            return ""
        return text[len(shown) :] if text.startswith(shown) else f"\n\n{text}"

    def _pass(self, pieces: list[str]) -> str:
        text = "".join([self._previous, self._pending, *pieces])
        end = self._undecided_from(text)
        opening = find_opening(text, 1, self._names)
        if opening and opening.start() <= end:
            self._is_open, end = False, opening.start()
        # Trailing space waits too: it may be the indent of a call.
        end = max(1, len(text[:end].rstrip()), end - _LOOKAHEAD)
        self._previous, self._pending = text[end - 1], text[end:]
        return text[1:end]

    def _undecided_from(self, text: str) -> int:
        """The first place at which more text could still reveal a call."""
        line_start = text.rfind("\n") + 1
        line = text[line_start:]
        may_open = line_start and len(line) < self._lookahead
        may_open = may_open and (line in self._line_starts or line.startswith(self._line_openings))
        end = line_start if may_open else len(text)
        suspicious = _SUSPICIOUS.search(text, max(1, len(text) - self._lookahead))
        return min(end, suspicious.start()) if suspicious else end
