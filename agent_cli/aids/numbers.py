"""Finding the figures of an answer that have no source."""

import calendar
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal

from agent_cli.core.spoken import read_spoken
from agent_cli.core.values import plain

# Groups of three digits may be set apart by a comma, a point or a space.
_DIGITS = r"[0-9]{1,30}(?:[,. '][0-9]{3}(?![0-9])){0,10}(?:[.,][0-9]{1,30})?"
_ANY_NUMBER = re.compile(_DIGITS)
# Digits that are part of a name, as in A1002 or KB-7, are no figure.
_FIGURE = re.compile(rf"(?<![A-Za-z0-9_.])(?<![A-Za-z]-){_DIGITS}")
_MONTH = "|".join(rf"{month[:3]}(?:{month[3:]})?\b" for month in calendar.month_name[1:])
_NO_FIGURE = re.compile(
    rf"""^[ \t#*]{{0,12}}[0-9]{{1,2}}[.)]\s | \([0-9]\)
      | [0-9]{{1,4}}(?P<mark>[-/.])[0-9]{{1,2}}(?P=mark)[0-9]{{1,4}}
      | [0-9]{{1,4}}[年月] | (?<=月)[0-9]{{1,2}}日
      | \b[0-9]{{1,2}}(?::[0-9]{{2}}){{1,2}} | \b[0-9]{{1,2}}\ ?[AaPp]\.?[Mm]\b
      | \b(?:{_MONTH})\.?\ [0-9]{{1,4}}(?:[a-z]{{0,2}},?\ [0-9]{{4}})?
      | \b[0-9]{{1,2}}[a-z]{{0,2}}\ (?=(?:of\ )?(?:{_MONTH}))
      | (?<![0-9.,$€£¥])(?:1[89]|20)[0-9]{{2}}(?=[.,;)]?(?:\s*$|\s[-–]\s)|[.,;)]\s)""",
    re.MULTILINE | re.VERBOSE,
)
_DATE = re.compile(
    rf"""(?:{_MONTH})\.?\ (?P<after>[0-9]{{1,2}})(?:st|nd|rd|th)?\b
      | \b(?P<before>[0-9]{{1,2}})(?:st|nd|rd|th)?\ (?:of\ )?(?:{_MONTH})
      | (?:[0-9]{{4}}-[0-9]{{2}}-|[0-9]{{1,2}}月)(?P<last>[0-9]{{1,2}})日?""",
    re.VERBOSE,
)
_TIME = re.compile(r"(?<![0-9:+-])([01]?[0-9]|2[0-4])[:時]([0-5][0-9])(?![0-9])")
# Unix time from 2001 to 2039, in seconds, thousandths, millionths or billionths.
_UNIX_TIME = re.compile(r"(?<![\w.+-])(?:1[0-9]|2[01])[0-9]{8}(?:[0-9]{3}){0,3}(?![0-9])", re.ASCII)
_COMPACT_DATE = re.compile(
    r"""(?<![0-9])((?:19|20)[0-9]{2})(0[1-9]|1[0-2])([0-2][0-9]|3[01])
      (?:[T_-]?([01][0-9]|2[0-3])([0-5][0-9])(?:[0-5][0-9])?)?(?![0-9])""",
    re.VERBOSE,
)
_READ_CHARS = 4000
# A percentage, or thousands, myriads and millions: 0.08 as 8%, and 1,200,000 as 1.2 million.
_SCALES = (0, 2, -3, -4, -6, -8, -9)
_EXACT = Context(prec=200)


def unsourced_figures(answer: str, sources: Iterable[str]) -> list[str]:
    """A date is no figure, and one that is rounded, scaled or laid out anew has a source."""
    text = _NO_FIGURE.sub(" ", plain(answer))
    figures = {match[0]: text[match.end() : match.end() + 9] for match in _FIGURE.finditer(text)}
    written = {found for text in sources for found in _ANY_NUMBER.findall(plain(text))}
    known = {n for text in written if figures for n in _readings(text, or_parts=True)}
    return [
        figure
        for figure, after in figures.items()
        if not any(_has_source(number, known, after) for number in _readings(figure))
    ]


def unsourced_dates(answer: str, sources: Sequence[str], today: date) -> list[str]:
    """Those whose day of the month is in no source. That holds however a source lays it out."""
    dates = {found[0]: int(found[found.lastindex or 0]) for found in _DATE.finditer(plain(answer))}
    if not dates or (text := _calendar_text(sources)) is None:
        return []
    runs = re.findall("(?<![0-9])[0-9]{1,4}(?![0-9])", text)
    named = (day for each in sources for day in read_spoken(each[:_READ_CHARS], today).days)
    days = {today.day, *map(int, runs), *(each.day for day in named for each in day.readings)}
    return [written for written, day in dates.items() if day not in days]


def unsourced_times(answer: str, sources: Sequence[str], today: date) -> list[str]:
    """Times of day that no source has, on either clock."""
    times = {found[0]: (int(found[1]), int(found[2])) for found in _TIME.finditer(plain(answer))}
    if not times or (text := _calendar_text(sources)) is None:
        return []
    known = {(int(h), int(m)) for h, m in re.findall(r"(?=(?<!\d)(\d\d?)[:.時h](\d\d))", text)}
    known.update(*(read_spoken(each[:_READ_CHARS], today).times for each in sources))
    # A tool may give a time as 17, as 1745, or in two fields.
    bare = set(map(int, re.findall(r"(?<![\w:.-])\d{1,4}(?![\w:-])", text)))
    known |= {(n, 0) if n <= 24 else divmod(n, 100) for n in bare}
    return [
        written
        for written, (hour, minute) in times.items()
        for hours in [{hour % 12, hour % 12 + 12, hour}]
        if not any((each, minute) in known or {each, minute} <= bare for each in hours)
    ]


def _calendar_text(sources: Sequence[str]) -> str | None:
    """With dates such as 20260906 taken apart. None beside a Unix time, whose zone is unknown."""
    text = plain("\n".join(sources))
    return None if _UNIX_TIME.search(text) else _COMPACT_DATE.sub(r" \1-\2-\3 \4:\5 ", text)


def _readings(text: str, *, or_parts: bool = False) -> Iterator[Decimal]:
    parts = re.split(r"[,. ']", text)
    if all(len(part) == 3 for part in parts[1:]):
        yield Decimal("".join(parts))
    if parts[1:]:
        yield Decimal(f"{''.join(parts[:-1])}.{parts[-1]}")
    if or_parts:
        # "100,200" may be one number or two.
        yield from (Decimal(p) for p in re.split(r"[, ']", text) if p.count(".") < 2)


def _has_source(figure: Decimal, known: set[Decimal], after: str) -> bool:
    if figure in known:
        return True
    # 1,800 may stand for 1,840, but 20 may not stand for 17.
    digits = figure.normalize(_EXACT)
    last = digits if len(digits.as_tuple().digits) > 1 and figure == int(figure) else figure
    unit = Decimal(1).scaleb(int(last.as_tuple().exponent))
    is_scaled = re.match(r" ?(?:%|[千万億]|[kKM]\b|thousand|[mb]illion)", after)
    ways = (ROUND_HALF_UP, ROUND_DOWN) if unit < 1 else (ROUND_HALF_UP,)
    return any(
        number.scaleb(scale, _EXACT).quantize(unit, way, _EXACT) == figure
        for scale in (_SCALES if is_scaled else (0,))
        for number in known
        for way in ways
    )
