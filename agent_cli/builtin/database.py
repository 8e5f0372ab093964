"""Questions to a SQLite file. The database itself refuses writes; the SQL is never inspected."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from agent_cli.core.errors import ToolError
from agent_cli.core.toolkit import Traits
from agent_cli.documents.sql import QueryError, literal, make_read_only, quoted, selecting

MAX_CHARACTERS = 4000
_MAX_CELL, _MAX_BRIEFING = 300, 1500
_SAMPLE_ROWS, _FEW_VALUES, _SHORT_VALUE = 2000, 8, 40
_SUFFIXES = (".db", ".sqlite", ".sqlite3")

_READS = Traits(
    outside_text=True,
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


def _briefing(database: Path | None = None, **_: object) -> str:
    """A small model guesses the columns, and will not mend its query after an error."""
    try:
        file = database or _only_database()
        tables = _tables_at(file.resolve(), file.stat().st_mtime_ns)
    except (ToolError, OSError):
        # A call reports the cause.
        return ""
    return f"The tables: {tables}" if len(tables) <= _MAX_BRIEFING else ""


@lru_cache(maxsize=8)
def _tables_at(file: Path, modified: int) -> str:
    return describe_database(file).replace("\n", "; ")


@replace(_READS, briefing=_briefing)
def query_database(
    sql: str, database: Path | None = None, max_rows: int = 30, max_seconds: float = 10
) -> list[dict[str, Any]] | dict[str, Any] | str:
    """Run a SQLite SELECT query."""
    with _connect(database) as connection:
        try:
            rows, more = _select(connection, sql, max_rows, max_seconds)
            if _found_nothing(rows) and (respelled := _respelled(connection, sql)) != sql:
                rows, more = _select(connection, respelled, max_rows, max_seconds)
                return {
                    "rows": rows,
                    "note": f"Values were spelled as the data has them: {respelled}",
                }
        except QueryError as error:
            raise ToolError(f"{error}\nThe tables are:\n{_tables(connection)}") from error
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
            make_read_only(connection)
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


def _select(
    connection: sqlite3.Connection, sql: str, max_rows: int, max_seconds: float
) -> tuple[list[dict[str, Any]], bool]:
    """The rows that fit, and whether there are more."""
    rows: list[dict[str, Any]] = []
    size = 0
    with selecting(connection, sql, max_seconds) as (names, cursor):
        for values in cursor:
            row = dict(zip(names, map(_cell, values), strict=True))
            size += len(json.dumps(row, ensure_ascii=False))
            if len(rows) >= max_rows or (rows and size > MAX_CHARACTERS):
                return rows, True
            rows.append(row)
    return rows, False


def _found_nothing(rows: list[dict[str, Any]]) -> bool:
    """A count or a sum over no rows gives one row of nothing."""
    return len(rows) <= 1 and not any(value for row in rows for value in row.values())


def _respelled(connection: sqlite3.Connection, sql: str) -> str:
    """With each text in the letter case that the data has. A model writes it as the user did."""
    words = set(re.findall(r"\w+", sql.lower()))
    spellings: dict[str, set[str]] = {}
    for table in _table_names(connection):
        for name, _ in _columns(connection, table) if table.lower() in words else ():
            for text in _texts(connection, table, name) if name.lower() in words else ():
                spellings.setdefault(literal(text).casefold(), set()).add(literal(text))

    def spelled(found: re.Match[str]) -> str:
        known = spellings.get(found[0].casefold(), ())
        return next(iter(known)) if len(known) == 1 else found[0]

    return re.sub(r"'(?:[^']|'')*'", spelled, sql)


def _cell(value: object) -> object:
    if isinstance(value, bytes):
        return f"[{len(value)} bytes]"
    if isinstance(value, str) and len(value) > _MAX_CELL:
        return f"{value[:_MAX_CELL]}[cut]"
    return value


def _tables(connection: sqlite3.Connection) -> str:
    lines = [f"{name}({_outline(connection, name)})" for name in _table_names(connection)]
    return "\n".join(lines) or "The database has no tables."


def _outline(connection: sqlite3.Connection, table: str) -> str:
    try:
        columns = _columns(connection, table)
        return ", ".join(
            f"{name} {kind}".strip() + _choices(_texts(connection, table, name))
            for name, kind in columns
        )
    except sqlite3.OperationalError as error:  # A broken view, or a missing extension.
        return f"unreadable: {error}"


def _choices(texts: list[str]) -> str:
    """The values of a column that repeats a few, such as a status, so that none is guessed."""
    values = sorted(set(texts))
    is_category = len(values) <= min(_FEW_VALUES, len(texts) / 2)
    if not values or not is_category or max(map(len, values)) > _SHORT_VALUE:
        return ""
    return f" [{', '.join(map(literal, values))}]"


def _table_names(connection: sqlite3.Connection) -> list[str]:
    names = connection.execute(
        "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') "
        "AND name NOT GLOB 'sqlite_*' ORDER BY name"
    )
    return [name for (name,) in names]


def _columns(connection: sqlite3.Connection, table: str) -> list[tuple[str, str]]:
    return connection.execute("SELECT name, type FROM pragma_table_info(?)", [table]).fetchall()


def _texts(connection: sqlite3.Connection, table: str, column: str) -> list[str]:
    """From the first rows. None from a view that is slow."""
    sql = f"SELECT {quoted(column)} FROM {quoted(table)} LIMIT {_SAMPLE_ROWS}"
    try:
        with selecting(connection, sql, 0.1) as (_, rows):
            return [value for (value,) in rows if isinstance(value, str)]
    except QueryError:
        return []
