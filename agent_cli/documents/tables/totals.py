"""Telling the rows that sum up others from the records, so that nothing is counted twice.

A label alone seldom settles it, as a supplier may be named Total. Nor does arithmetic alone, as
an amount may happen to equal those above it.
"""

import re
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate
from statistics import median_high

from agent_cli.documents.tables.cells import Time
from agent_cli.documents.tables.date_cells import Date
from agent_cli.documents.tables.grid import Row
from agent_cli.documents.tables.number_cells import Mark, Number

_ONLY_TOTALS = (
    r"(?:grand|sub)[- ]?totals?|(?:zwischen|gesamt)summe|総?合計|[小中総累]?計|総[数額]|总计|합계"
)
_WORDS = r"totals?|totale|totaal|sum|summe|gesamt\w*|insgesamt|summa|итого|average|avg|mean|平均値?"
_ALWAYS = re.compile(rf"\W*(?:{_ONLY_TOTALS})\W*(?:\(.*\))?")
_EXACT = re.compile(rf"\W*(?:{_WORDS})\W*(?:\(.*\))?")
# 腕時計 is a watch, and 体温計 a thermometer.
_WITHIN = re.compile(
    rf"\b(?:{_WORDS}|sub-?totals?|overall)\b|^all\b|[合小総累]計|平均|^全[体国店社]"
    r"|(?<![時温度重圧量数設会統家])計$"
)
# Every ASCII label holds one of these, which are far quicker to look for.
_CLUE = re.compile("tota|sum|gesamt|av[eg]|mean|all")
_AVERAGE = re.compile("average|avg|mean|平均")
_FIGURES = {Number, Time}
_LONGEST_LABEL = 60
_LONGEST_GROUP = 300
_MOST_DOUBTS = 100


class _Label(IntEnum):
    NONE = 0
    WITHIN = 1
    """`North total`, or `Total Fitness`."""
    EXACT = 2
    """`Total`, which is a name too."""
    ALWAYS = 3


