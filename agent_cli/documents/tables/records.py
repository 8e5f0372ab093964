"""Sorting the rows under a header into records, totals, section titles and remarks."""

import re
from array import array
from collections import Counter
from dataclasses import dataclass, field

from agent_cli.documents.tables.grid import SAMPLE_ROWS, Row
from agent_cli.documents.tables.layout import Region
from agent_cli.documents.tables.number_cells import Mark
from agent_cli.documents.tables.totals import Totals

_FOOTNOTE = re.compile(r"^[※*†(（]|^注\d?[)）. ]|^\w[\w ]{0,20}(?:: |：)|^.{30,}[a-z]{4}\.$|。$")
_LONGEST_NAME = 60


@dataclass
class Sorted:
    records: "array[int]" = field(default_factory=lambda: array("I"))
    others: list[int] = field(default_factory=list)
    """Totals and remarks."""
    sections: dict[int, str] = field(default_factory=dict)
    """Each title, by its row."""
    used: set[int] = field(default_factory=set)
    """The columns that some record fills."""
    notes: list[str] = field(default_factory=list)


def sort_rows(region: Region, mark: Mark) -> Sorted:
    grid, numbers, found = region.grid, region.numbers, Sorted()
    sample = list(grid.rows(numbers[:SAMPLE_ROWS]))
    wide = [row for row in sample if len(row.filled) > 1]
    usage = Counter(at for row in wide for at in row.filled)
    has_columns = len(wide) >= len(sample) / 3 and len(usage) > 1
    backwards = (
        at for at in reversed(range(len(numbers))) if len(grid.row(numbers[at]).filled) > 1
    )
    last = next(backwards, -1) if has_columns else len(numbers) - 1
    totals = Totals(wide or sample, mark)
    by_habit = has_columns and _opens_with_sections(sample)
    for at, row in enumerate(grid.rows(numbers)):
        is_lone = has_columns and row.is_lone_text
        is_set_off = is_lone and (row.after_gap or row.filled[0] in grid.spans.get(row.number, ()))
        if is_lone and (
            not any(map(str.isalnum, row.text)) or (at > last and (is_set_off or _is_footnote(row)))
        ):
            found.others.append(row.number)
        elif (
            is_lone and at < last and (is_set_off or (by_habit and row.filled == sample[0].filled))
        ):
            found.sections[row.number] = row.text
        elif totals.is_total(row, abs(last - at)):
            found.others.append(row.number)
        else:
            found.records.append(row.number)
            found.used.update(row.filled)
    for row in totals.on_top():
        found.records.remove(row.number)
        found.others.append(row.number)
    found.notes = totals.notes
    if by_habit and sample[0].number not in grid.spans:
        found.notes.append(
            f'rows that hold only a title, such as "{sample[0].text[:40]}", name sections'
        )
    return found


def _opens_with_sections(rows: list[Row]) -> bool:
    """The first row is a lone title, there are more like it, and each has records under it."""
    lone = [at for at, row in enumerate(rows[:-1]) if row.is_lone_text]
    titles = [at for at in lone if len(rows[at + 1].filled) > 1]
    return len(titles) > 1 and titles[0] == 0 and len(rows) >= 2.5 * len(titles)


def _is_footnote(row: Row) -> bool:
    return len(row.text) > _LONGEST_NAME or bool(_FOOTNOTE.search(row.text))
