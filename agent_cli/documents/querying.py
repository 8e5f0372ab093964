"""SQL over a library's tables. Those that a query names are loaded into memory for it."""

import math
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from agent_cli.documents.library import Library
from agent_cli.documents.sql import QueryError, make_read_only, quoted, selecting
from agent_cli.documents.tables.columns import Value
from agent_cli.documents.tables.table import Table

MAX_SECONDS = 30
_TYPES = {"number": "NUMERIC", "date": "TEXT", "text": "TEXT COLLATE NOCASE"}
_MAX_DESCRIBED = 12
_QUOTED = re.compile(r"""'(?:[^']|'')*'|"((?:[^"]|"")*)\"""")


@dataclass(frozen=True)
class Result:
    rows: list[dict[str, Value]]
    more: bool
    tables: list[Table]
    """Those that it read."""


def run_sql(library: Library, sql: str, max_rows: int) -> Result:
    """Raises `QueryError`, whose message holds the schema."""
    words = set(re.findall(r"\w+", sql.lower()))
    named = [table for table in library.tables if table.name in words]
    with closing(sqlite3.connect(":memory:")) as db:
        lists_all = words & {"sqlite_master", "sqlite_schema", "table_list"}
        for table in library.tables if lists_all else named:
            columns = (f"{quoted(c.name)} {_TYPES[c.kind]}" for c in table.columns)
            db.execute(f"CREATE TABLE {quoted(table.name)} ({', '.join(columns)})")
        for table in named:
            marks = ", ".join("?" * len(table.columns))
            db.executemany(
                f"INSERT INTO {quoted(table.name)} VALUES ({marks})", library.rows(table)
            )
        db.commit()
        make_read_only(db)
        try:
            # SQLite takes a mistyped "name" for text, and sums it to 0. In backticks it fails.
            with selecting(db, _QUOTED.sub(_in_backticks, sql), MAX_SECONDS) as (names, cursor):
                names = [name.replace("`", '"') for name in names]
                found = islice(cursor, max_rows + 1)
                rows = [dict(zip(names, map(_tidy, row), strict=True)) for row in found]
        except QueryError as error:
            raise QueryError(f"{error} {_listing(named or library.tables)}") from error
    return Result(rows[:max_rows], len(rows) > max_rows, named)


def signature(table: Table) -> str:
    columns = (f"{identifier(column.name)} {column.kind}" for column in table.columns)
    return f"{identifier(table.name)}({', '.join(columns)})"


def identifier(name: str) -> str:
    """In quotation marks only where it needs them."""
    if name.isidentifier():
        with closing(sqlite3.connect(":memory:")) as db:
            try:
                sql = f"SELECT {name} FROM (SELECT 7 AS {quoted(name)}) AS {name}"
                if db.execute(sql).fetchone() == (7,):
                    return name
            except sqlite3.Error:
                pass  # A keyword.
    return quoted(name)


def _in_backticks(found: re.Match[str]) -> str:
    if found[1] is None:
        return found[0]
    return "`{}`".format(found[1].replace('""', '"').replace("`", "``"))


def _listing(tables: Sequence[Table]) -> str:
    if not tables:
        return "The files hold no table."
    more = [f"and {len(tables) - _MAX_DESCRIBED:,} more"] if len(tables) > _MAX_DESCRIBED else []
    return "\n".join(["The tables are:", *map(signature, tables[:_MAX_DESCRIBED]), *more])


def _tidy(value: object) -> Value:
    if isinstance(value, float):
        # Adding binary fractions leaves noise in the last digits.
        return float(f"{value:.14g}") if math.isfinite(value) else str(value)
    return value if value is None or isinstance(value, int | str) else repr(value)
