"""One search through files, which keeps account of what it did not search."""

import time
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from agent_cli.builtin.lines import lines_of
from agent_cli.builtin.workspace import Workspace, as_typed
from agent_cli.core.errors import ToolError
from agent_cli.core.toolkit import stop_requested

MAX_MATCHES = 20
MAX_SECONDS = 20.0
_MATCH_WIDTH = 160
_NAMED_FOR_A_REASON = 5


class Search:
    """For plain text and no regular expression, which could hang beyond any time-out."""

    def __init__(self, workspace: Workspace, text: str) -> None:
        self._workspace, self._text, self._wanted = workspace, text, _folded(text)
        self._skipped: dict[str, list[str]] = {}
        self._deadline = time.monotonic() + MAX_SECONDS

    def skip(self, name: str, reason: str) -> None:
        self._skipped.setdefault(reason, []).append(name)

    def report(self, files: Iterable[Path]) -> str:
        found = list(islice(self._matches(files), MAX_MATCHES + 1))
        if len(found) > MAX_MATCHES:
            found[-1] = "[More matches are not shown.]"
        if not self._skipped:
            return "\n".join(found) or f'Not found: no file holds "{self._text}".'
        skipped = "; ".join(f"{_listed(names)} ({why})" for why, names in self._skipped.items())
        found = found or [f'No hit for "{self._text}" so far, but the search left some files out.']
        return "\n".join([*found, f"[Not searched: {skipped}.]"])

    def _matches(self, files: Iterable[Path]) -> Iterator[str]:
        for file in files:
            name, number = as_typed(self._workspace.name_of(file)), 0
            if stop_requested() or time.monotonic() > self._deadline:
                self.skip(f"{name} and all after it", "out of time: give a narrower path")
                return
            try:
                if self._workspace.holds_secrets(file):
                    self.skip(name, "may hold secrets")
                    continue
                if self._wanted in _folded(file.name):
                    yield name
                real = self._workspace.locate(file)
                for number, line in enumerate(lines_of(self._workspace, real, secret=False), 1):
                    if (at := _folded(line).find(self._wanted)) >= 0:
                        yield f"{name}:{number}: {_around(line, at)}"
                    elif line.startswith("[Not read: "):
                        self.skip(name, "only in part")
            except (ToolError, OSError):
                self.skip(name, "only in part" if number else "not readable as text")


def _around(line: str, at: int) -> str:
    start = max(0, min(at - _MATCH_WIDTH // 2, len(line) - _MATCH_WIDTH))
    return line[start : start + _MATCH_WIDTH].strip()


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _listed(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    more = len(names) - _NAMED_FOR_A_REASON
    return ", ".join(names[:_NAMED_FOR_A_REASON]) + (f" and {more} more" if more > 0 else "")
