"""Dates as people type them, made ISO."""

import datetime
import re
import unicodedata
from typing import NamedTuple

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_ERAS = {"令和": 2018, "R": 2018, "平成": 1988, "H": 1988, "昭和": 1925, "S": 1925}
_TIME = r"(?:[T ,]+(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([AaPp][Mm])?(?:Z|[+-]\d\d:?\d\d)?)?"
_WEEKDAY_AFTER = r" ?(?:\(\w+\)|\w曜日?)"
_WEEKDAY_BEFORE = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? "
_PARTS = re.compile(
    rf"(?:{_WEEKDAY_BEFORE})?(?P<era>令和|平成|昭和|[RHS](?=\d))?"
    r"(?P<a>\d{1,4}|元|[A-Za-z]{3,9})(?:st|nd|rd|th)?(?P<joint>[-/.年 ]) ?"
    r"(?P<b>\d\d?|[A-Za-z]{3,9})(?:st|nd|rd|th)?[-/.月, ] ?"
    rf"(?P<c>\d{{1,4}})日?(?:{_WEEKDAY_AFTER})?{_TIME}"
)


class Date(NamedTuple):
    """Its ISO form under each order. None where it cannot be read that way."""

    day_first: str | None
    month_first: str | None


def parse_date(text: str) -> Date | None:
    found = _PARTS.fullmatch(unicodedata.normalize("NFKC", text))
    if not found:
        return None
    a, b, c = found["a"].lower().replace("元", "1"), found["b"].lower(), found["c"]
    clock = _clock(*found.groups()[-4:])
    if found["era"] and a.isdigit():
        a = str(_ERAS[found["era"]] + int(a))
    if a.isdigit() and len(a) == 4:
        one = other = _iso(a, b, c, clock)
    elif not a.isdigit():
        one = other = _iso(c, a, b, clock)
    elif found["joint"] == "." and b.isdigit() and len(c) != 4 and not len(a) == len(b) == 2:
        return None  # A version, such as 1.2.10.
    elif not b.isdigit() or found["joint"] == ".":
        one = other = _iso(c, b, a, clock)
    elif found["joint"] in "-/":
        one, other = _iso(c, b, a, clock), _iso(c, a, b, clock)
    else:
        return None
    return Date(one, other) if one or other else None


def _iso(year: str, month: str, day: str, clock: str) -> str | None:
    if len(year) not in (2, 4):
        return None
    try:
        full_year = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 69 else 1900)
        return f"{datetime.date(full_year, MONTHS.get(month) or int(month), int(day))}{clock}"
    except ValueError:
        return None


def _clock(hour: str | None, minute: str | None, second: str | None, half: str | None) -> str:
    if hour is None:
        return ""
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    return f" {hours:02}:{minute}:{second or '00'}".removesuffix(" 00:00:00")
