"""What a tool returns for a query that a model wrote in a call."""

import json
from contextlib import suppress
from typing import Any

from agent_cli.documents.querying import Result, Tables
from agent_cli.documents.sql import QueryError

Reply = list[dict[str, Any]] | dict[str, Any] | str
_MAX_CHARACTERS, _MAX_CELL = 4000, 300


def tool_reply(layer: Tables, sql: str, max_rows: int) -> tuple[Reply, Result]:
    """The rows that fit, with a note of whatever could mislead. Raises `QueryError`."""
    result, notes = layer.run(sql, max_rows), []
    if (mended := _mended(layer, sql, result)) != sql:
        result = layer.run(mended, max_rows)
        notes.append(f"Values were spelled as the data has them: {mended}")
    rows: list[dict[str, Any]] = []
    size = 0
    for record in result.records:
        row = {name: _cut(value) for name, value in record.items()}
        if (size := size + len(json.dumps(row, ensure_ascii=False))) > _MAX_CHARACTERS and rows:
            break
        rows.append(row)
    if result.more or len(rows) < len(result.rows):
        notes.append(f"Only the first {len(rows)} rows are shown.")
    notes += [f"In {table.name}, {note}." for table in result.tables for note in table.notes]
    return {"rows": rows, "note": " ".join(notes)} if notes else rows or "No rows found.", result


def _mended(layer: Tables, sql: str, result: Result) -> str:
    """Refuse a figure that means nothing: a sum of text, or a 0 from a value that no cell has."""
    from agent_cli.documents.asking import arithmetic, filters
    from agent_cli.documents.asking.binding import Binder, Flaw, parsed
    from agent_cli.documents.asking.schema import Schema

    schema = Schema(layer, result.tables)
    with suppress(Flaw):
        # SQLite ran it, so SQL that is beyond these checks stands.
        Binder(schema, ()).bind(tree := parsed(sql), mends=False)
        try:
            arithmetic.refuse_false_sums(tree, schema)
            if len(result.rows) <= 1 and not any(cell for row in result.rows for cell in row):
                before = tree.sql("sqlite")
                filters.match_cells(tree, schema)
                return sql if tree.sql("sqlite") == before else tree.sql("sqlite")
        except Flaw as flaw:
            raise QueryError(str(flaw)) from flaw
    return sql


def _cut(value: object) -> object:
    return f"{value[:_MAX_CELL]}[cut]" if isinstance(value, str) and value[_MAX_CELL:] else value
