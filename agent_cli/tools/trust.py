"""What the user has trusted of all that a project brings, by path and content."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from agent_cli.core.errors import ConfigError
from agent_cli.core.files import read_text
from agent_cli.core.labels import label
from agent_cli.core.paths import data_dir
from agent_cli.tools import own_code

VERSION = 2
REVOKED = "revoked"
"""Kept in place of a record, so that a chat which is resumed learns of it."""

Confirm = Callable[[str], bool]
_CHANGES_NAMED = 5


@dataclass
class ProjectPart:
    """Something in a project that starts code or instructs the model."""

    path: Path
    folder: Path
    """Of the project."""
    does: str
    """Completes "It …", in the question."""
    lines: Callable[[], Iterable[str]] = tuple
    """The details of what it does."""
    brings: Callable[[], Iterable[Path]] = tuple
    """The other files that trust in it covers."""

    @property
    def key(self) -> str:
        # The file itself is not resolved: a link to a trusted manifest imports from its own folder.
        return str(self.path.absolute().parent.resolve() / self.path.name)

    @cached_property
    def digests(self) -> dict[str, str]:
        return self.read_digests()

    def read_digests(self) -> dict[str, str]:
        files = {*self.brings(), *([] if self.path.is_dir() else [Path(self.key)])}
        try:
            return {str(file): own_code.digest(file) for file in sorted(files)}
        except OSError as error:
            raise ConfigError(f"Cannot read {error.filename}: {error.strerror}.") from error


class TrustGate:
    """It asks one question, which also covers all that is `waiting`."""

    def __init__(self, confirm: Confirm | None, waiting: Sequence[ProjectPart] = ()) -> None:
        self._confirm = confirm
        self._waiting = list(waiting)
        self._asked: set[str] = set()

    def admits(self, found: ProjectPart) -> bool:
        """Raises `ConfigError` if it, or the record, cannot be read."""
        if holds(found):
            return True
        if self._confirm is None or found.key in self._asked:
            return False
        others = [each for each in self._waiting if each.key != found.key and _is_open(each)]
        asked, self._waiting = [found, *others], []
        self._asked |= {each.key for each in asked if each.digests}
        if not self._confirm(_question(asked)):
            return False
        record(asked)
        for each in asked:
            each.digests = each.read_digests()  # It may have changed while the question was open.
        return holds(found)


def holds(found: ProjectPart) -> bool:
    if is_always_trusted(found.folder):
        return True
    before = recorded(found)
    if isinstance(before, dict) and "manifest" in before and _predates(found, before):
        record([found])
        return True
    return isinstance(before, dict) and not _changes(found, before)


def recorded(found: ProjectPart) -> Any:
    return _read()["found"].get(found.key)


def is_always_trusted(folder: Path) -> bool:
    return str(folder.resolve()) in _read()["folders"]


def record(trusted: Iterable[ProjectPart]) -> None:
    """Trust each while its files stay as they are."""
    records = {each.key: {"files": each.digests} for each in trusted}
    _update(lambda store: store["found"].update(records))


def record_always(folders: Iterable[Path]) -> None:
    """Trust whatever these folders hold, now and later."""
    names = {str(folder.resolve()) for folder in folders}
    _update(lambda store: store.update(folders=sorted({*store["folders"], *names})))


def revoke(withdrawn: Sequence[ProjectPart]) -> None:
    def change(store: dict[str, Any]) -> None:
        store["found"] |= {each.key: REVOKED for each in withdrawn}
        folders = {str(each.folder.resolve()) for each in withdrawn}
        store["folders"] = [name for name in store["folders"] if name not in folders]

    _update(change)


def _is_open(found: ProjectPart) -> bool:
    """Whether it belongs in the question. One that cannot be read is reported in its own turn."""
    try:
        return not holds(found) and bool(found.digests) and list(found.lines()) is not None
    except ConfigError:
        return False


def _changes(found: ProjectPart, before: dict[str, Any]) -> list[str]:
    """A file that has gone counts too, since another may then be loaded in its place."""
    then, now = before.get("files", {}), found.digests
    return sorted(file for file in then.keys() | now.keys() if then.get(file) != now.get(file))


def _predates(found: ProjectPart, before: dict[str, Any]) -> bool:
    """A version 1 record knows the manifest alone, so it holds for code that is no newer."""
    code = (Path(file) for file in found.digests if file != found.key)
    return before["manifest"] == found.digests[found.key] and all(
        file.stat().st_mtime <= before["written"] for file in code
    )


def _question(asked: Sequence[ProjectPart]) -> str:
    lines, has_changed = [], False
    for each in asked:
        before = recorded(each)
        state = label("is new" if before is None else "was withdrawn", path=each.path)
        if isinstance(before, dict):
            changed = [os.path.relpath(file, each.folder) for file in _changes(each, before)]
            names = ", ".join(changed[:_CHANGES_NAMED]) + ", …" * (len(changed) > _CHANGES_NAMED)
            state, has_changed = label("has changed", path=each.path, files=names), True
        details = [f"  {' '.join(line.split())}" for line in each.lines()]
        lines += [state + label("it does this" if details else "it does", does=each.does), *details]
    if has_changed:
        lines.append(label("may trust always"))
    return "\n".join([*lines, label("trust it" if len(asked) == 1 else "trust them")])


def _store() -> Path:
    return data_dir() / "trust.json"


def _update(change: Callable[[dict[str, Any]], None]) -> None:
    from filelock import FileLock

    from agent_cli.core.atomic import write_atomically

    store = _store()
    try:
        store.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(store.with_suffix(".lock")):
            change(document := _read())
            write_atomically(store, f"{json.dumps(document, indent=2)}\n".encode())
    except OSError as error:
        raise ConfigError(
            f"Cannot write {store}: {error.strerror}. Name the manifest with --tools instead."
        ) from error


def _read() -> dict[str, Any]:
    store = _store()
    if not store.exists():
        return {"version": VERSION, "found": {}, "folders": []}
    try:
        document = json.loads(read_text(store))
        version = document.get("version", 1)
        if version > VERSION:
            raise ConfigError(f"{store} is from a newer agent. Upgrade, or use --tools.")
        if version == 1:
            written = store.stat().st_mtime
            found = {
                key: REVOKED if value == REVOKED else {"manifest": value, "written": written}
                for key, value in document["manifests"].items()
            }
            document = {"found": found, "folders": []}
        return {
            "version": VERSION,
            "found": dict(document["found"]),
            "folders": list(document["folders"]),
        }
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ConfigError(f"{store} is damaged. Delete it, and trust manifests again.") from error
