"""The rows still to do. They wait in a temporary database, so memory stays flat."""

import json
import sqlite3
import threading
from pathlib import Path

from agent_cli.batch.csv_rows import Columns
from agent_cli.batch.rows import BatchRow, name_of, read_rows
from agent_cli.core.errors import ConfigError


class Backlog:
    def __init__(self, path: Path, columns: Columns | None = None) -> None:
        """Reads the whole file first, so that a mistake in it costs no request."""
        self.remarks: set[str] = set()
        self.total = 0
        self.done_before = 0
        self._path = path
        self._last_taken = 0
        self._closed = False
        self._lock = threading.Lock()
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(
            "PRAGMA cache_size = -256;"
            "CREATE TABLE rows "
            "(place INTEGER PRIMARY KEY, line INTEGER, key TEXT UNIQUE, row TEXT);"
        )
        try:
            self._load(columns)
        except BaseException:
            self.close()
            raise

    def find(self, key: str) -> BatchRow | None:
        found = self._database.execute("SELECT row FROM rows WHERE key = ?", [key]).fetchone()
        return BatchRow(*json.loads(found[0])) if found else None

    def skip(self, key: str) -> None:
        """The row was finished in an earlier run."""
        self.done_before += self._database.execute("DELETE FROM rows WHERE key = ?", [key]).rowcount

    def take(self) -> BatchRow | None:
        """The next row in file order. Any thread may call this."""
        query = "SELECT place, row FROM rows WHERE place > ? ORDER BY place LIMIT 1"
        with self._lock:
            if self._closed:
                return None
            if found := self._database.execute(query, [self._last_taken]).fetchone():
                self._last_taken = found[0]
        return BatchRow(*json.loads(found[1])) if found else None

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._database.close()

    def _load(self, columns: Columns | None) -> None:
        for line, row in read_rows(self._path, self.remarks, columns):
            values = [line, row.key, json.dumps([row.id, row.prompt])]
            try:
                self._database.execute("INSERT INTO rows VALUES (NULL, ?, ?, ?)", values)
            except sqlite3.IntegrityError:
                query = "SELECT line FROM rows WHERE key = ?"
                (first,) = self._database.execute(query, [row.key]).fetchone()
                raise ConfigError(
                    f"{name_of(self._path)}, line {line}: the id {row.id!r} is on line {first} "
                    "too. Give each row its own."
                ) from None
            self.total += 1
        if not self.total:
            raise ConfigError(f"{name_of(self._path)} has no prompts. Write one a line.")