class Totals:
    """Give `is_total` each row in order, and then call `on_top`."""

    def __init__(self, sample: Sequence[Row], mark: Mark) -> None:
        self.notes: list[str] = []
        self._mark = mark
        self._sampled = {row.number: _labels_in(row) for row in sample}
        labels = Counter(at for each in self._sampled.values() for at in each)
        self._categories = {at for at, count in labels.items() if count > 0.6 * len(sample) > 1}
        """The columns in which most rows say "total", as in an extract of statistics."""
        if labels:
            sample = [row for row in sample if self._label_of(row) < _Label.EXACT] or sample
        described = Counter(
            at for row in sample for at, cell in row.parsed.items() if isinstance(cell, (str, Date))
        )
        self._describing = {at for at, count in described.items() if count > len(sample) / 2}
        self._width = median_high([len(row.filled) for row in sample] or [0])
        self._values: dict[int, array[float]] = defaultdict(lambda: array("d"))
        self._whole: dict[int, float] = defaultdict(float)
        self._at_last_total: dict[int, tuple[float, int]] = {}
        """By column, the sum and the count of the records before it."""
        self._doubts: list[tuple[Row, _Label, dict[int, int]]] = []
        """Records that may sum up those below, with where their numbers are in `_values`."""
        self._totals = self._records = 0
        self._after_total = False

    def is_total(self, row: Row, rows_left: int) -> bool:
        numbers = self._numbers(row)
        label = self._label_of(row)
        may_be = (
            label or self._is_bare(row) or not rows_left or (self._after_total and rows_left < 4)
        )
        self._after_total = bool(may_be and self._sums_up(row, numbers, label, rows_left))
        if self._after_total:
            self._at_last_total |= {at: (self._whole[at], len(self._values[at])) for at in numbers}
            self._totals += 1
            return True
        if (label or not self._records) and numbers and len(self._doubts) < _MOST_DOUBTS:
            self._doubts.append((row, label, {at: len(self._values[at]) for at in numbers}))
        self._records += 1
        for at, value in numbers.items():
            self._values[at].append(value)
            self._whole[at] += value
        return False

    def on_top(self) -> list[Row]:
        """Those taken for records that turn out to sum up the rows below them."""
        found = []
        for row, label, places in reversed(self._doubts):
            counts = []
            for at, place in places.items():
                value, below = self._values[at][place], self._values[at][place + 1 :]
                is_all = _is_close(sum(below), value, len(below), exactly=not label)
                in_group = label and not _has_date(row)
                counts.append(len(below) if is_all else _run(below, value) if in_group else 0)
            counts = _unless_by_chance(counts, self._numbers(row).values())
            if self._is_proved(row, label, counts, "below"):
                found.append(row)
                for at, place in places.items():
                    self._values[at][place] = 0
            elif label == _Label.EXACT and self._is_at_an_end(places) and not _has_date(row):
                self._note(row, "is not the sum of other rows, so it is counted as a record")
        return found

    def _sums_up(self, row: Row, numbers: dict[int, float], label: _Label, rows_left: int) -> bool:
        is_sparse = len(self._describing) > 1 and len(row.parsed) - len(numbers) <= 1
        if label == _Label.ALWAYS:
            return True
        if label == _Label.EXACT and not _has_date(row):
            stands_apart = row.after_gap or (is_sparse and (rows_left < 4 or self._totals))
            if stands_apart or not numbers:
                return True
        if not numbers:
            return False
        # An invoice's tax line stands between its subtotal and its total.
        is_short = len(row.parsed) <= 2 < self._width
        if self._after_total and is_short and rows_left < 4 and not self._is_bare(row):
            if not label:
                self._note(row, "stands among the totals, so it is left out")
            return True
        is_mean = bool(label and _AVERAGE.search(row.text.lower()))
        counts = [self._summed(row, at, value, label, is_mean) for at, value in numbers.items()]
        counts = _unless_by_chance(counts, numbers.values())
        if self._is_bare(row):
            return max(counts) > (0 if self._totals and not self._after_total else 1)
        if label and max(counts) == 1 and not _has_date(row):
            return bool(self._totals) or is_sparse or (label == _Label.EXACT and not rows_left)
        return self._is_proved(row, label, counts, "above")

    def _is_proved(self, row: Row, label: _Label, counts: list[int], where: str) -> bool:
        """`counts` has, for each of its numbers, how many rows add up to that."""
        summed = [count for count in counts if count > 1]
        if label and not self._is_described(row):
            return bool(summed)
        if len(summed) >= max(2, len(counts) / 2) and len(summed) + max(summed) > 4:
            self._note(row, f"equals the sums of the rows {where}, so it is left out as a total")
            return True
        # A group's total keeps the group's name before it, and a supplier has details after it.
        if summed and label and not _has_date(row) and max(_labels_in(row)) > min(self._describing):
            return True
        if summed and (label or max(summed) > 2):
            self._note(
                row,
                f"equals the sum of the rows {where}, and is counted; if it is a total, delete it",
            )
        return False

    def _summed(self, row: Row, at: int, value: float, label: _Label, is_mean: bool) -> int:
        """How many of the records above add up to the value, or 0."""
        whole = self._whole[at], len(self._values[at])
        before = self._at_last_total.get(at, (0, 0))
        for total, count in (whole, (whole[0] - before[0], whole[1] - before[1])):
            if is_mean and count and abs(total / count - value) <= min(0.5, abs(value) / 20):
                return int(count)
            if _is_close(total, value, count, exactly=not label):
                return int(count)
        if (label and not _has_date(row)) or self._is_bare(row):
            return _run(reversed(self._values[at][-_LONGEST_GROUP:]), value)
        return 0

    def _label_of(self, row: Row) -> _Label:
        labels = self._sampled[row.number] if row.number in self._sampled else _labels_in(row)
        if not labels:
            return _Label.NONE
        return max((labels[at] for at in labels if at not in self._categories), default=_Label.NONE)

    def _is_bare(self, row: Row) -> bool:
        """It has only figures, where a record has a name or a date."""
        return bool(self._describing) and _FIGURES.issuperset(map(type, row.parsed.values()))

    def _is_at_an_end(self, places: dict[int, int]) -> bool:
        return all(place in (0, len(self._values[at]) - 1) for at, place in places.items())

    def _is_described(self, row: Row) -> bool:
        """As fully as a record is, where a record has more than a name."""
        return len(self._describing) > 1 and self._describing <= row.parsed.keys()

    def _numbers(self, row: Row) -> dict[int, float]:
        return {
            at: cell.under(self._mark) if isinstance(cell, Number) else cell.hours
            for at, cell in row.parsed.items()
            if isinstance(cell, (Number, Time))
        }

    def _note(self, row: Row, finding: str) -> None:
        if len(self.notes) < 3:
            self.notes.append(f'row {row.number} ("{row.text[:40]}") {finding}')


def _has_date(row: Row) -> bool:
    return any(isinstance(cell, Date) for cell in row.parsed.values())


def _is_close(total: float, value: float, count: float, *, exactly: bool) -> bool:
    """A total may have been taken before its rows were rounded."""
    slack = 0 if exactly else min(count / 2, abs(value) / 200)
    return bool(value) and abs(total - value) < max(0.011, slack)


def _run(values: Iterable[float], value: float) -> int:
    """How many of the first values add up to it, or 0."""
    sums = zip(range(1, _LONGEST_GROUP), accumulate(values), strict=False)
    return next((count for count, total in sums if _is_close(total, value, 0, exactly=True)), 0)


def _labels_in(row: Row) -> dict[int, _Label]:
    return {
        at: label
        for at, cell in row.parsed.items()
        if isinstance(cell, str) and len(cell) <= _LONGEST_LABEL and (label := _label(cell))
    }


def _unless_by_chance(counts: list[int], values: Iterable[float]) -> list[int]:
    """One small number among several, such as the id 3 after 1 and 2, proves nothing."""
    _, of_largest = max(zip(map(abs, values), counts, strict=True))
    is_most = 2 * sum(map(bool, counts)) > len(counts)
    return counts if of_largest or is_most or sum(map(bool, counts)) > 1 else [0]


@lru_cache(maxsize=4096)
def _label(text: str) -> _Label:
    if not text.isascii():
        text = re.sub(r"(?<=[合小総平]) +", "", unicodedata.normalize("NFKC", text))
    text = text.lower()
    if text.isascii() and not _CLUE.search(text):
        return _Label.NONE
    if _ALWAYS.fullmatch(text):
        return _Label.ALWAYS
    if _EXACT.fullmatch(text):
        return _Label.EXACT
    return _Label.WITHIN if _WITHIN.search(text) else _Label.NONE
