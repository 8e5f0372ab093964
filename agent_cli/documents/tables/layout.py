"""Finding the tables in a sheet: under which header, and without which titles and totals."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from agent_cli.documents.content import Cell, Sheet, cell_text
from agent_cli.documents.tables.columns import Parsed, parse_cell
from agent_cli.documents.tables.date_cells import Date
from agent_cli.documents.tables.number_cells import Number

_ROWS_BEFORE_HEADER = 30
_LONGEST_LABEL = 30


@dataclass(slots=True)
class Row:
    number: int
    cells: list[Cell]
    parsed: list[Parsed]
    filled: list[int]
    """The columns that hold something."""
    after_gap: bool

    @property
    def text(self) -> str:
        return " ".join(cell_text(self.cells[at]) for at in self.filled)


@dataclass
class Region:
    """The part of a sheet that is one table."""

    titles: list[Row]
    names: list[str]
    """Empty where the header has no cell."""
    rows: list[Row] = field(default_factory=list)


def regions(sheet: Sheet) -> list[Region]:
    rows = list(_rows(sheet))
    if not rows:
        return []
    at = _header_at(rows)
    if at is None:
        start = next(at for at, row in enumerate(rows) if _is_wide(row, rows[at:]))
        found, rest = [Region(rows[:start], [""] * len(rows[0].cells))], rows[start:]
    else:
        found, rest = [_headed(rows[:at], rows[at])], rows[at + 1 :]
    for row, following in pairwise([*rest, None]):
        assert row
        region = found[-1]
        if row.cells[row.filled[0]] == region.names[row.filled[0]] and _names(row) == region.names:
            continue
        if following and _opens_table(row, following, region):
            titles = [region.rows.pop()] if len(region.rows[-1].filled) == 1 else []
            found.append(_headed(titles, row))
        else:
            region.rows.append(row)
    return found


def is_remark(row: Row, width: int, *, at_end: bool) -> bool:
    """A lone cell of text that is a footnote, a rule or a section's title, not a record."""
    if width < 2 or len(row.filled) > 1 or not isinstance(row.parsed[row.filled[0]], str):
        return False
    text = row.text
    is_rule = not any(map(str.isalnum, text))
    return (
        row.after_gap
        or is_rule
        or (at_end and bool(len(text) > _LONGEST_LABEL or re.search("[:：※*]", text)))
    )


def _rows(sheet: Sheet) -> Iterator[Row]:
    width = max(map(len, sheet.rows), default=0)
    grid = [
        [*cells, *[""] * (width - len(cells))] if any(c != "" for c in cells) else []
        for cells in sheet.rows
    ]
    # A label merged down several rows belongs to each. A number would be counted twice.
    for (top, column), (bottom, _) in sheet.merged:
        if top < len(grid) and column < len(grid[top]):
            label = grid[top][column]
            for cells in filter(None, grid[top + 1 : bottom + 1]):
                cells[column] = "" if isinstance(parse_cell(label), Number) else label
    after_gap = False
    for number, cells in enumerate(grid, 1):
        parsed = list(map(parse_cell, cells))
        if filled := [at for at, cell in enumerate(parsed) if cell is not None]:
            yield Row(number, cells, parsed, filled, after_gap)
        after_gap = not filled


def _header_at(rows: list[Row]) -> int | None:
    """The first wide row of labels. Wide rows above it, such as `Date: | 3 May`, end at a gap."""
    wide_above = 0
    for at, row in enumerate(rows[:_ROWS_BEFORE_HEADER]):
        if not _is_wide(row, rows[at : at + _ROWS_BEFORE_HEADER]):
            continue
        following = rows[at + 1] if at + 1 < len(rows) else None
        superseded = following and following.after_gap and _are_labels(following)
        if _are_labels(row) and (row.after_gap or not wide_above):
            if superseded and any(not _are_labels(later) for later in rows[at + 2 : at + 3]):
                continue
            return at + 1 if following and _continues_header(row, following) else at
        if (wide_above := wide_above + 1) > 4:
            break
    return None


def _is_wide(row: Row, below: list[Row]) -> bool:
    widths = sorted(len(each.filled) for each in below[:_ROWS_BEFORE_HEADER])
    usual = widths[len(widths) * 2 // 3]
    return len(row.filled) >= max(min(usual, 2), 0.6 * usual)


def _are_labels(row: Row) -> bool:
    """Text, or a run of years or dates such as a cross-tabulation has."""
    others = [row.parsed[at] for at in row.filled if not isinstance(row.parsed[at], str)]
    if not others:
        return True
    if len(others) > 2 and all(isinstance(cell, Date) for cell in others):
        return True
    years = [c.with_point for c in others if isinstance(c, Number) and c.unit in ("", "年", "月")]
    steps = {b - a for a, b in pairwise(years) if a is not None and b is not None}
    named = all(
        isinstance(c, Number) and (c.unit or 1900 < (c.with_point or 0) < 2100) for c in others
    )
    return len(years) == len(others) and named and bool(steps) and steps <= {1, -1, -11}


def _continues_header(upper: Row, lower: Row) -> bool:
    """The second line of a header, under cells that span several columns."""
    spanned = set(lower.filled) - set(upper.filled)
    return (
        any(at > upper.filled[0] for at in spanned) and _are_labels(lower) and not lower.after_gap
    )


def _headed(above: list[Row], header: Row) -> Region:
    names = _names(header)
    given = [name for name in names if name]
    upper = above[-1] if above and not header.after_gap else None
    spans = upper and len(upper.filled) > 1 and _continues_header(upper, header)
    if (
        upper
        and spans
        and (
            len(set(given)) < len(given)
            or set(upper.filled) - set(header.filled)
            or _names(upper)[header.filled[0]] == given[0]
        )
    ):
        group = ""
        for at, name in enumerate(_names(upper)):
            group = name or (group if names[at] else "")
            names[at] = " ".join(dict.fromkeys(filter(None, [group, names[at]])))
        above = above[:-1]
    return Region(above, names)


def _names(row: Row) -> list[str]:
    return [" ".join(unicodedata.normalize("NFC", cell_text(cell)).split()) for cell in row.cells]


def _opens_table(row: Row, following: Row, region: Region) -> bool:
    """Labels after a gap, over numbers, and none of them where the table above has a number."""
    if not region.rows or len(row.filled) < 2:
        return False
    last = region.rows[-1]
    if not (row.after_gap or (last.after_gap and len(last.filled) == 1)):
        return False
    over_numbers = any(isinstance(following.parsed[at], Number) for at in row.filled)
    return over_numbers and all(isinstance(row.parsed[at], str) for at in row.filled)
