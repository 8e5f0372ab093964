"""The SQLite file of saved chats."""

import json
import os
import sqlite3
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from agent_cli.core.errors import ConfigError, StoreError
from agent_cli.core.paths import data_dir
from agent_cli.personal import undo
from agent_cli.sessions.records import (
    Entry,
    Session,
    Setup,
    from_json,
    message_from_json,
    message_to_json,
)
from agent_cli.sessions.typed_lines import TypedLines

VERSION = 1
_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS sessions (
        name TEXT PRIMARY KEY COLLATE NOCASE, title TEXT NOT NULL,
        created REAL NOT NULL, updated REAL NOT NULL, setup TEXT NOT NULL)""",
    "CREATE INDEX IF NOT EXISTS sessions_by_update ON sessions (updated)",
    """CREATE TABLE IF NOT EXISTS messages (
        session TEXT NOT NULL COLLATE NOCASE, turn INTEGER NOT NULL, position INTEGER NOT NULL,
        content TEXT NOT NULL, details TEXT NOT NULL, PRIMARY KEY (session, turn, position))""",
    f"PRAGMA user_version = {VERSION}",
)
_SELECT = """SELECT name, title, created, updated, setup,
    (SELECT count(DISTINCT turn) FROM messages WHERE session = name) FROM sessions"""
_REASONING_FIELD = "reasoning_field"
_PASSING_FAULTS = ("FULL", "IOERR", "BUSY", "LOCKED", "READONLY", "CANTOPEN", "PERM")


class Store:
    """Every method raises `StoreError`. Nothing is created before the first `save`."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or data_dir() / "sessions.db"
        self._connection: sqlite3.Connection | None = None
        self._refusal: str | None = None
        """Why this file must not be touched again."""

    def recent(self, limit: int | None = None, *, containing: str = "") -> list[Session]:
        """Newest first. A search ignores letter case and character width."""
        where = """WHERE instr(fold(name), :text) OR EXISTS
            (SELECT 1 FROM messages WHERE session = name AND instr(fold(content), :text))"""
        query = f"{_SELECT} {where if containing else ''} ORDER BY updated DESC LIMIT :limit"
        return self._sessions(query, {"text": _fold(containing), "limit": limit or -1})

    def find(self, name: str) -> Session | None:
        found = self._sessions(f"{_SELECT} WHERE name = :name", {"name": clean_name(name)})
        return found[0] if found else None

    def get(self, name: str) -> Session:
        """Raises `ConfigError` where there is none of that name."""
        if session := self.find(name):
            return session
        raise ConfigError(f"No saved chat is named {name}. `agent sessions` lists them.")

    def entries(self, name: str) -> list[Entry]:
        query = """SELECT turn, position, content, details FROM messages
            WHERE session = :name ORDER BY turn, position"""
        with self._explained():
            return [_entry(*row) for row in self._read(query, {"name": name})]

    def save(self, session: Session, entries: Sequence[Entry] = ()) -> None:
        """All or nothing. An entry that is saved again replaces itself."""
        with self._writing() as database:
            database.execute(
                """INSERT INTO sessions VALUES (?, ?, ?, ?, ?) ON CONFLICT (name) DO UPDATE
                SET title = excluded.title, updated = excluded.updated, setup = excluded.setup""",
                (
                    session.name,
                    _encodable(session.title),
                    session.created,
                    session.updated,
                    json.dumps(asdict(session.setup)),
                ),
            )
            rows = [(session.name, *_columns(entry)) for entry in entries]
            database.executemany("INSERT OR REPLACE INTO messages VALUES (?, ?, ?, ?, ?)", rows)

    def delete_turn(self, name: str, turn: int) -> None:
        """A session goes with its last turn."""
        with self._writing() as database:
            database.execute("DELETE FROM messages WHERE session = ? AND turn = ?", (name, turn))
            database.execute(
                """DELETE FROM sessions WHERE name = :name
                AND NOT EXISTS (SELECT 1 FROM messages WHERE session = :name)""",
                {"name": name},
            )

    def delete(self, names: Collection[str]) -> None:
        """With what was typed in them, and the copies of files that were kept for undo."""
        with self._writing() as database:
            rows = [(name,) for name in names]
            said = [entry.message.content for name in names for entry in self.entries(name)]
            said += [found.setup.system or "" for name in names if (found := self.find(name))]
            TypedLines(self.path.parent).forget(names, said)
            for name in names:
                undo.forget(name)
            database.executemany("DELETE FROM messages WHERE session = ?", rows)
            database.executemany("DELETE FROM sessions WHERE name = ?", rows)

    def delete_all(self) -> None:
        """With all that was ever typed, in a saved chat or not."""
        with self._explained():
            TypedLines(self.path.parent).clear()
            undo.forget()
        if self.path.exists():
            with self._writing() as database:
                database.execute("DELETE FROM messages")
                database.execute("DELETE FROM sessions")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _sessions(self, query: str, values: dict[str, Any]) -> list[Session]:
        with self._explained():
            return [
                Session(name, title, created, updated, from_json(Setup, json.loads(setup)), turns)
                for name, title, created, updated, setup, turns in self._read(query, values)
            ]

    def _read(self, query: str, values: dict[str, Any]) -> list[Any]:
        if not self.path.exists():
            return []
        database = self._connect()
        return database.execute(query, values).fetchall() if self._has_tables(database) else []

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._explained():
            if self._connection is None:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not self.path.exists():
                    # SQLite gives its journal the mode of this file.
                    os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
            with self._connect() as database:
                database.execute("BEGIN IMMEDIATE")
                if not self._has_tables(database):
                    for statement in _SCHEMA:
                        database.execute(statement)
                yield database

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = sqlite3.connect(self.path, timeout=5, isolation_level=None)
            self._connection.create_function("fold", 1, _fold, deterministic=True)
            self._connection.execute("PRAGMA secure_delete = ON")
        return self._connection

    def _has_tables(self, database: sqlite3.Connection) -> bool:
        """Checked at each use: a newer release may upgrade the file under a running chat."""
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise StoreError(
                f"{self.path} was written by a newer version of agent (format {version}; this one "
                f"reads {VERSION}), and is left as it is. Upgrade agent to use it."
            )
        return database.execute("SELECT 1 FROM sqlite_master").fetchone() is not None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        if self._refusal:
            raise StoreError(self._refusal)
        try:
            yield
        except OSError as error:
            raise StoreError(self._unusable(error.strerror)) from error
        except (sqlite3.Error, ValueError, TypeError) as error:
            code = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
            if code.startswith(_PASSING_FAULTS):
                raise StoreError(self._unusable(error)) from error
            self._refusal = (
                f"{self.path} is damaged ({error}), and is left as it is. "
                "Move it away to start a new one."
            )
            raise StoreError(self._refusal) from error

    def _unusable(self, reason: object) -> str:
        return (
            f"Cannot use {self.path}: {reason}. Check the free disk space and the permissions, "
            "and that no other program has it locked."
        )


def clean_name(name: str) -> str:
    return unicodedata.normalize("NFKC", _encodable(name)).strip()


def _columns(entry: Entry) -> tuple[int, int, str, str]:
    details = message_to_json(entry.message)
    content = _encodable(details.pop("content"))
    notes = {"record": entry.record, "summary": entry.summary}
    details |= {key: note for key, note in notes.items() if note}
    return entry.turn, entry.position, content, json.dumps(details, default=str)


def _entry(turn: int, position: int, content: str, details: str) -> Entry:
    data = {**json.loads(details), "content": content}
    # Older chats have the name of the reasoning field on their calls.
    for call in data.get("tool_calls", ()):
        if name := call.get("extra", {}).pop(_REASONING_FIELD, None):
            data["extra"] = {_REASONING_FIELD: name} | data.get("extra", {})
    return Entry(turn, position, message_from_json(data), data.get("record"), data.get("summary"))


def _fold(text: str) -> str:
    return clean_name(text).casefold()


def _encodable(text: str) -> str:
    """Half of a surrogate pair can come from JSON or a file name, and SQLite refuses it."""
    return text.encode(errors="replace").decode()
