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
_ERA_NAMES = {"令和R": 2018, "平成H": 1988, "昭和S": 1925, "大正T": 1911, "明治M": 1867}
ERAS = {
    spelling: year for name, year in _ERA_NAMES.items() for spelling in (name[:2], name[0], name[2])
}
"""By each spelling, the year before the era's first."""
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "JST": 540}
_TIME = (
    r"(?:[T ,]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?"
    r" ?(?P<half>[AaPp][Mm])? ?(?P<zone>Z|UTC|GMT|JST)?(?P<offset>[+-]\d\d(?::?\d\d)?)?)?"
)
_WEEKDAY_AFTER = r" ?(?:\(\w+\)|\w曜日?)"
_WEEKDAY_BEFORE = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? "
_PARTS = re.compile(
    rf"(?:{_WEEKDAY_BEFORE})?(?:(?P<era>{'|'.join(ERAS)})[ .]?(?=[\d元]))?"
    r"(?P<a>\d{1,4}|元|[A-Za-z]{3,9})(?:st|nd|rd|th)?(?P<joint>[-/.年 ]) ?"
    r"(?P<b>\d\d?|[A-Za-z]{3,9})(?:st|nd|rd|th)?[-/.月, ] ?"
    rf"(?P<c>\d{{1,4}})日?(?:{_WEEKDAY_AFTER})?{_TIME}"
)


class Date(NamedTuple):
    """Its ISO form under each order. None where it cannot be read that way."""

    day_first: str | None
    month_first: str | None
    year_first: str | None
    is_short: bool = False
    """Its year has two digits, which were taken for one from 1969 to 2068."""
    zone: int | None = None
    """Minutes ahead of UTC."""


def parse_date(text: str) -> Date | None:
    found = _PARTS.fullmatch(unicodedata.normalize("NFKC", text))
    if not found:
        return None
    a, b, c = found["a"].lower().replace("元", "1"), found["b"].lower(), found["c"]
    clock, joint = _clock(*found.group("hour", "minute", "second", "half")), found["joint"]
    if found["era"] and a.isdigit():
        a = str(ERAS[found["era"]] + int(a))
    year_first = _iso(a, b, c, clock) if b.isdigit() and len(c) < 3 else None
    if a.isdigit() and len(a) == 4:
        one = other = year_first = _iso(a, b, c, clock)
    elif not a.isdigit():
        one = other = year_first = _iso(c, a, b, clock)
    elif not b.isdigit():
        one = other = year_first = _iso(c, b, a, clock)
    elif joint == "." and len(c) != 4 and not len(a) == len(b) == 2:
        return None  # A version, such as 1.2.10.
    elif joint == ".":
        one = other = _iso(c, b, a, clock)
    elif joint in "-/":
        one, other = _iso(c, b, a, clock), _iso(c, a, b, clock)
    elif joint == "年":
        one = other = None
    else:
        return None
    is_short = len(c) != 4 and not (a.isdigit() and len(a) == 4)
    zone = _zone(found["zone"], found["offset"])
    return Date(one, other, year_first, is_short, zone) if one or other or year_first else None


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


def _zone(name: str | None, offset: str | None) -> int | None:
    if not offset:
        return _ZONES.get(name or "")
    minutes = int(offset[1:3]) * 60 + int(offset[3:].lstrip(":") or 0)
    return -minutes if offset[0] == "-" else minutes
