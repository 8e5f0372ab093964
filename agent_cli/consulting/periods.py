"""The days, months and years that a question names."""

import datetime
import re
import unicodedata
from dataclasses import dataclass

from agent_cli.documents.tables.date_cells import MONTHS

_NAMES = "|".join(sorted(MONTHS.keys() - {"may"}, key=len, reverse=True))
# `may` is more often a verb.
_MONTH = rf"\b(?:{_NAMES}|(?<!^)(?-i:May)|(?<=\bin )may|(?<=\d )may|may(?= \d))\b"
_DAY = r"\b\d\d?(?=(?:st|nd|rd|th)?\b)"
_SPELLINGS = re.compile(
    rf"\b(?P<year>\d{{4}})[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?))?(?!\d)"
    rf"|(?<!\d)(?P<month_2>\d\d?)月(?:(?P<day_2>\d\d?)日)?"
    rf"|(?:(?P<day_3>{_DAY})\w* (?:of )?)?(?P<name>{_MONTH})(?: (?P<day_4>{_DAY})\w*)?"
    rf"|\bQ(?P<quarter>[1-4])\b"
    rf"|(?<![\d.,$£€¥-])(?P<year_2>(?:19|20)\d\d)(?![\d円]|[.,]\d)年?"
    r"|(?P<this_month>\bthis month\b|今月)|(?P<last_month>\blast month\b|先月)"
    r"|(?P<this_year>\bthis year\b|今年)|(?P<last_year>\blast year\b|去年|昨年)",
    re.IGNORECASE | re.ASCII,
)
_UNIT = re.compile(r"(?P<month>\bmonth(?:s|ly)?\b|(?<![年か])月(?!曜))|\byear(?:s|ly)?\b", re.I)


@dataclass(frozen=True)
class Periods:
    years: list[str]
    within: list[str]
    """Each `MM` or `MM-DD`."""
    words: str
    """The part of the question that names them."""
    rest: str
    unit: str
    """A word for a month or a year that names no particular one."""
    unit_length: int
    """How much of an ISO date that unit covers."""


def periods_in(text: str, today: datetime.date) -> Periods:
    text = unicodedata.normalize("NFKC", text)
    years: list[str] = []
    within: list[str] = []
    for found in _SPELLINGS.finditer(text):
        year = found["year"] or found["year_2"]
        month = found["month"] or found["month_2"] or MONTHS.get((found["name"] or "").lower())
        day = found["day"] or found["day_2"] or found["day_3"] or found["day_4"]
        if found["this_month"] or found["last_month"]:
            date = today if found["this_month"] else today.replace(day=1) - datetime.timedelta(1)
            year, month = date.year, date.month
        elif found["this_year"] or found["last_year"]:
            year = today.year - bool(found["last_year"])
        elif found["quarter"]:
            within += [f"{int(found['quarter']) * 3 - back:02}" for back in (2, 1, 0)]
        years += [str(year)] if year else []
        if month:
            within.append(f"{int(month):02}" + (f"-{int(day):02}" if day else ""))
    words = " ".join(found[0] for found in _SPELLINGS.finditer(text))
    rest = _SPELLINGS.sub(" ", text)
    unit = _UNIT.search(rest)
    grain = (unit[0], len("2025-01" if unit.lastgroup else "2025")) if unit else ("", 0)
    return Periods(list(dict.fromkeys(years)), list(dict.fromkeys(within)), words, rest, *grain)
