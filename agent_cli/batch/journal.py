"""What unfinished rows have done so far. Each entry is committed before the work goes on."""

import hashlib
import json
import os
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent_cli.batch.rows import BatchRow
from agent_cli.core.errors import ConfigError, StoreError

VERSION = 1
APPLICATION_ID = 0x61676A6C
SCHEMA = f"""
BEGIN;
CREATE TABLE entries (number INTEGER PRIMARY KEY, row TEXT, kind TEXT, data TEXT);
CREATE INDEX entries_by_row ON entries (row);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""


def journal_path(output: Path) -> Path:
    """Beside the real file, so that every link to it finds the same one."""
    named, real = (Path(f"{path}.journal") for path in (output, os.path.realpath(output)))
    # Release 0.1 kept it beside the link, and it may hold calls that must not run again.
    return named if named.exists() else real


class BatchJournal:
    """Safe to share between threads. While it is open, no other run can open it."""

    def __init__(self, path: Path | None) -> None:
        """With no path, nothing outlives the run."""
        self._path = path
        self._lock = threading.Lock()
        try:
            if path:
                path.touch(mode=0o600)
            self._database = sqlite3.connect(
                path or ":memory:", timeout=0, isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlite3.Error) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise ConfigError(f"Cannot write {path}: {reason}. Check the folder of -o.") from error
        try:
            self._prepare()
        except BaseException:
            self._database.close()
            raise

    def add(self, row: BatchRow, kind: str, data: Any) -> None:
        values = [_identity(row), kind, json.dumps(data)]
        self._execute("INSERT INTO entries (row, kind, data) VALUES (?, ?, ?)", values)

    def entries(self, row: BatchRow) -> list[tuple[str, Any]]:
        query = "SELECT kind, data FROM entries WHERE row = ? ORDER BY number"
        return [(kind, json.loads(data)) for kind, data in self._execute(query, [_identity(row)])]

    def forget(self, row: BatchRow) -> None:
        self._execute("DELETE FROM entries WHERE row = ?", [_identity(row)])

    def clear(self) -> None:
        self._execute("DELETE FROM entries", [])

    def close(self) -> None:
        """An empty journal is removed. Whatever writes after this gets `StoreError`."""
        with self._lock, suppress(sqlite3.Error, OSError):
            try:
                is_empty = not self._database.execute("SELECT 1 FROM entries LIMIT 1").fetchall()
            finally:
                self._database.close()
            if is_empty and self._path:
                self._path.unlink()

    def _prepare(self) -> None:
        # The lock is the operating system's, so it ends with the process, however that ends.
        self._execute("PRAGMA locking_mode = EXCLUSIVE", [])
        [(owner,)] = self._execute("PRAGMA application_id", [])
        [(version,)] = self._execute("PRAGMA user_version", [])
        is_new = not self._execute("SELECT 1 FROM sqlite_master", [])
        if not is_new and owner != APPLICATION_ID:
            raise ConfigError(f"{self._path} is not a batch journal. Move it, or give another -o.")
        if version > VERSION:
            raise ConfigError(f"{self._path} is from a newer release. Upgrade agent to go on.")
        for setting in ("journal_mode = WAL", "synchronous = NORMAL", "cache_size = -256"):
            self._execute(f"PRAGMA {setting}", [])
        for statement in SCHEMA.split(";") if is_new else ("BEGIN EXCLUSIVE", "COMMIT"):
            self._execute(statement, [])

    def _execute(self, statement: str, values: list[str]) -> list[Any]:
        with self._lock:
            try:
                return self._database.execute(statement, values).fetchall()
            except sqlite3.Error as error:
                if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                    raise ConfigError(
                        f"Another run is using {self._path}. Wait for it, or give another -o."
                    ) from error
                raise StoreError(
                    f"Cannot use {self._path}: {error}. Free some disk space; or if the file is "
                    "damaged, delete it, and unfinished rows start again."
                ) from error


def _identity(row: BatchRow) -> str:
    """A row whose prompt has been edited starts afresh."""
    return hashlib.sha256(json.dumps([row.key, row.prompt]).encode()).hexdigest()
