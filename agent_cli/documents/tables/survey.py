"""What a column holds, gathered a few rows at a time so that memory stays flat."""

import re
from collections import Counter
from collections.abc import Iterable

from agent_cli.documents.content import Cell, cell_text
from agent_cli.documents.tables.cells import Absent, Time, parse_cell
from agent_cli.documents.tables.date_cells import Date
from agent_cli.documents.tables.number_cells import Mark, Number

# One of these shows that its neighbours are codes too: 007, +44 20 7946, A12, 1.2.3.
_CODE = re.compile(r"'?\d+|\+\d[\d ()-]{7,}|[A-Za-z]{1,4}-?\d\w*|\d+(?:\.\d+){2,}|\d{14,}[.,]\d+")
_DOTTED = re.compile(r"\d\d?\.\d\d?")
_SERIAL_DAYS = range(30_000, 60_000)


class Survey:
    def __init__(self) -> None:
        self.counts: Counter[type | Absent] = Counter()
        self.examples: dict[object, str] = {}
        """The first cell of each type, and the first with each trait that is named below."""
        self.units: dict[str, str] = {}
        """With the first cell that has each."""
        self.marks: set[Mark] = set()
        """Those that some number needs."""
        self.dotted: set[str] = set()
        """Numbers that could be versions."""
        self.orders = {0, 1, 2}
        """The fields of `Date` that every date has."""
        self.short_years: tuple[set[int], ...] = (set(), set(), set())
        """Under each order."""
        self.zones: set[int | None] = set()
        self.latest = 0.0
        """Of the times, in hours."""

    def add(self, cells: Iterable[Cell]) -> None:
        for cell, count in Counter(cells).items():
            parsed = parse_cell(cell)
            if parsed is None:
                continue
            kind = parsed if isinstance(parsed, Absent) else type(parsed)
            self.counts[kind] += count
            if kind not in self.examples:
                self._saw(kind, cell)
            if isinstance(parsed, Number):
                self._add_number(cell, parsed)
            elif isinstance(parsed, Date):
                self._add_date(cell, parsed)
            elif isinstance(parsed, Time):
                self.latest = max(self.latest, parsed.hours)
                self._saw("length" if parsed.is_length else "clock", cell)
                # Typed as text, 2:03 may as well be minutes and seconds.
                if isinstance(cell, str) or round(parsed.hours * 3600) % 60:
                    self._saw("unlike hours", cell)
            elif isinstance(parsed, str) and _CODE.fullmatch(parsed):
                self._saw("code", cell)

    def _add_number(self, cell: Cell, number: Number) -> None:
        point, comma, unit = number
        if unit not in self.units and len(self.units) < 9:
            self.units[unit] = cell_text(cell)
        if point is None or comma is None:
            self.marks.add("," if point is None else ".")
            if isinstance(cell, str) and _DOTTED.fullmatch(cell):
                self.dotted.add(cell)
        elif point != comma:
            self._saw("either mark", cell)
        if isinstance(point, float):
            self._saw("fraction", cell)
        if "no day number" not in self.examples and int(point or 0) not in _SERIAL_DAYS:
            self._saw("no day number", cell)

    def _add_date(self, cell: Cell, date: Date) -> None:
        self.zones.add(date.zone)
        for order, reading in enumerate(date[:3]):
            if not reading:
                self.orders.discard(order)
            elif date.is_short:
                self.short_years[order].add(int(reading[:4]))
        if date.day_first != date.month_first:
            self._saw("either order", cell)
        if date.is_short:
            self._saw("short year", cell)
            if date.year_first != date.day_first:
                self._saw("either end", cell)

    def _saw(self, trait: object, cell: Cell) -> None:
        if trait not in self.examples:
            self.examples[trait] = cell_text(cell)[:40]
