"""A sheet as a typed table."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from agent_cli.documents.content import Cell, Sheet, cell_text, labelled
from agent_cli.documents.tables.columns import Column, Habits, Value, typed_column
from agent_cli.documents.tables.grid import SAMPLE_ROWS
from agent_cli.documents.tables.layout import Region, regions
from agent_cli.documents.tables.number_cells import Mark, Number
from agent_cli.documents.tables.records import sort_rows
from agent_cli.documents.tables.survey import Survey

MAX_COLUMNS = 1000
_CELLS_AT_A_TIME = 20_000
_YEAR_FIRST_SCRIPTS = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]")


@dataclass(frozen=True)
class Table:
    """What is known of a table without its rows."""

    sheet: str
    title: str
    columns: list[Column]
    size: int
    """The count of its rows."""
    remarks: list[str]
    """What was assumed about rows."""
    name: str = ""
    """In SQL. It depends on the other tables, so it is given when they are listed."""
    path: str = ""
    left_out: int = 0
    """The count of rows under the header that are not in it, such as totals and footnotes."""

    @property
    def notes(self) -> list[str]:
        return [*(f"column {c.name} {c.note}" for c in self.columns if c.note), *self.remarks]


class Found:
    """A table with its rows, which are typed a batch at a time as they are asked for."""

    def __init__(self, region: Region) -> None:
        self._grid, sheet = region.grid, region.grid.sheet
        likely: Mark = "," if sheet.delimiter == ";" else "."
        self._sorted = rows = sort_rows(region, _mark_in_sample(region) or likely)
        notes = [*sheet.notes, *rows.notes, *_spill(region, rows.records, rows.used)]
        self._kept = sorted(rows.used.union(at for at, name in enumerate(region.names) if name))
        if len(self._kept) > MAX_COLUMNS:
            notes.append(f"only the first {MAX_COLUMNS:,} columns are read")
            del self._kept[MAX_COLUMNS:]
        self._labels = [region.names[at] if at < len(region.names) else "" for at in self._kept]
        self._labels += ["Section"] * bool(rows.sections)
        surveys = [Survey() for _ in self._labels]
        for columns in self._cells():
            for survey, cells in zip(surveys, columns, strict=True):
                survey.add(cells)
        # In a file with commas between its fields, a point is the decimal mark.
        mark = _only({mark for survey in surveys for mark in survey.marks})
        mark = mark or ("." if sheet.delimiter == "," else None)
        habits = Habits(mark, likely, bool(_YEAR_FIRST_SCRIPTS.search("".join(self._labels))))
        names = distinct(label or f"column_{n}" for n, label in enumerate(self._labels, 1))
        self._typed = [typed_column(*each, habits) for each in zip(names, surveys, strict=True)]
        titles = [row.text for row in region.titles]
        self.table = Table(
            sheet.name,
            " ".join(titles)[:300],
            [column for column, _ in self._typed],
            len(rows.records),
            notes,
            left_out=len(rows.others),
        )
        self.asides = [*titles, *(row.text for row in self._grid.rows(rows.others))]
        """Titles, totals and footnotes."""
        self.asides += [] if rows.records else [" ".join(self._labels)]

    def batches(self) -> Iterator[tuple[list[tuple[Value, ...]], list[str]]]:
        """Some rows, and each of them as it was typed, to search."""
        for columns in self._cells():
            values = (
                map(read, cells) for (_, read), cells in zip(self._typed, columns, strict=True)
            )
            texts = zip(*(map(cell_text, cells) for cells in columns), strict=True)
            yield list(zip(*values, strict=True)), [labelled(self._labels, row) for row in texts]

    def _cells(self) -> Iterator[list[list[Cell]]]:
        """Those of each column, for a batch of the records."""
        records, sections = self._sorted.records, self._sorted.sections
        starts, titles = list(sections), ["", *sections.values()]
        step = _CELLS_AT_A_TIME // len(self._kept or [0])
        for start in range(0, len(records), step):
            numbers = records[start : start + step]
            rows = list(map(self._grid.cells, numbers))
            columns = [[row[at] if at < len(row) else "" for row in rows] for at in self._kept]
            if sections:
                columns.append([titles[bisect(starts, number)] for number in numbers])
            yield columns


def find_tables(sheet: Sheet) -> Iterator[Found]:
    return map(Found, regions(sheet))


def sql_name(text: str) -> str:
    """Lower case, and needing no quotation marks unless it is a keyword."""
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", text).lower()).strip("_")
    return f"t_{name}" if not name or name[0].isdigit() or name.startswith("sqlite_") else name


def distinct(names: Iterable[str]) -> list[str]:
    """With a number after each repeat. SQLite ignores letter case."""
    taken: dict[str, str] = {}
    repeats: dict[str, int] = {}
    for name in names:
        free = name
        while free.lower() in taken:
            repeats[name] = repeats.get(name, 1) + 1
            free = f"{name}_{repeats[name]}"
        taken[free.lower()] = free
    return list(taken.values())


def _mark_in_sample(region: Region) -> Mark | None:
    rows = region.grid.rows(region.numbers[: SAMPLE_ROWS // 4])
    numbers = (cell for row in rows for cell in row.parsed.values() if isinstance(cell, Number))
    return _only({"," if n.with_point is None else "." for n in numbers if None in n[:2]})


def _only(marks: set[Mark]) -> Mark | None:
    return marks.pop() if len(marks) == 1 else None


def _spill(region: Region, records: Sequence[int], used: set[int]) -> list[str]:
    """A delimiter inside a value that has no quotation marks shifts the rest of its row."""
    width, delimiter = len(region.names), region.grid.sheet.delimiter
    if not delimiter or not width or max(used, default=0) < width:
        return []
    number = next(row.number for row in region.grid.rows(records) if row.filled[-1] >= width)
    return [
        f"row {number} has more cells than the header, so its values may be in the wrong columns; "
        f'put quotation marks around any value that holds "{delimiter}"'
    ]
