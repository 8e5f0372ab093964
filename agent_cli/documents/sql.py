"""Read-only SQL, for the user's sheets and SQLite files alike. SQLite itself refuses writes."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from agent_cli.core.errors import ToolError
from agent_cli.core.toolkit import stop_requested

_MAX_VALUE_BYTES = 1_000_000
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


class QueryError(ToolError):
    """The SQL is wrong, writes, or ran too long."""


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def literal(value: object) -> str:
    return "'{}'".format(value.replace("'", "''")) if isinstance(value, str) else str(value)


def make_read_only(connection: sqlite3.Connection) -> None:
    connection.text_factory = lambda data: data.decode(errors="replace")
    connection.execute("PRAGMA query_only = ON")
    # A read-only connection could still create files, by ATTACH or VACUUM INTO.
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_VALUE_BYTES)
    connection.set_authorizer(_authorize)


@contextmanager
def selecting(
    connection: sqlite3.Connection, sql: str, max_seconds: float
) -> Iterator[tuple[list[str], Iterable[tuple[object, ...]]]]:
    """Gives the column names and the rows. Raises `QueryError`."""
    deadline = time.monotonic() + max_seconds
    connection.set_progress_handler(lambda: stop_requested() or time.monotonic() > deadline, 1000)
    try:
        cursor = connection.execute(sql)
        names: list[str] = []
        for name, *_ in cursor.description or ():
            names.append(f"{name}_{len(names) + 1}" if name in names else name)
        yield names, cursor
    except (sqlite3.Error, ValueError) as error:
        raise QueryError(_reason(error, max_seconds)) from error
    finally:
        connection.set_progress_handler(None, 0)


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    allowed = (
        action in _READING
        or (action == sqlite3.SQLITE_PRAGMA and str(subject).lower() in _READING_PRAGMAS)
        # SQLite asks this when it opens a virtual table, such as json_each, and writes nothing.
        or (action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master")
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _reason(error: Exception, max_seconds: float) -> str:
    name = getattr(error, "sqlite_errorname", "")
    if name == "SQLITE_INTERRUPT":
        return f"The query was stopped after {max_seconds:g} s."
    if name in ("SQLITE_AUTH", "SQLITE_READONLY"):
        return "The database is read-only, so only SELECT works."
    return f"The query failed: {str(error).rstrip('.')}."
