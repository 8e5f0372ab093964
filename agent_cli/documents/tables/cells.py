"""What one cell could be, before its column settles it."""

import datetime
import math
import re
import unicodedata
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from agent_cli.documents.content import Cell, Formatted, cell_text
from agent_cli.documents.tables.date_cells import Date, parse_date
from agent_cli.documents.tables.number_cells import Number, parse_number

BLANKS = frozenset(("", "-", "–", "—", "―", "－"))
_MISSING = {"n/a", "na", "null", "nan", "\\n"}
_ERROR = re.compile(r"#(?:N/A|[A-Z]+(?:/0)?[!?])|Err:\d{3}")
_TIME = re.compile(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d))?")
_SPELT_TIME = re.compile(r"(\d{1,4}) ?(?:時間|h) ?([0-5]?\d) ?(?:分|m|min)")
_HAS_DIGIT = re.compile(r"\d")
_LONGEST_VALUE = 48


class Absent(Enum):
    """It is empty among numbers or dates, and stays as typed among text: `Nan` is a name."""

    MISSING = 1
    ERROR = 2


class Time(NamedTuple):
    hours: float
    is_length: bool
    """False where it may be a time of day."""


Parsed = Number | Date | Time | Absent | str | None


@lru_cache(maxsize=4096, typed=True)
def parse_cell(cell: Cell) -> Parsed:
    if isinstance(cell, str):
        text = cell.strip()
        return _parse_text(text) if len(text) <= _LONGEST_VALUE else text
    if type(cell) is float and math.isfinite(cell):
        return _number(cell, "")
    if isinstance(cell, Formatted):
        # The unit may hold a multiplier, as 万円 does.
        one = _parse_text(f"{cell.before}1{cell.after}")
        if not isinstance(one, Number):
            one = Number(1, 1, f"{cell.before}{cell.after}".strip())
        return _number(float(Decimal(repr(cell.value)) * int(one.under("."))), one.unit)
    if isinstance(cell, datetime.timedelta):
        return Time(cell.total_seconds() / 3600, True)
    if isinstance(cell, datetime.date):
        return Date(*(text := cell_text(cell), text, text))
    if isinstance(cell, datetime.time):
        return Time(cell.hour + cell.minute / 60 + cell.second / 3600, False)
    if isinstance(cell, bool) or not math.isfinite(cell):
        return cell_text(cell)
    return _number(cell, "")


def _number(value: float, unit: str) -> Number:
    value = int(value) if value % 1 == 0 and abs(value) < 2**53 else float(value)
    return Number(value, value, unit)


def _parse_text(text: str) -> Parsed:
    if text in BLANKS:
        return None
    if _ERROR.fullmatch(text):
        return Absent.ERROR
    if not _HAS_DIGIT.search(text):
        return Absent.MISSING if text.lower() in _MISSING else text
    return parse_number(text) or parse_date(text) or _parse_time(text) or text


def _parse_time(text: str) -> Time | None:
    text = unicodedata.normalize("NFKC", text)
    if found := _SPELT_TIME.fullmatch(text):
        return Time(int(found[1]) + int(found[2]) / 60, True)
    if found := _TIME.fullmatch(text):
        hours = int(found[1]) + int(found[2]) / 60 + int(found[3] or 0) / 3600
        return Time(hours, False)
    return None
