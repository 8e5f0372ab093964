"""A sheet's rows, each made when it is asked for, so that a large sheet is never held twice."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from agent_cli.documents.content import Cell, Sheet, cell_text
from agent_cli.documents.tables.cells import BLANKS, Parsed, parse_cell
from agent_cli.documents.tables.number_cells import Number

SAMPLE_ROWS = 200


class Row:
    __slots__ = ("_parsed", "after_gap", "cells", "filled", "number")

    def __init__(self, number: int, cells: Sequence[Cell], after_gap: bool) -> None:
        self.number, self.cells, self.after_gap = number, cells, after_gap
        self.filled = filled_in(cells)
        self._parsed: dict[int, Parsed] | None = None

    @property
    def parsed(self) -> dict[int, Parsed]:
        """By column, for those that are filled."""
        if self._parsed is None:
            cells = self.cells
            self._parsed = {at: parse_cell(cells[at]) for at in self.filled}
        return self._parsed

    @property
    def text(self) -> str:
        return " ".join(cell_text(self.cells[at]) for at in self.filled)

    @property
    def is_lone_text(self) -> bool:
        return len(self.filled) == 1 and isinstance(self.parsed[self.filled[0]], str)


class Grid:
    """The rows of a sheet that hold something in some of its columns. They count from 1."""

    def __init__(self, sheet: Sheet, columns: slice = slice(0, None)) -> None:
        self.sheet, self._columns = sheet, columns
        self.spans: dict[int, dict[int, int]] = defaultdict(dict)
        """By row, the first and last column of each cell that is merged across."""
        self._merged_down: dict[int, dict[int, Cell]] = defaultdict(dict)
        for (top, left), (bottom, right) in sheet.merged:
            left, right = left - columns.start, right - columns.start
            cells = sheet.rows[top][columns] if top < len(sheet.rows) else ()
            if not 0 <= left < len(cells):
                continue
            if right > left:
                self.spans[top + 1][left] = right
            # A label merged down several rows belongs to each. A number would be counted twice.
            if not isinstance(parse_cell(cells[left]), Number | None):
                for below in range(top + 1, min(bottom + 1, len(sheet.rows))):
                    self._merged_down[below + 1][left] = cells[left]
        self.numbers = array("I")
        self._after_gap: set[int] = set()
        last = 0
        for number, cells in enumerate(sheet.rows, 1):
            if filled_in(cells[columns][:1]) or filled_in(cells[columns]):
                self.numbers.append(number)
                if number > last + 1:
                    self._after_gap.add(number)
                last = number
        # Where every other line is empty, a gap says nothing.
        if len(self.numbers) > 2 and len(self._after_gap) >= len(self.numbers) - 1:
            self._after_gap.clear()
        self.row = lru_cache(maxsize=4 * SAMPLE_ROWS)(self._row)

    def cells(self, number: int) -> Sequence[Cell]:
        """A row may be shorter than its neighbours."""
        cells = self.sheet.rows[number - 1][self._columns]
        if labels := self._merged_down.get(number):
            width = max(len(cells), max(labels) + 1)
            return [labels.get(at, cells[at] if at < len(cells) else "") for at in range(width)]
        return cells

    def rows(self, numbers: Sequence[int]) -> Iterator[Row]:
        return map(self.row, numbers)

    def _row(self, number: int) -> Row:
        return Row(number, self.cells(number), number in self._after_gap)


def filled_in(cells: Sequence[Cell]) -> list[int]:
    return [at for at, c in enumerate(cells) if not isinstance(c, str) or c.strip() not in BLANKS]
