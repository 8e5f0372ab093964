"""Finding the tables in a sheet, one below another or side by side."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from agent_cli.documents.content import Cell, Sheet, cell_text
from agent_cli.documents.tables.grid import SAMPLE_ROWS, Grid, Row, filled_in
from agent_cli.documents.tables.headers import are_labels, find_header, names_of, whole_header
from agent_cli.documents.tables.number_cells import Number

_MOST_BESIDE = 20


@dataclass
class Region:
    """The part of a sheet that is one table."""

    grid: Grid
    titles: list[Row]
    names: list[str]
    """Empty where the header has no cell."""
    numbers: "array[int]" = field(default_factory=lambda: array("I"))
    """Of the rows under the header."""


def regions(sheet: Sheet) -> Iterator[Region]:
    whole = Grid(sheet)
    starts = _starts_beside(whole)
    if not starts:
        yield from _stacked(whole)
        return
    for start, end in zip([0, *starts], [*starts, None], strict=True):
        yield from _stacked(Grid(sheet, slice(start, end)))


def _starts_beside(grid: Grid) -> list[int]:
    """The first column of each table that stands to the right of another, past an empty one."""
    sample = list(grid.rows(grid.numbers[:SAMPLE_ROWS]))
    used = {at for row in sample for at in row.filled}
    columns = range(max(used, default=0) + 1)
    blocks = [list(run) for is_used, run in groupby(columns, used.__contains__) if is_used]
    if not 1 < len(blocks) <= _MOST_BESIDE:
        return []
    starts, left = [], blocks[0]
    for right in blocks[1:]:
        if _are_apart(sample, left, right):
            starts.append(right[0])
            left = right
        else:
            left = left + right
    gaps = {start - 1 for start in starts}
    later = (filled_in(grid.cells(number)) for number in grid.numbers[SAMPLE_ROWS:])
    return starts if gaps and all(map(gaps.isdisjoint, later)) else []


def _are_apart(rows: list[Row], left: list[int], right: list[int]) -> bool:
    """An empty column may be only for looks. A table of its own has its own labels and figures."""

    def has_figures(at: int) -> bool:
        cells = [row.parsed[at] for row in rows if at in row.parsed]
        return sum(isinstance(cell, Number) for cell in cells) >= max(1, len(cells) / 3)

    def wide_rows(block: list[int]) -> list[Row]:
        return [row for row in rows if len(row.parsed.keys() & block) > 1]

    ours, theirs = wide_rows(left), wide_rows(right)
    if len(ours) < 2 or len(theirs) < 2:
        return False
    if ours[0].parsed.get(left[0], 0) == theirs[0].parsed.get(right[0]):
        return True
    if ours[0] is not theirs[0] and not has_figures(right[0]):
        return True
    if has_figures(right[0]):
        return theirs[-1].number > ours[-1].number
    has_own_figures = any(map(has_figures, left[1:])) and any(map(has_figures, right))
    return has_own_figures or theirs[-1].number > ours[-1].number


def _stacked(grid: Grid) -> list[Region]:
    numbers = grid.numbers
    if not numbers:
        return []
    top = list(grid.rows(numbers[:SAMPLE_ROWS]))
    header = find_header(grid, top)
    lines = top[header.start : header.stop]
    found = [Region(grid, top[: header.start], names_of(grid, lines) if lines else [])]
    at, openings = header.stop, _openings(lines)
    while at < len(numbers):
        row, region = grid.row(numbers[at]), found[-1]
        at += 1
        if row.cells[row.filled[0]] in openings and any(_repeats(row, line) for line in lines):
            continue
        if _may_open_table(row, region) and _heads(row, list(grid.rows(numbers[at : at + 9]))):
            is_titled = len(grid.row(region.numbers[-1]).filled) == 1
            titles = [grid.row(region.numbers.pop())] if is_titled else []
            near = list(grid.rows(numbers[at - 1 : at + 15]))
            lines = near[: whole_header(grid, near, 0).stop]
            found.append(Region(grid, titles, names_of(grid, lines)))
            at, openings = at + len(lines) - 1, _openings(lines)
        else:
            region.numbers.append(row.number)
    return found


def _openings(lines: Sequence[Row]) -> set[Cell]:
    return {line.cells[line.filled[0]] for line in lines}


def _repeats(row: Row, line: Row) -> bool:
    return row.filled == line.filled and all(
        cell_text(row.cells[at]) == cell_text(line.cells[at]) for at in row.filled
    )


def _may_open_table(row: Row, region: Region) -> bool:
    """It comes after a gap, or after a title that does."""
    if not region.numbers or len(row.filled) < 2:
        return False
    last = region.grid.row(region.numbers[-1])
    return row.after_gap or (last.after_gap and len(last.filled) == 1)


def _heads(row: Row, below: Sequence[Row]) -> bool:
    over_numbers = any(
        isinstance(each.parsed.get(at), Number) for each in below[:1] for at in row.filled
    )
    return over_numbers and are_labels(row, below)
