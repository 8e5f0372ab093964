"""Questions to a SQLite file. The database itself refuses writes; the SQL is never inspected."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from agent_cli.core.errors import ToolError
from agent_cli.core.toolkit import Traits, stop_requested

MAX_CHARACTERS = 4000
_MAX_CELL = 300
_MAX_VALUE_BYTES = 1_000_000
_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_READING = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)
_READING_PRAGMAS = {
    *("table_info", "table_xinfo", "table_list", "foreign_key_list"),
    *("index_list", "index_info", "data_version"),
}

_READS = Traits(
    concurrent=True,
    read_only=True,
    reads_local_data=True,
    settings=("database", "max_rows", "max_seconds"),
)


@_READS
def describe_database(database: Path | None = None) -> str:
    """List the database's tables and columns."""
    with _connect(database) as connection:
        return _tables(connection)


@_READS
def query_database(
    sql: str, database: Path | None = None, max_rows: int = 30, max_seconds: float = 10
) -> list[dict[str, Any]] | dict[str, Any] | str:
    """Run a SQLite SELECT query."""
    with _connect(database) as connection:
        deadline = time.monotonic() + max_seconds
        connection.set_progress_handler(
            lambda: stop_requested() or time.monotonic() > deadline, 1000
        )
        try:
            rows, more = _rows(connection.execute(sql), max_rows)
        except sqlite3.Error as error:
            connection.set_progress_handler(None, 0)
            reason = _reason(error, max_seconds)
            raise ToolError(f"{reason} The tables are:\n{_tables(connection)}") from error
    if more:
        return {"rows": rows, "note": f"Only the first {len(rows)} rows are shown."}
    return rows or "No rows found."


@contextmanager
def _connect(database: Path | None) -> Iterator[sqlite3.Connection]:
    file = database or _only_database()
    if not file.is_file():
        raise ToolError(f"There is no database {file}. Correct `database` in the manifest.")
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("PRAGMA query_only = ON")
            # A read-only connection could still create files, by ATTACH or VACUUM INTO.
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_VALUE_BYTES)
            connection.set_authorizer(_authorize)
            yield connection
    except sqlite3.Error as error:
        raise ToolError(f"Cannot read {file.name}: {error}.") from error


def _only_database() -> Path:
    found = [
        f for f in Path.cwd().iterdir() if f.suffix.lower() in _SUFFIXES and not f.is_symlink()
    ]
    if len(found) != 1:
        raise ToolError(
            f"The working folder has {len(found)} SQLite files. "
            'The user must name one in the manifest: settings = { database = "FILE" }.'
        )
    return found[0]


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    allowed = (
        action in _READING
        or (action == sqlite3.SQLITE_PRAGMA and str(subject).lower() in _READING_PRAGMAS)
        # SQLite asks this when it opens a virtual table, such as json_each, and writes nothing.
        or (action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master")
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _reason(error: sqlite3.Error, max_seconds: float) -> str:
    name = getattr(error, "sqlite_errorname", "")
    if name == "SQLITE_INTERRUPT":
        return f"The query was stopped after {max_seconds:g} s."
    if name in ("SQLITE_AUTH", "SQLITE_READONLY"):
        return "The database is read-only, so only SELECT works."
    return f"The query failed: {str(error).rstrip('.')}."


def _rows(cursor: sqlite3.Cursor, max_rows: int) -> tuple[list[dict[str, Any]], bool]:
    """The rows that fit, and whether there are more."""
    names: list[str] = []
    for name, *_ in cursor.description or ():
        names.append(f"{name}_{len(names) + 1}" if name in names else name)
    rows: list[dict[str, Any]] = []
    size = 0
    for values in cursor:
        row = dict(zip(names, map(_cell, values), strict=True))
        size += len(json.dumps(row, ensure_ascii=False))
        if len(rows) >= max_rows or (rows and size > MAX_CHARACTERS):
            return rows, True
        rows.append(row)
    return rows, False


def _cell(value: object) -> object:
    if isinstance(value, bytes):
        return f"[{len(value)} bytes]"
    if isinstance(value, str) and len(value) > _MAX_CELL:
        return f"{value[:_MAX_CELL]}[cut]"
    return value


def _tables(connection: sqlite3.Connection) -> str:
    names = connection.execute(
        "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') "
        "AND name NOT GLOB 'sqlite_*' ORDER BY name"
    ).fetchall()
    lines = [f"{name}({_columns(connection, name)})" for (name,) in names]
    return "\n".join(lines) or "The database has no tables."


def _columns(connection: sqlite3.Connection, table: str) -> str:
    try:
        columns = connection.execute("SELECT name, type FROM pragma_table_info(?)", [table])
        return ", ".join(f"{name} {kind}".strip() for name, kind in columns)
    except sqlite3.OperationalError as error:  # A broken view, or a missing extension.
        return f"unreadable: {error}"
