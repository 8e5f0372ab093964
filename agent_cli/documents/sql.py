"""Read-only SQL, for the user's sheets and SQLite files alike. SQLite itself refuses writes."""

import re
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache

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
# A text, a comment, a name in other marks, or (as the group) a name in quotation marks.
_QUOTED = re.compile(
    r"""'(?:[^']|'')*'|--[^\n]*|/\*.*?\*/|`[^`]*`|\[[^]]*]|"((?:[^"]|"")*)\"""", re.DOTALL
)


class QueryError(ToolError):
    """The SQL is wrong, writes, or ran too long."""


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def literal(value: object) -> str:
    return "'{}'".format(value.replace("'", "''")) if isinstance(value, str) else str(value)


@lru_cache(maxsize=4096)
def identifier(name: str) -> str:
    """A name in quotation marks only where it needs them."""
    if name.isidentifier():
        with closing(sqlite3.connect(":memory:")) as db:
            try:
                sql = f"SELECT {name} FROM (SELECT 7 AS {quoted(name)}) AS {name}"
                if db.execute(sql).fetchone() == (7,):
                    return name
            except sqlite3.Error:
                pass  # A keyword.
    return quoted(name)


@contextmanager
def reading_only(db: sqlite3.Connection) -> Iterator[set[str]]:
    """Refuse all but reading. Gives the names of the tables that were read."""
    read: set[str] = set()

    def authorize(action: int, subject: str | None, *rest: str | None) -> int:
        name = str(subject).lower()
        if action == sqlite3.SQLITE_READ:
            read.update([name, str(rest[-1]).lower()])
        allowed = (
            action in _READING
            or (action == sqlite3.SQLITE_PRAGMA and name in _READING_PRAGMAS)
            # SQLite asks this when it opens a virtual table, such as json_each, and writes nothing.
            or (action == sqlite3.SQLITE_UPDATE and name == "sqlite_master")
        )
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    db.execute("PRAGMA query_only = ON")
    # A read-only connection could still create files, by ATTACH or VACUUM INTO.
    attached = db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    length = db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_VALUE_BYTES)
    db.set_authorizer(authorize)
    try:
        yield read
    finally:
        db.set_authorizer(None)
        db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, attached)
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, length)
        db.execute("PRAGMA query_only = OFF")


@contextmanager
def selecting(
    connection: sqlite3.Connection, sql: str, max_seconds: float
) -> Iterator[tuple[list[str], Iterable[tuple[object, ...]]]]:
    """Gives the column names and the rows. Raises `QueryError`."""
    deadline = time.monotonic() + max_seconds
    connection.set_progress_handler(lambda: stop_requested() or time.monotonic() > deadline, 1000)
    try:
        # SQLite takes a mistyped "name" for text, and sums it to 0. In backticks it fails.
        cursor = connection.execute(_QUOTED.sub(_in_backticks, sql))
        names: list[str] = []
        for written, *_ in cursor.description or ():
            name = written.replace("`", '"')
            names.append(f"{name}_{len(names) + 1}" if name in names else name)
        with closing(cursor):
            yield names, cursor
    except (sqlite3.Error, ValueError) as error:
        raise QueryError(_reason(error, max_seconds)) from error
    finally:
        connection.set_progress_handler(None, 0)


def _in_backticks(found: re.Match[str]) -> str:
    if found[1] is None:
        return found[0]
    return "`{}`".format(found[1].replace('""', '"').replace("`", "``"))


def _reason(error: Exception, max_seconds: float) -> str:
    name = getattr(error, "sqlite_errorname", "")
    if name == "SQLITE_INTERRUPT":
        return f"The query was stopped after {max_seconds:g} s."
    if name in ("SQLITE_AUTH", "SQLITE_READONLY"):
        return "The database is read-only, so only SELECT works."
    return f"The query failed: {str(error).rstrip('.')}."
