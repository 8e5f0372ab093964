"""A sheet as a typed table."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from agent_cli.documents.content import Sheet, cell_text, labelled
from agent_cli.documents.tables.columns import Column, Value, decimal_mark, typed_column
from agent_cli.documents.tables.layout import Region, regions
from agent_cli.documents.tables.number_cells import Mark
from agent_cli.documents.tables.totals import sort_rows

MAX_COLUMNS = 1000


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


@dataclass(frozen=True)
class Found:
    table: Table
    rows: list[tuple[Value, ...]]
    lines: list[str]
    """Each row as it was typed, to search."""
    asides: list[str]
    """Titles, totals and footnotes."""


def find_tables(sheet: Sheet) -> Iterator[Found]:
    for region in regions(sheet):
        yield _typed(sheet, region)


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


def _typed(sheet: Sheet, region: Region) -> Found:
    # In a file with commas between its fields, a point is the decimal mark.
    mark = decimal_mark([cell for row in region.rows for cell in row.parsed])
    mark = mark or ("." if sheet.delimiter == "," else None)
    likely: Mark = "," if sheet.delimiter == ";" else "."
    sorted_rows = sort_rows(region.rows, mark or likely)
    records, notes = sorted_rows.records, sorted_rows.notes
    used = {at for row in records for at in row.filled}
    kept = [at for at, name in enumerate(region.names) if name or at in used]
    if len(kept) > MAX_COLUMNS:
        notes.append(f"only the first {MAX_COLUMNS:,} columns are read")
        del kept[MAX_COLUMNS:]
    notes += _spill(sheet, region, used)
    names = distinct(region.names[at] or f"column_{n}" for n, at in enumerate(kept, 1))
    typed = [
        typed_column(
            name, [r.cells[at] for r in records], [r.parsed[at] for r in records], mark, likely
        )
        for name, at in zip(names, kept, strict=True)
    ]
    labels = [region.names[at] for at in kept]
    titles = [row.text for row in region.titles]
    return Found(
        Table(
            sheet.name,
            " ".join(titles)[:300],
            [c for c, _ in typed],
            len(records),
            notes,
            left_out=len(sorted_rows.others),
        ),
        list(zip(*(values for _, values in typed), strict=True)),
        [labelled(labels, [cell_text(row.cells[at]) for at in kept]) for row in records],
        [
            *titles,
            *(row.text for row in sorted_rows.others),
            *([] if records else [" ".join(labels)]),
        ],
    )


def _spill(sheet: Sheet, region: Region, used: set[int]) -> list[str]:
    """A delimiter inside a value that has no quotation marks shifts the rest of its row."""
    width = max((at + 1 for at, name in enumerate(region.names) if name), default=0)
    if not sheet.delimiter or not width or max(used, default=0) < width:
        return []
    number = next(row.number for row in region.rows if row.filled[-1] >= width)
    return [
        f"row {number} has more cells than the header, so its values may be in the wrong columns; "
        f'put quotation marks around any value that holds "{sheet.delimiter}"'
    ]
