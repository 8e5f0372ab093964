"""The table layer: sheets, CSV files and SQLite tables, listed and queried as one database."""

import math
import re
import sqlite3
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePath

from agent_cli.documents.naming import table_terms
from agent_cli.documents.sql import (
    QueryError,
    identifier,
    literal,
    quoted,
    reading_only,
    selecting,
)
from agent_cli.documents.tables.columns import Column, Value
from agent_cli.documents.tables.table import Table, distinct, sql_name

MAX_SECONDS = 30
_TYPES = {"number": "NUMERIC", "date": "TEXT", "text": "TEXT COLLATE NOCASE"}
_MAX_DESCRIBED, _MAX_VALUES = 12, 200_000
_SAMPLE_ROWS, _FEW_VALUES, _SHORT_VALUE = 2000, 8, 40
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_CATALOGUES = re.compile(r"sqlite_master|sqlite_schema|table_list")


@dataclass(frozen=True)
class Stored:
    """A table, and where its rows are: in the index, or in a SQLite file."""

    table: Table
    rows: Callable[[], Iterable[Sequence[Value]]] | Path
    references: tuple[tuple[str, str, str], ...] = ()
    """Declared keys: a column, and the table and column that it points to."""
    folder: str = ""
    """The one that was named. It tells apart files that have the same path in two."""

    @property
    def file(self) -> str:
        return f"{self.folder}/{self.table.path}"


@dataclass(frozen=True)
class Result:
    names: list[str]
    rows: list[tuple[Value, ...]]
    more: bool
    tables: list[Table]
    """Those that it read."""

    @property
    def records(self) -> list[dict[str, Value]]:
        return [dict(zip(self.names, row, strict=True)) for row in self.rows]


class Tables:
    """Close it after use. A sheet is loaded, and a database opened, when a query first names it."""

    def __init__(self, stored: Sequence[Stored], max_seconds: float = MAX_SECONDS) -> None:
        plain, names = _names(stored)
        self.stored = {
            name: replace(each, table=replace(each.table, name=name))
            for name, each in zip(names, stored, strict=True)
        }
        self.all = [each.table for each in self.stored.values()]
        self._max_seconds = max_seconds
        self._ready: set[str] = set()
        self._values: dict[tuple[str, str], dict[Value, int]] = {}
        # The first database is the main one, so that `sqlite_master` lists it.
        first = next((each.rows for each in stored if isinstance(each.rows, Path)), None)
        self._schemas = {first: "main"} if first else {}
        self._db = _open(first)
        for name in {name.lower() for name in plain} - {name.lower() for name in names}:
            # Reading this view fails, with its source's name as the reason.
            reason = quoted(f"{name}, as several files have one")
            self._db.execute(f"CREATE TEMP VIEW {quoted(name)} AS SELECT * FROM {reason}")

    def close(self) -> None:
        self._db.close()

    def run(self, sql: str, max_rows: int) -> Result:
        """Run a SELECT. Raises `QueryError`, whose message lists the tables."""
        try:
            return self.select(sql, max_rows)
        except QueryError as error:
            likely = self.named(sql) or self.all
            raise QueryError(f"{error} {self.listing(likely)}") from error

    def select(self, sql: str, max_rows: int, max_seconds: float | None = None) -> Result:
        """As `run`, with the bare reason in an error."""
        named = self.named(sql)
        self._prepare(self.all if _CATALOGUES.search(sql.lower()) else named)
        with (
            reading_only(self._db) as read,
            selecting(self._db, sql, max_seconds or self._max_seconds) as (names, cursor),
        ):
            rows = [tuple(map(_tidy, row)) for row in islice(cursor, max_rows + 1)]
        used = [table for table in named if table.name.lower() in read]
        return Result(names, rows[:max_rows], len(rows) > max_rows, used or named)

    def size(self, table: Table) -> int:
        if not isinstance(self.stored[table.name].rows, Path):
            return table.size
        return int(self.select(f"SELECT count(*) FROM {quoted(table.name)}", 1).rows[0][0] or 0)

    def values(self, table: Table, column: str) -> dict[Value, int]:
        """A column's different values, each with the count of rows that hold it."""
        if (key := (table.name, column)) not in self._values:
            name = quoted(column)
            sql = f"SELECT {name}, count(*) FROM {quoted(table.name)} WHERE {name} != '' GROUP BY 1"
            self._values[key] = {v: int(n or 0) for v, n in self.select(sql, _MAX_VALUES).rows}
        return self._values[key]

    def likely(self, terms: Collection[str], found: Sequence[Table] = ()) -> list[Table]:
        """Best first: those that a search found, then those whose names hold `terms`."""
        return sorted(self.all, key=lambda t: (t not in found, -len(table_terms(t) & set(terms))))

    def listing(self, tables: Sequence[Table]) -> str:
        if not tables:
            return "There is no table."
        lines = [self.outline(table) for table in tables[:_MAX_DESCRIBED]]
        if rest := tables[_MAX_DESCRIBED:]:
            lines.append(f"and {', '.join(identifier(table.name) for table in rest[:100])}")
        return "\n".join(["The tables are:", *lines])

    def outline(self, table: Table) -> str:
        """One line, with the values of any column that repeats a few, so that none is guessed."""
        try:
            sql = f"SELECT * FROM {quoted(table.name)}"
            rows = self.select(sql, _SAMPLE_ROWS, max_seconds=0.5).rows
        except QueryError:
            rows = []
        columns = (
            f"{identifier(column.name)} {column.kind}{_choices([row[at] for row in rows])}"
            for at, column in enumerate(table.columns)
        )
        return f"{identifier(table.name)}({', '.join(columns)})"

    def named(self, sql: str) -> list[Table]:
        """The tables whose names are in a query."""
        text = sql.lower().replace('""', '"')
        return [
            table
            for table in self.all
            if (name := table.name.lower()) in text
            and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)
        ]

    def _prepare(self, tables: Sequence[Table]) -> None:
        for table in tables:
            if table.name in self._ready:
                continue
            name, rows = quoted(table.name), self.stored[table.name].rows
            try:
                if isinstance(rows, Path):
                    source = f"{self._schema(rows)}.{quoted(table.sheet)}"
                    if table.name != table.sheet:
                        self._db.execute(f"CREATE TEMP VIEW {name} AS SELECT * FROM {source}")
                else:
                    self._load(table, rows())
            except sqlite3.Error as error:
                raise QueryError(f"Cannot read {table.path}: {error}.") from error
            self._ready.add(table.name)

    def _load(self, table: Table, rows: Iterable[Sequence[Value]]) -> None:
        name = f"{'temp' if self._schemas else 'main'}.{quoted(table.name)}"
        columns = [f"{quoted(column.name)} {_TYPES[column.kind]}" for column in table.columns]
        with self._db:
            self._db.execute("BEGIN")
            self._db.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
            marks = ", ".join("?" * len(columns))
            self._db.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)

    def _schema(self, file: Path) -> str:
        if file not in self._schemas:
            schema = f"file_{len(self._schemas)}"
            self._db.execute(f"ATTACH ? AS {schema}", (_address(file),))
            self._schemas[file] = schema
        return self._schemas[file]


