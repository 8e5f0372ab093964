"""Giving each column one type. A cell that is ambiguous alone is read as its neighbours are."""

import datetime
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from agent_cli.documents.content import Cell, cell_text
from agent_cli.documents.tables.date_cells import Date, parse_date
from agent_cli.documents.tables.number_cells import Mark, Number, parse_number

Value = str | int | float | None
Parsed = Number | Date | str | None
_NOTHING = {"", "-", "–", "—", "―", "－", "n/a", "#n/a", "null", "nan"}
_DATE_HEADER = re.compile(r"\bdat(e|um)\b|日付?$", re.IGNORECASE)
_SERIAL_DAYS = range(30_000, 60_000)
_TYPED_SHARE = 0.7
_DECIMAL_POINT_UNITS = {"$", "£", "¥"}


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["number", "date", "text"] = "text"
    unit: str = ""
    note: str = ""
    """What was assumed or left out."""


def parse_cell(cell: Cell) -> Parsed:
    if isinstance(cell, str):
        return _parse_text(cell.strip())
    if isinstance(cell, datetime.timedelta):
        hours = cell.total_seconds() / 3600
        return Number(hours, hours, "h")
    if isinstance(cell, datetime.date):
        return Date(cell_text(cell), cell_text(cell))
    if isinstance(cell, bool | datetime.time) or not math.isfinite(cell):
        return cell_text(cell)
    value = int(cell) if cell % 1 == 0 and abs(cell) < 2**53 else float(cell)
    return Number(value, value)


@lru_cache(maxsize=4096)
def _parse_text(text: str) -> Parsed:
    if text.lower() in _NOTHING:
        return None
    return (len(text) <= 48 and (parse_number(text) or parse_date(text))) or text


def decimal_mark(cells: Sequence[Parsed]) -> Mark | None:
    """The one that some cells need, if no cell needs the other."""
    needed = {c.with_point is None for c in cells if isinstance(c, Number) and None in c[:2]}
    return None if len(needed) != 1 else "," if needed.pop() else "."


def typed_column(
    name: str, cells: Sequence[Cell], parsed: Sequence[Parsed], mark: Mark | None, likely: Mark
) -> tuple[Column, list[Value]]:
    """`mark` is the sheet's decimal mark where that is known, and `likely` the guess otherwise."""
    filled = sum(cell is not None for cell in parsed)
    numbers = [cell for cell in parsed if isinstance(cell, Number)]
    dates = [cell for cell in parsed if isinstance(cell, Date)]
    texts = [cell for cell in parsed if isinstance(cell, str)]
    found: tuple[Column, list[Value]] | str = ""
    # One code with a leading zero shows that its neighbours are codes too.
    if numbers and len(numbers) >= _TYPED_SHARE * filled and not any(map(str.isdigit, texts)):
        found = _numbers(name, cells, parsed, numbers, decimal_mark(numbers) or mark, likely)
    elif dates and len(dates) >= _TYPED_SHARE * filled:
        found = _dates(name, cells, parsed, dates)
    elif any(n.unit or isinstance(n.with_point, float) for n in numbers) and len(numbers) > len(
        texts
    ):
        found = "mixes numbers with text, so it is kept as text"
    if isinstance(found, str):
        values = [None if p is None else cell_text(c) for c, p in zip(cells, parsed, strict=True)]
        return Column(name, note=found), [*values]
    return found


def _numbers(
    name: str,
    cells: Sequence[Cell],
    parsed: Sequence[Parsed],
    numbers: list[Number],
    mark: Mark | None,
    likely: Mark,
) -> tuple[Column, list[Value]] | str:
    units = sorted({number.unit for number in numbers} - {""})
    if len(units) > 1:
        return f"mixes {units[0]} and {units[1]}, so it is kept as text"
    unit = "".join(units)
    notes: list[str] = []
    mark = mark or ("." if unit in _DECIMAL_POINT_UNITS else None)
    chosen = mark or likely
    values: list[Value] = []
    for cell, number in zip(cells, parsed, strict=True):
        if not isinstance(number, Number):
            values.append(None)
        elif None in number[:2]:
            values.append(number.with_comma if number.with_point is None else number.with_point)
        else:
            values.append(number.under(chosen))
            if not mark and not notes and number.with_point != number.with_comma:
                notes.append(
                    f"has {cell_text(cell)}, which is ambiguous and was read as {values[-1]}; "
                    "if that is wrong, save it with no thousands separator"
                )
    if _DATE_HEADER.search(name) and all(int(n.with_point or 0) in _SERIAL_DAYS for n in numbers):
        notes.append(
            "seems to hold a spreadsheet's day numbers; format it as dates and save it again"
        )
    notes += _left_out(cells, parsed, values, "a number")
    return Column(name, "number", unit, ", and ".join(notes)), values


def _dates(
    name: str, cells: Sequence[Cell], parsed: Sequence[Parsed], dates: list[Date]
) -> tuple[Column, list[Value]] | str:
    day_first, month_first = (all(date[order] for date in dates) for order in (0, 1))
    unsure = (c for c, p in zip(cells, parsed, strict=True) if isinstance(p, Date) and p[0] != p[1])
    if day_first == month_first and (example := next(unsure, None)):
        return (
            f"has dates such as {cell_text(example)}, and nothing shows whether the day or the "
            "month comes first, so it is kept as text; write them as YYYY-MM-DD"
        )
    values: list[Value] = [
        p[0 if day_first else 1] if isinstance(p, Date) else None for p in parsed
    ]
    return Column(name, "date", note="".join(_left_out(cells, parsed, values, "a date"))), values


def _left_out(
    cells: Sequence[Cell], parsed: Sequence[Parsed], values: list[Value], kind: str
) -> list[str]:
    lost = [c for c, p, v in zip(cells, parsed, values, strict=True) if p is not None and v is None]
    if not lost:
        return []
    others = f", as do {len(lost) - 1} more" if len(lost) > 1 else ""
    return [f'has "{cell_text(lost[0])[:40]}", which is not {kind} and counts as empty{others}']
