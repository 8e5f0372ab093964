"""What files held before a turn wrote them, and putting that back."""

import base64
import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agent_cli.core.atomic import write_atomically
from agent_cli.core.errors import ConfigError, ToolError
from agent_cli.core.folder import Folder
from agent_cli.core.paths import data_dir

VERSION = 1
KEPT_TURNS = 50

Change = dict[str, Any]
"""`root`, `name`, `before` (base64; null where there was no file), and `after`'s digest."""


@dataclass
class Outcome:
    restored: list[str] = field(default_factory=list)
    """A sentence for each file, as is `left`."""
    left: list[str] = field(default_factory=list)


class Journal:
    """The writes of one chat's turns. Those of a chat that is not saved never reach the disk."""

    def __init__(self, place: Callable[[], tuple[str, int]], *, save: bool) -> None:
        """`place` gives the chat's name, and the number of its last turn."""
        self._place, self._save = place, save
        self._unsaved: dict[Path, list[Change]] = {}

    @classmethod
    def of(cls, chat: str, turn: int) -> "Journal":
        return cls(lambda: (chat, turn), save=True)

    def note(self, folder: Folder, file: Path, before: bytes | None, after: bytes) -> None:
        """Call it before the write, so that a crash between the two loses nothing."""
        change = {
            "root": str(folder.root),
            "name": folder.name_of(file),
            "before": None if before is None else base64.b64encode(before).decode(),
            "after": _digest(after),
        }
        try:
            self._write([*self._read(), change])
        except (OSError, ConfigError) as error:
            raise ToolError(
                f"Not written, since no copy could be kept for undo: {error}"
            ) from error

    @property
    def has_changes(self) -> bool:
        return bool(self._read())

    def restore(self) -> Outcome:
        """Undo the last turn's writes, but for files that have changed since."""
        by_file: dict[Path, list[Change]] = {}
        for change in self._read():
            by_file.setdefault(Path(change["root"], change["name"]), []).append(change)
        outcome, kept = Outcome(), []
        for file, changes in by_file.items():
            try:
                outcome.restored += _put_back(file, changes)
            except (ToolError, OSError) as error:
                outcome.left.append(f"{file} is left as it is: {error}")
                kept += changes
        self._write(kept)
        return outcome

    def _file(self) -> Path:
        chat, turn = self._place()
        return _folder() / f"{turn}-{_tag(chat)}.json"

    def _read(self) -> list[Change]:
        file = self._file()
        if not self._save or not file.exists():
            return self._unsaved.get(file, [])
        try:
            document = json.loads(file.read_bytes())
            if document["version"] > VERSION:
                raise ConfigError(f"{file} is from a newer agent. Upgrade to undo that turn.")
            keys = ("root", "name", "before", "after")
            return [{key: change[key] for key in keys} for change in document["changes"]]
        except (ValueError, KeyError, TypeError) as error:
            raise ConfigError(f"{file} is damaged, so no file was restored. Delete it.") from error

    def _write(self, changes: list[Change]) -> None:
        file = self._file()
        if not self._save:
            self._unsaved[file] = changes
        elif not changes:
            file.unlink(missing_ok=True)
        else:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(file, json.dumps({"version": VERSION, "changes": changes}).encode())
            for old in sorted(file.parent.glob("*.json"))[:-KEPT_TURNS]:
                old.unlink(missing_ok=True)


journal: ContextVar[Journal | None] = ContextVar("journal", default=None)
"""That of the chat whose call is running."""


def forget(chat: str | None = None) -> None:
    """Delete the copies that were kept for a chat, or for all."""
    for file in _folder().glob("*.json" if chat is None else f"*-{_tag(chat)}.json"):
        file.unlink(missing_ok=True)


def _put_back(file: Path, changes: list[Change]) -> list[str]:
    folder, name = Folder(Path(changes[0]["root"])), changes[0]["name"]
    if folder.locate(name) != file:
        raise ToolError("it has become a link.")
    now = None
    with suppress(FileNotFoundError):
        file.lstat()
        with folder.open(name) as stream:
            now = stream.read()
    content = now
    for change in reversed(changes):
        before = None if change["before"] is None else base64.b64decode(change["before"])
        if content is not None and _digest(content) == change["after"]:
            content = before
        elif content != before:  # Where they are equal, that write never happened.
            raise ToolError("it has changed since that turn wrote it.")
    if content == now:
        return []
    if content is None:
        file.unlink()
        return [f"Removed {file}, which that turn created."]
    folder.write(name, content)
    return [f"Restored {file}."]


def _folder() -> Path:
    return data_dir() / "undo"


def _tag(chat: str) -> str:
    return _digest(chat.encode(errors="replace"))[:16]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