def database_tables(file: Path, path: str) -> list[Stored]:
    """The tables and views of a SQLite file, as they are now. Raises `QueryError`."""
    listed = (
        "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') "
        "AND name NOT GLOB 'sqlite_*' ORDER BY name"
    )
    keys = 'SELECT "from", "table", coalesce("to", \'\') FROM pragma_foreign_key_list(?)'
    try:
        with closing(_open(file)) as db:
            return [
                Stored(
                    Table(name, "", columns, 0, [], path=path),
                    file,
                    tuple(db.execute(keys, (name,))),
                )
                for (name,) in db.execute(listed).fetchall()
                if (columns := _columns(db, name))
            ]
    except sqlite3.Error as error:
        raise QueryError(f"Cannot read {path}: {error}.") from error


def _open(file: Path | None) -> sqlite3.Connection:
    # With no name, SQLite moves what outgrows its cache to a private temporary file.
    address = _address(file) if file else ""
    db = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
    db.text_factory = lambda data: data.decode(errors="replace")
    return db


def _address(file: Path) -> str:
    return f"{file.resolve().as_uri()}?mode=ro"


def _columns(db: sqlite3.Connection, table: str) -> list[Column]:
    """Typed by their first values, since SQLite holds a column to no type."""
    listed = "SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1"
    try:
        declared = db.execute(listed, (table,)).fetchall()
    except sqlite3.OperationalError:  # A broken view, or a missing extension.
        return []
    try:
        with selecting(db, f"SELECT * FROM {quoted(table)} LIMIT 200", 0.2) as (_, cursor):
            rows = list(cursor)
    except QueryError:
        rows = []
    columns = []
    for at, (name, kind) in enumerate(declared):
        cells = [row[at] for row in rows if row[at] not in (None, "")]
        if cells and all(isinstance(cell, str) and _ISO_DATE.match(cell) for cell in cells):
            columns.append(Column(name, "date"))
        elif cells:
            is_number = all(isinstance(cell, int | float) for cell in cells)
            columns.append(Column(name, "number" if is_number else "text"))
        else:
            is_number = bool(re.search("INT|REAL|FLOA|DOUB|NUM|DEC", kind.upper()))
            columns.append(Column(name, "number" if is_number else "text"))
    return columns


def _names(stored: Sequence[Stored]) -> tuple[list[str], list[str]]:
    """Each table's plain name, and its name in SQL.

    Where files share a plain name, none keeps it, so a name never moves to another file.
    """
    in_file = Counter(each.file for each in stored)
    options = [list(_spellings(each, in_file[each.file] > 1)) for each in stored]
    plain = [each[0] for each in options]
    for _ in range(3):
        owners: dict[str, set[str]] = {}
        for each, left in zip(stored, options, strict=True):
            owners.setdefault(left[0].lower(), set()).add(each.file)
        options = [left[1:] if len(owners[left[0].lower()]) > 1 else left for left in options]
    return plain, distinct(left[0] for left in options)


def _spellings(stored: Stored, has_several: bool) -> Iterator[str]:
    table, path = stored.table, PurePath(stored.table.path)
    in_database = isinstance(stored.rows, Path)
    own = f"{path.stem} {table.sheet if has_several or in_database else ''}"
    yield table.sheet if in_database else sql_name(own)
    yield sql_name(f"{own} {path.parent if path.parent.name or in_database else path.suffix}")
    yield sql_name(f"{own} {PurePath(stored.file).parent.name} {path.suffix}")
    yield sql_name(f"{own} {zlib.crc32(stored.file.encode(errors='replace')):x}")


def _choices(cells: list[Value]) -> str:
    texts = [cell for cell in cells if isinstance(cell, str)]
    values = sorted(set(texts))
    is_category = len(values) <= min(_FEW_VALUES, len(texts) / 2)
    if not values or not is_category or max(map(len, values)) > _SHORT_VALUE:
        return ""
    return f" [{', '.join(map(literal, values))}]"


def _tidy(value: object) -> Value:
    if isinstance(value, bytes):
        return f"[{len(value)} bytes]"
    if not isinstance(value, float):
        return value if isinstance(value, int | str) else None
    if not math.isfinite(value):
        return str(value)
    # Adding binary fractions leaves noise in the last digits. Cents are never noise.
    return round(value, 2) if abs(value) >= 1e11 else float(f"{value:.13g}")
