"""Finding a table's header, which may take several rows, and naming the columns from it."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from agent_cli.documents.content import cell_text
from agent_cli.documents.tables.cells import Absent, Parsed, Time
from agent_cli.documents.tables.date_cells import ERAS, Date
from agent_cli.documents.tables.grid import Grid, Row
from agent_cli.documents.tables.number_cells import Number

_ROWS_BEFORE_HEADER = 30
_MOST_LINES = 5
_PERIODS = {"年", "年度", "月", "月期", "日", "期"}
_ERA_NAMES = {name for name in ERAS if len(name) == 2}
_BRACKETED = re.compile(r"[(\[（].*[)\]）]")


def find_header(grid: Grid, rows: Sequence[Row]) -> range:
    """Its place in `rows`. With no header it is empty, and stands at the first record."""
    first = _first_line(rows)
    if first is None:
        start = next(at for at, row in enumerate(rows) if _is_wide(row, rows[at:]))
        return range(start, start)
    return whole_header(grid, rows, first)


def whole_header(grid: Grid, rows: Sequence[Row], line: int) -> range:
    """The lines of the header of which `line` is one."""
    start, end = line, line + 1
    while end - start < _MOST_LINES and _continues(grid, rows[start:end], rows[end : end + 9]):
        end += 1
    while start and end - start < _MOST_LINES and _groups(grid, rows[start - 1], rows[start:end]):
        start -= 1
    return range(start, end)


def names_of(grid: Grid, lines: Sequence[Row]) -> list[str]:
    """Each column's headings from the top down. Empty where it has none."""
    width = max(line.filled[-1] + 1 for line in lines)
    parts: list[list[str]] = [[] for _ in range(width)]
    starts: set[int] = set()
    for depth, line in enumerate(lines, 1):
        below = {at for lower in lines[depth:] for at in lower.filled}
        spans, filled = grid.spans.get(line.number), set(line.filled)
        label, end = "", -1
        for at in range(width):
            if at in filled:
                label = " ".join(unicodedata.normalize("NFC", cell_text(line.cells[at])).split())
                # With no merged cells to go by, it reaches to the next heading.
                end = spans.get(at, at) if spans else width
            elif at > end or at not in below or at in starts:
                label = ""
            parts[at].append(label)
        starts |= filled
    return [_joined(each) for each in parts]


def _joined(parts: list[str]) -> str:
    name = ""
    for part in dict.fromkeys(filter(None, parts)):
        name += part if not name or name.rpartition(" ")[2] in _ERA_NAMES else f" {part}"
    return name


def _first_line(rows: Sequence[Row]) -> int | None:
    """The first wide row of labels. Wide rows above it, such as `Date: | 3 May`, end at a gap."""
    wide_above = 0
    for at, row in enumerate(rows[:_ROWS_BEFORE_HEADER]):
        if not _is_wide(row, rows[at:]) and not _names_eras(row):
            continue
        below = rows[at + 1 : at + 9]
        if are_labels(row, below) and (row.after_gap or not wide_above):
            superseded = below and below[0].after_gap and are_labels(below[0], below[1:])
            if superseded and len(below[0].filled) > 1 and not all(map(_is_text, below[1:2])):
                continue
            return at
        if (wide_above := wide_above + 1) > 4:
            break
    return None


