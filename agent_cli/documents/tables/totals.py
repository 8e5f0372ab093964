"""Telling the rows that sum up others from the records, so that nothing is counted twice."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from agent_cli.documents.tables.layout import Row, is_remark
from agent_cli.documents.tables.number_cells import Mark, Number

_WORDS = r"(?:grand ?|sub[- ]?)?totals?|totale|totaal|sum|summe|gesamt\w*|summa|average|mean"
_UNSPACED_WORDS = "総?合計|小計|総計|累計|平均|总计|합계"
_IS_TOTAL = re.compile(rf"\W*(?:{_WORDS}|{_UNSPACED_WORDS}|計)\W*")
_SAYS_TOTAL = re.compile(rf"\b(?:{_WORDS})\b|{_UNSPACED_WORDS}|計$")
_ROUNDING = 0.011


@dataclass
class Sorted:
    records: list[Row] = field(default_factory=list)
    others: list[Row] = field(default_factory=list)
    """Totals and remarks."""
    notes: list[str] = field(default_factory=list)


def sort_rows(rows: list[Row], mark: Mark) -> Sorted:
    """By three signs: a row's label, its arithmetic, and the cells that it leaves empty."""
    usage = Counter(at for row in rows for at in row.filled)
    usual = {at for at, count in usage.items() if count > len(rows) / 2}
    last = max((row.number for row in rows if len(row.filled) > 1), default=0)
    found, after_total = Sorted(), False
    whole: dict[int, float] = defaultdict(float)
    part: dict[int, float] = defaultdict(float)
    count = 0
    for row in rows:
        if is_remark(row, len(usual), at_end=row.number > last):
            found.others.append(row)
            continue
        numbers = _numbers(row, mark)
        sparse = not usual.issubset(row.filled)
        label = _label(row)
        # An invoice's tax line stands between its subtotal and its total.
        footer = after_total and sparse and row.number > last - 4 and len(row.filled) <= 2
        sums = _sums(numbers, whole, len(found.records)), _sums(numbers, part, count)
        if footer or (numbers and _is_total(row, label, max(sums), sparse, row.number == last)):
            if not footer and not sparse and not _SAYS_TOTAL.search(label):
                found.notes.append(
                    f"row {row.number} equals the sum of those above, so it is left out as a total"
                )
            found.others.append(row)
            part.clear()
            count, after_total = 0, True
            continue
        found.records.append(row)
        count, after_total = count + 1, False
        for at, value in numbers.items():
            whole[at] += value
            part[at] += value
    return found


def _is_total(row: Row, label: str, summed: int, sparse: bool, is_last: bool) -> bool:
    """`summed` is how many rows above add up to it."""
    if _IS_TOTAL.fullmatch(label):
        return bool(summed or sparse or is_last or row.after_gap)
    if _SAYS_TOTAL.search(label):
        return summed > 1 or (sparse and (is_last or bool(summed)))
    return (sparse and summed > 1 and (is_last or not label)) or (is_last and summed > 3)


def _sums(numbers: dict[int, float], running: dict[int, float], count: int) -> int:
    """`count` if the row's largest number is the sum of its column so far, and else 0."""
    if not numbers:
        return 0
    at = max(numbers, key=lambda column: abs(numbers[column]))
    return count if numbers[at] and abs(running[at] - numbers[at]) < _ROUNDING else 0


def _numbers(row: Row, mark: Mark) -> dict[int, float]:
    cells = ((at, cell) for at in row.filled if isinstance(cell := row.parsed[at], Number))
    return {at: cell.under(mark) or cell.with_point or cell.with_comma or 0 for at, cell in cells}


def _label(row: Row) -> str:
    text = " ".join(cell for cell in row.parsed if isinstance(cell, str)).lower()
    return (
        text
        if text.isascii()
        else re.sub(r"(?<=[合小総]) +", "", unicodedata.normalize("NFKC", text))
    )
