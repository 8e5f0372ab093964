"""Periods as people spell them, in English and Japanese, turned into dates."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date, timedelta

from agent_cli.documents.tables.date_cells import MONTHS

_DAY = timedelta(1)
_MONTHS_IN = {"month": 1, "quarter": 3, "half": 6, "year": 12}
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# A unit, and how many of them from now.
_RELATIVE = {
    **{"day before yesterday": ("day", -2), "yesterday": ("day", -1), "today": ("day", 0)},
    **{"一昨日": ("day", -2), "おととい": ("day", -2), "昨日": ("day", -1), "きのう": ("day", -1)},
    **{"今日": ("day", 0), "本日": ("day", 0), "明日": ("day", 1), "tomorrow": ("day", 1)},
    **{"一昨年": ("year", -2), "去年": ("year", -1), "昨年": ("year", -1), "前年": ("year", -1)},
    **{"今年": ("year", 0), "来年": ("year", 1), "year to date": ("year", 0), "ytd": ("year", 0)},
    **{
        f"{word}{letter}": (unit, step)
        for word, step in {"先々": -2, "先": -1, "前": -1, "今": 0, "来": 1}.items()
        for letter, unit in {"週": "week", "月": "month"}.items()
    },
    **{
        f"{word} {unit}": (unit, step)
        for word, step in {"last": -1, "previous": -1, "this": 0, "next": 1}.items()
        for unit in ("week", "month", "quarter", "year")
    },
}
_UNITS = {"日": "day", "週": "week", "月": "month", "年": "year"}
_YEAR = r"(?:19|20)\d\d"
_NTH = r"\d\d?(?:st|nd|rd|th)?"
_SPELLING = re.compile(
    rf"""(?:\b(?P<before>in|on|during|for|of|from|between|since|after|before|until|over)\ )?
    (?:\bthe\ )?(?<![a-z0-9.$£€¥#-])(?P<words>
        (?P<iso>{_YEAR}[-/]\d\d?(?:[-/]\d\d?)?)
      | (?:(?:last|past)\ |過去|直近)(?P<count>\d{{1,3}})\ ?[かヶカケ]?
        (?P<unit>day|week|month|year|[日週月年])[s間]?
      | (?:last\ )?(?P<weekday>{"|".join(_WEEKDAYS)})(?<!s)
      | (?:(?:(?P<year>{_YEAR})年|(?P<near>今年|去年|昨年))の?)?
        (?: (?P<month>\d\d?)月(?:(?P<day>\d\d?)日)?
          | (?:q|第)(?P<quarter>[1-4])(?:四半期|(?<=q\d))
          | (?P<half>[上下])半期
          | (?P<ordinal>{"|".join(_ORDINALS)}|[1-4](?:st|nd|rd|th))
            \ (?P<part>quarter|half(?=\ of\ (?:the\ year|\d|this|last)))(?:\ of\ the\ year)?
          | (?:(?P<day_2>{_NTH})\ (?:of\ )?)?(?P<name>{"|".join(sorted(MONTHS, reverse=True))})
            (?:\ (?P<day_3>{_NTH})(?!\d))?
        )(?:,?\ (?:of\ )?(?:(?P<year_2>{_YEAR})|(?P<near_2>(?:this|last)\ year)))?
      | (?P<relative>{"|".join(map(re.escape, _RELATIVE))})
      | (?P<year_3>{_YEAR})(?![円個件度]|[.,]\d|年度)年?
    )(?<!\ )(?:(?<![a-z0-9])|(?![a-z0-9]))(?:'s)?
    (?P<after>以降|から|以前|まで|より前|より後)?の?""",
    re.VERBOSE,
)
_LINK = re.compile(r"\s*(?:to|through|until|[-–~〜])?\s*")


@dataclass(frozen=True)
class Period:
    words: str
    span: tuple[int, int]
    """Where the question names it, with its preposition."""
    first: date
    last: date
    lead: str = ""
    """The preposition or particle."""
    floats: bool = False
    """No year was named."""

    @property
    def bounds(self) -> tuple[date | None, date | None]:
        """The first and last day that count. None is no limit."""
        if self.lead in ("since", "以降", "から"):
            return self.first, None
        if self.lead in ("after", "より後"):
            return self.last + _DAY, None
        if self.lead in ("before", "より前"):
            return None, self.first - _DAY
        if self.lead in ("until", "まで", "以前"):
            return None, self.last
        return self.first, self.last

    def among(self, days: Collection[str], today: date) -> "Period":
        """Where no year was named, in the latest one that has begun and has any of `days`."""
        years = sorted({int(day[:4]) for day in days}, reverse=True) if self.floats else []
        found = [
            moved
            for moved in (self._in_year(year) for year in years if year > 0)
            if any(str(moved.first) <= day[:10] <= str(moved.last) for day in days)
        ]
        begun = (period for period in found if period.first <= today)
        return next(begun, found[-1] if found else self._in_year(years[0]) if years else self)

    def _in_year(self, year: int) -> "Period":
        if self.first == self.last:
            day = _month(year, self.first.month) + (self.first.day - 1) * _DAY
            return replace(self, first=day, last=day)
        last = _month(year, self.last.month + 1) - _DAY
        return replace(self, first=_month(year, self.first.month), last=last)


def periods_in(text: str, today: date) -> list[Period]:
    """Find the periods in a question that is already in lower case and NFKC."""
    periods = []
    for found in _SPELLING.finditer(text):
        # `may` is more often a verb.
        is_verb = found["words"] == "may" and not found["before"]
        if is_verb and re.match(
            r" (?:i|we|you|he|she|they|it|be|have|not|the|a)\b", text[found.end() :]
        ):
            continue
        try:
            first, last = _dates(found, today)
        except (ValueError, OverflowError):
            continue
        has_year = any(found[name] for name in ("year", "year_2", "near", "near_2"))
        recurs = any(found[name] for name in ("month", "quarter", "half", "ordinal", "name"))
        lead = found["after"] or found["before"] or ""
        periods.append(
            Period(found["words"], found.span(), first, last, lead, recurs and not has_year)
        )
    # In "March and April 2025" the year is of both.
    dated = {period.first.year for period in periods if not period.floats}
    if len(dated) == 1:
        year = dated.pop()
        periods = [replace(p._in_year(year), floats=False) if p.floats else p for p in periods]
    return periods


def is_range(text: str, start: Period, end: Period) -> bool:
    """Whether two periods are the ends of one, as in "March to May"."""
    between = text[start.span[1] : end.span[0]]
    if start.lead == "between":
        return between.strip() == "and"
    return bool(_LINK.fullmatch(between) and (between.strip() or end.lead in ("until", "まで")))


def _dates(found: re.Match[str], today: date) -> tuple[date, date]:
    if found["relative"]:
        return _from_now(*_RELATIVE[found["relative"]], today)
    if found["weekday"]:
        day = today - ((today.weekday() - _WEEKDAYS.index(found["weekday"])) % 7 or 7) * _DAY
        return day, day
    if found["count"]:
        unit, count = _UNITS.get(found["unit"], found["unit"]), int(found["count"])
        if unit in ("day", "week"):
            return today - (count * (7 if unit == "week" else 1) - 1) * _DAY, today
        return _month(today.year, today.month - count * _MONTHS_IN[unit]) + today.day * _DAY, today
    near = _RELATIVE.get(found["near"] or found["near_2"], ("", 0))[1]
    year = int(found["year"] or found["year_2"] or found["year_3"] or today.year + near)
    month = int(found["month"] or MONTHS.get(found["name"], 0))
    day_of_month = int((found["day"] or found["day_2"] or found["day_3"] or "0").rstrip("stndrh"))
    if found["iso"]:
        year, month, day_of_month = [*map(int, re.split("[-/]", found["iso"])), 0][:3]
    if day_of_month:
        return date(year, month, day_of_month), date(year, month, day_of_month)
    if month:
        return date(year, month, 1), _month(year, month + 1) - _DAY
    size = _MONTHS_IN[
        "year" if found["year_3"] else "half" if found["half"] else found["part"] or "quarter"
    ]
    spelled = found["quarter"] or found["ordinal"] or ("2" if found["half"] == "下" else "1")
    nth = _ORDINALS.get(spelled) or int(spelled[0])
    return _month(year, nth * size - size + 1), _month(year, nth * size + 1) - _DAY


def _from_now(unit: str, step: int, today: date) -> tuple[date, date]:
    if unit == "day":
        return today + step * _DAY, today + step * _DAY
    if unit == "week":
        monday = today + (7 * step - today.weekday()) * _DAY
        return monday, monday + 6 * _DAY
    size = _MONTHS_IN[unit]
    first = ((today.month - 1) // size + step) * size + 1
    return _month(today.year, first), _month(today.year, first + size) - _DAY


def _month(year: int, month: int) -> date:
    """Its first day. A month outside 1 to 12 is in another year."""
    return date(year + (month - 1) // 12, (month - 1) % 12 + 1, 1)
