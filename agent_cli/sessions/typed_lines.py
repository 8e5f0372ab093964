"""The file of what was typed at the prompt. Each entry names its chat, and goes with it."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from agent_cli.core.atomic import write_atomically

# The format of prompt_toolkit's history. Older entries name no chat.
_ENTRY = re.compile(r"(?m)^(?:#(?:.*? in (.*)|.*)\n)?((?:\+.*\n)+)")


class _Typed(NamedTuple):
    text: str
    chat: str
    written: str


class TypedLines:
    """Every method raises `OSError`. Only the user can read the file."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "history"

    def read(self) -> list[str]:
        """Oldest first."""
        return [entry.text for entry in self._entries()]

    def add(self, text: str, chat: str) -> None:
        lines = "".join(f"+{line}\n" for line in text.split("\n"))
        entry = f"\n# {datetime.now().astimezone()} in {_tag(chat)}\n{lines}"
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with os.fdopen(
            os.open(self._path, os.O_CREAT | os.O_WRONLY | os.O_APPEND, 0o600), "ab"
        ) as file:
            file.write(entry.encode(errors="replace"))

    def forget(self, chats: Collection[str], said: Collection[str]) -> None:
        """What was typed in these chats. `said` finds the entries that name no chat."""
        tags, entries, everything = set(map(_tag, chats)), self._entries(), "\0".join(said)
        kept = [
            entry.written
            for entry in entries
            if not (entry.chat in tags if entry.chat else _words(entry.text) in everything)
        ]
        if len(kept) < len(entries):
            write_atomically(self._path, "".join(f"\n{entry}" for entry in kept).encode())

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)

    def _entries(self) -> list[_Typed]:
        content = ""
        with suppress(FileNotFoundError):
            content = self._path.read_bytes().decode(errors="replace")
        return [
            _Typed(found[2][1:-1].replace("\n+", "\n"), found[1] or "", found[0])
            for found in _ENTRY.finditer(content)
        ]


def _tag(chat: str) -> str:
    return " ".join(chat.casefold().split())


def _words(typed: str) -> str:
    """A chat keeps neither the command before them nor the quotes around several lines."""
    return re.sub(r"^/\w+ +", "", typed.strip()).strip('"\n ')
