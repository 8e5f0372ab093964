"""Numbers, lengths of time and days, as people write them in English and Japanese."""

import calendar
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta

from agent_cli.core.values import plain

DAY = 86_400
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY}
_UNITS = {
    "second": "seconds?|secs?|秒間?",
    "minute": "minutes?|mins?|分間?",
    "hour": "hours?|hrs?|h|時間",
    "day": "days?|nights?|日間?|泊",
    "week": "weeks?|週間",
}
_UNIT = f"(?:{'|'.join(_UNITS.values())})(?![a-z])"
_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMERALS = {
    **{word: value for value, word in enumerate(_ONES.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
    **{sign: value for value, sign in enumerate("〇一二三四五六七八九")},
    **{"十": 10, "百": 100, "hundred": 100, "千": 1000, "dozen": 12},
}
_FACTORS = {"十", "百", "千", "hundred", "dozen"}
_SCALES = {"thousand": 1e3, "k": 1e3, "万": 1e4, "million": 1e6, "億": 1e8, "billion": 1e9}
_WORD = "|".join(word for word in (*_NUMERALS, *_SCALES) if word[1:])
_DECIMAL = r"\d{1,30}(?:\.\d{1,30})?"
_SPELLED = re.compile(
    rf"\b(?:{_DECIMAL} )?(?:{_WORD})(?:(?:[ -]|(?<=hundred) and )(?:{_WORD})){{0,12}}\b"
    rf"|\b{_DECIMAL}k\b|(?:{_DECIMAL}[百千万億]{{1,2}}){{1,6}}\d{{0,4}}"
    # A lone numeral is as often a part of a word or a name, unless a counter follows.
    r"|[〇一二三四五六七八九十百千万]{2,12}"
    r"|[一二三四五六七八九十百千](?=[つ個人名件円分時日週枚本席台泊冊回秒月])",
    re.ASCII,
)
_FRACTIONS: list[tuple[str, str]] = [
    (r"(?:a )?fortnight", "2 weeks"),
    (r"a couple(?: of)?(?= \w+s\b)", "2"),
    (rf"(\d+) and a half (?={_UNIT})", r"\1.5 "),
    (rf"(?:a )?half(?: an?)?[ -](?={_UNIT})|半(?=時間|日)", "0.5 "),
    (rf"3 quarters of an? (?={_UNIT})", "0.75 "),
    (rf"(?:a )?quarter(?: of an?)? (?={_UNIT})", "0.25 "),
    (rf"\ban? (?={_UNIT})", "1 "),
    (rf"(\d+) ?({_UNIT})(?: and a half|半)", r"\1.5 \2"),
    (r"(\d+) and a half", r"\1.5"),
]
_DIGITS = r"\d{1,30}(?:,\d{3}(?!\d)){0,10}(?:[.,]\d{1,30})?"
# Digits that are part of a name, as in A1002 or KB-7, are no amount.
_NUMBER = re.compile(rf"(?<![a-z\d_])(?<![a-z]-)(?<!\d\.)({_DIGITS}) ?(%|percent|per cent)?")
_SPAN = rf"(?<![a-z\d_.]){_DECIMAL}[ -]?{_UNIT}"
_SPANS = re.compile(rf"{_SPAN}(?:(?: and | )?{_DECIMAL} ?{_UNIT}){{0,3}}")
_CLOCK = re.compile(
    r"(?<![a-z\d])(?P<before>午前|午後)?(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)(?::\d\d)?)? ?"
    r"(?:(?P<after>[ap])\.?m\b|時(?!間)(?:(?P<half>半)|(?P<fun>\d\d?)分)?|o'clock|(?<=:\d\d))"
    r"|(?P<noon>\bnoon\b|\bmidday\b|正午)"
)
# What is left where a value has been taken from the start of a text.
_ONLY_AN_ENDING = re.compile(r"[$£€¥]? +(?:[a-z]{3,12}|[^\x00-\x7f]{1,4})?[.!。]?")

_NEAR_DAYS = {
    "day after tomorrow|明後日|あさって": 2,
    "day before yesterday|一昨日|おととい": -2,
    "tomorrow|明日|あした": 1,
    "yesterday|昨日|きのう": -1,
    "today|tonight|今日|本日|今夜": 0,
}
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTH = (
    r"(?P<name>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKS = {"next week": 1, "来週": 1, "再来週": 2, "last week": -1, "先週": -1, "今週": 0}
_WEEK = "|".join(sorted(_WEEKS, key=len, reverse=True))
_NTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? (?P<year>\d{4})\b)?"
_OFFSET = re.compile(r"(\d{1,3}) (day|week)s? (from|after|before) (?:the )?\Z")
_UNREAD_PERIOD = re.compile(r"week|month|after next|day (?:before|after)|週|[来先今]月|翌|前日")


@dataclass(frozen=True)
class Quantity:
    readings: tuple[float, ...]
    """Such as 5 and 0.05, for 5%."""
    seconds: float | None = None
    """Set on a length of time."""


@dataclass(frozen=True)
class Day:
    readings: tuple[date, ...]
    """The likeliest first."""
    is_sure: bool
    is_counted: bool
    """It is given by its distance from today."""


@dataclass(frozen=True)
class Spoken:
    quantities: list[Quantity]
    days: list[Day]
    times: set[tuple[int, int]]
    """Hours and minutes of the day."""
    is_one_value: bool
    """It holds one amount or day, and then at most a unit or a polite ending."""


def read_spoken(text: str, today: date) -> Spoken:
    text = _SPELLED.sub(lambda found: _in_digits(found[0]), plain(text).lower())
    for pattern, digits in _FRACTIONS:
        text = re.sub(pattern, digits, text)
    days, text = _take_days(text, today)
    times = {time for found in _CLOCK.finditer(text) for time in _times(found)}
    text = _CLOCK.sub(" ", text)
    spans = [_span(found[0]) for found in _SPANS.finditer(text)]
    text = _SPANS.sub(" ", text)
    if _UNREAD_PERIOD.search(text):
        days = [replace(day, is_sure=False) for day in days]
    quantities = [*spans, *map(_quantity, _NUMBER.finditer(text))]
    is_alone = bool(_ONLY_AN_ENDING.fullmatch(_NUMBER.sub(" ", text)))
    return Spoken(quantities, days, times, is_alone and len(quantities) + len(days) == 1)


def numbers_written(text: str) -> set[float]:
    """Each reading of each number in digits, those in dates and times included."""
    return {n for found in _NUMBER.finditer(plain(text).lower()) for n in _quantity(found).readings}


def _in_digits(words: str) -> str:
    total = group = last = 0.0
    for part in re.findall(rf"{_DECIMAL}|[a-z]+|\w", words.replace(" and ", " ")):
        if part in _SCALES:
            total, group, last = total + (group + last or 1) * _SCALES[part], 0, 0
        elif part in _FACTORS:
            group, last = group + (last or 1) * _NUMERALS[part], 0
        else:
            last = last * (1 if part.isascii() else 10) + _NUMERALS.get(part, 0)
            last += float(part) if part[0].isdecimal() else 0
    return f"{total + group + last:.15g}"


def _quantity(found: re.Match[str]) -> Quantity:
    parts = re.split("[.,]", found[1])
    readings = []
    if all(len(part) == 3 for part in parts[1:]):
        readings.append(float("".join(parts)))
    if parts[1:] and not (readings and "." not in found[1]):
        readings.insert(0, float(f"{''.join(parts[:-1])}.{parts[-1]}"))
    if "." not in found[1] and parts[1:] and len(parts[-1]) != 3:
        readings += map(float, parts)
    return Quantity((*readings, *(number / 100 for number in readings if found[2])))


def _span(text: str) -> Quantity:
    parts = [(float(n), unit) for n, unit in re.findall(rf"({_DECIMAL})[ -]?({_UNIT})", text)]
    sizes = (
        number * SECONDS[name]
        for number, unit in parts
        for name, spellings in _UNITS.items()
        if re.fullmatch(spellings, unit)
    )
    return Quantity(tuple(number for number, _ in parts), sum(sizes))


def _times(found: re.Match[str]) -> list[tuple[int, int]]:
    if found["noon"]:
        return [(12, 0)]
    hour, minute = int(found["hour"]), int(found["minute"] or found["fun"] or 0)
    minute = 30 if found["half"] else minute
    if half := found["after"] or found["before"]:
        return [(hour % 12 + 12 * (half in ("p", "午後")), minute)]
    return [(hour, minute), *([(hour + 12, minute)] if hour < 12 else [])]


def _take_days(text: str, today: date) -> tuple[list[Day], str]:
    """The days that the text names, and the text without them."""
    days = []
    for pattern, read in _day_spellings():
        for found in reversed(list(re.finditer(pattern, text, re.ASCII))):
            start, readings = found.start(), []
            with suppress(ValueError, OverflowError):
                readings = read(found, today)
                if offset := _OFFSET.search(text, max(0, start - 30), start):
                    length = int(offset[1]) * (7 if offset[2] == "week" else 1)
                    shift = timedelta(-length if offset[3] == "before" else length)
                    start, readings = offset.start(), [day + shift for day in readings]
            if readings := list(dict.fromkeys(readings)):
                days.append(
                    Day(tuple(readings), not readings[1:], is_counted=read in (_counted, _near))
                )
                text = f"{text[:start]} {text[found.end() :]}"
    return days, text


def _day_spellings() -> Iterator[tuple[str, Callable[[re.Match[str], date], list[date]]]]:
    yield r"(?<![\w-])(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)t?", _dated
    yield r"(?:(?P<year>\d{4})年)?(?<!\d)(?P<month>\d\d?)月(?P<day>\d\d?)日", _dated
    yield rf"\b{_NTH} (?:of )?{_MONTH}{_YEAR}", _dated
    yield rf"\b{_MONTH} (?:the )?{_NTH}{_YEAR}", _dated
    yield r"(?<![\w/.-])(\d\d?)/(\d\d?)(?:/(\d{4}))?(?![\d/])", _either_order
    yield rf"(?P<week>{_WEEK})?の?(?P<day>[月火水木金土日])曜日?", _weekday
    near = rf"(?:(?P<near>next|last|this) (?!week)|(?P<week>{_WEEK}) (?:on )?)?"
    yield rf"\b{near}(?P<day>{'|'.join(_WEEKDAYS)})\b(?: (?P<after>{_WEEK}))?", _weekday
    yield "|".join(_NEAR_DAYS), _near
    yield r"\bin (?P<count>\d{1,3}) (?P<unit>day|week)s?\b(?:'? time)?", _counted
    yield (
        r"(?<![\d.])(?P<count>\d{1,3}) ?(?P<unit>days?|weeks?|日|週間) ?"
        r"(?P<way>from now|ago|後|前)",
        _counted,
    )
    yield (
        r"\bthe (?P<day>\d\d?)(?:st|nd|rd|th)\b|(?<!\d)(?P<nichi>\d\d?)日(?=に|まで|で)",
        _of_month,
    )


def _dated(found: re.Match[str], today: date) -> list[date]:
    fields = found.groupdict()
    month = int(fields.get("month") or _MONTHS.index(fields["name"]) // 4 + 1)
    return [_in_year(fields["year"], month, int(fields["day"]), today)]


def _either_order(found: re.Match[str], today: date) -> list[date]:
    first, second = int(found[1]), int(found[2])
    pairs = [(first, second), (second, first)]
    return [_in_year(found[3], month, day, today) for month, day in pairs if month <= 12]


def _in_year(year: str | None, month: int, day: int, today: date) -> date:
    """With no year, the day lies in the last three months or the next nine."""
    if year:
        return date(int(year), month, day)
    start = today - timedelta(90)
    return date(start.year + ((month, day) < (start.month, start.day)), month, day)


def _weekday(found: re.Match[str], today: date) -> list[date]:
    fields, name = found.groupdict(), found["day"]
    weekday = _WEEKDAYS.index(name) if name in _WEEKDAYS else "月火水木金土日".index(name)
    this_week = today + timedelta(weekday - today.weekday())
    if week := fields["week"] or fields.get("after"):
        return [this_week + timedelta(weeks=_WEEKS[week])]
    if fields.get("near") == "last":
        return [this_week - timedelta(weeks=this_week >= today)]
    coming = this_week + timedelta(weeks=this_week <= today)
    if fields.get("near") == "next":
        # People differ on whether it is the one in this week.
        return [coming, this_week + timedelta(weeks=1)]
    return [coming, today] if this_week == today else [coming]


def _near(found: re.Match[str], today: date) -> list[date]:
    return [today + timedelta(n) for words, n in _NEAR_DAYS.items() if found[0] in words.split("|")]


def _counted(found: re.Match[str], today: date) -> list[date]:
    length = int(found["count"]) * (1 if found["unit"][0] in "d日" else 7)
    return [today + timedelta(-length if found.groupdict().get("way") in ("ago", "前") else length)]


def _of_month(found: re.Match[str], today: date) -> list[date]:
    day = int(found["day"] or found["nichi"])
    if day >= today.day:
        return [today.replace(day=day)]
    length = calendar.monthrange(today.year, today.month)[1]
    return [(today.replace(day=length) + timedelta(1)).replace(day=day), today.replace(day=day)]