def _is_wide(row: Row, below: Sequence[Row]) -> bool:
    widths = sorted(len(each.filled) for each in below[:_ROWS_BEFORE_HEADER])
    usual = widths[len(widths) * 2 // 3]
    return len(row.filled) >= max(min(usual, 2), 0.6 * usual)


def _names_eras(row: Row) -> bool:
    return any(cell in _ERA_NAMES for cell in row.cells[1:])


def _is_text(row: Row) -> bool:
    return all(isinstance(cell, str | Absent) for cell in row.parsed.values())


def are_labels(row: Row, below: Sequence[Row]) -> bool:
    """Text, or the years, months or dates that head a cross-tabulation."""
    others = {at: cell for at, cell in row.parsed.items() if not isinstance(cell, str | Absent)}
    if not others:
        return True
    # Under a heading that is a year stand figures, not more years.
    kinds = {at: _period(cell) for at, cell in others.items()}
    under = [
        _period(each.parsed[at]) == kinds[at] for each in below for at in kinds.keys() & each.parsed
    ]
    values = [cell.under(".") for cell in others.values() if isinstance(cell, Number)]
    steps = {b - a for a, b in pairwise(values)}
    if len(values) == len(others) > 1 and steps <= {1, -1, -11}:
        counts_from_one = len(values) > 4 and (values[0] == 1 or -11 in steps)
        if counts_from_one or (all(kinds.values()) and not (under and all(under))):
            return True
    if not all(kinds.values()) or not under or sum(under) > len(under) / 3:
        return False
    if len(others) == 1:
        return set(kinds.values()) == {"year"} and len(below) > 1 and not any(under)
    return all(abs(step) <= 64 for step in steps)


def _period(cell: Parsed) -> str:
    if isinstance(cell, Date | Time):
        return type(cell).__name__
    if not isinstance(cell, Number):
        return ""
    # A year may bear a mark, as in `2023*` or `2024e`.
    is_year = cell.under(".") in range(1900, 2100) and cell.unit not in ("¥", "$", "£", "€")
    return "year" if is_year else cell.unit if cell.unit in _PERIODS else ""


def _continues(grid: Grid, lines: Sequence[Row], rest: Sequence[Row]) -> bool:
    """Whether the first of `rest` is one more line of the header."""
    if len(rest) < 2 or rest[0].after_gap:
        return False
    upper, lower, below = lines[-1], rest[0], rest[1:]
    names = dict(enumerate(names_of(grid, lines)))
    if _names_eras(upper) and all(
        cell.under(".") <= 64 for cell in lower.parsed.values() if isinstance(cell, Number)
    ):
        return len(lower.filled) > 1
    if not are_labels(lower, below):
        return False
    in_eras = any(str(cell)[:2] in _ERA_NAMES for cell in upper.cells[1:])
    if in_eras and any(_period(cell) == "year" for cell in lower.parsed.values()):
        return True
    for first, last in grid.spans.get(upper.number, {}).items():
        if _is_text(lower) and sum(first <= at <= last for at in lower.filled) > 1:
            return True
    over_figures = [
        at
        for at, cell in lower.parsed.items()
        if not isinstance(cell, Absent)
        and any(isinstance(row.parsed.get(at), Number | Date | Time) for row in below)
        and sum(isinstance(row.parsed.get(at), str) for row in below) <= (len(lines) < 3)
    ]
    if not over_figures:
        return False
    given = [names.get(at, "") for at in over_figures]
    is_units = all(_BRACKETED.fullmatch(cell_text(lower.cells[at])) for at in over_figures)
    has_no_name = lower.filled[0] > upper.filled[0] and lower.filled == over_figures
    fills_a_gap = any(at > upper.filled[0] and not names.get(at) for at in lower.filled)
    fills_a_gap = fills_a_gap and len({lower.parsed[at] for at in over_figures}) > 1
    return is_units or has_no_name or fills_a_gap or len(set(given) - {""}) < len(given) > 1


def _groups(grid: Grid, upper: Row, lines: Sequence[Row]) -> bool:
    """Whether the row above the header names groups of its columns, and is no title."""
    if lines[0].after_gap:
        return False
    names = names_of(grid, lines)
    named = [at for at, name in enumerate(names) if name]
    spans = grid.spans.get(upper.number, {})
    if len(upper.filled) == 1:
        return upper.filled[0] > named[0] and upper.filled[0] in spans.keys() & named
    if any(cell_text(upper.cells[at]).endswith((":", "：")) for at in upper.filled):
        return False
    return (
        len({names[at] for at in named}) < len(named)
        or any(at > named[0] for at in spans)
        or upper.filled[0] < named[0]
    )
