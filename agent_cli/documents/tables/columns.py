"""Giving each column one type. A cell that is ambiguous alone is read as its neighbours are."""

import datetime
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from agent_cli.documents.content import Cell, cell_text
from agent_cli.documents.tables.cells import BLANKS, Absent, Time, parse_cell
from agent_cli.documents.tables.date_cells import ERAS, Date
from agent_cli.documents.tables.number_cells import CURRENCY, Mark, Number, parse_number
from agent_cli.documents.tables.survey import Survey

Value = str | int | float | None
_TYPED_SHARE = 0.7
_DECIMAL_POINT_UNITS = {"$", "£", "¥"}
_ONE_LETTER_UNITS = "ghlmstLVW"
_ORDINALS = {"st", "nd", "rd", "th"}
_YEARS_AHEAD = 10
# Where the cells alone fit two readings, the heading may say which is meant.
_DATES = re.compile(r"\bdat(e|um)\b|日付?$", re.IGNORECASE)
_BIRTHS = re.compile(r"birth|\bborn|\bdob\b|geb(urt|oren)|生年|誕生", re.IGNORECASE)
_VERSIONS = re.compile(r"\b(ver(sion)?|release|clause|section)\b|バージョン|版$", re.IGNORECASE)
_LENGTHS = re.compile(
    r"hours|\bhrs|duration|worked|spent|overtime|時間|工数|残業|実働|勤務", re.IGNORECASE
)
_CLOCKS = re.compile(
    r"\b(start|begin|finish|open|clos|arriv|depart)|\b(ends?|in|out|from|to|at)$"
    r"|時刻|開始|終了|[出退][勤社]|[始終]業|[開閉]店|出発|到着|集合|予約",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["number", "date", "text"] = "text"
    unit: str = ""
    note: str = ""
    """What was assumed or left out."""


@dataclass(frozen=True)
class Habits:
    """What the rest of the table shows of how it was typed."""

    mark: Mark | None
    """The decimal mark, where that is known."""
    likely_mark: Mark
    year_first: bool


Typed = tuple[Column, Callable[[Cell], Value]]
"""With what gives each cell's value."""


def typed_column(name: str, survey: Survey, habits: Habits) -> Typed:
    counts = survey.counts
    enough = max(1, _TYPED_SHARE * sum(counts[kind] for kind in (Number, Date, Time, str)))
    found: Typed | str = ""
    if counts[Time] and counts[Time] + counts[Number] >= enough:
        found = _times(name, survey)
    elif counts[Number] >= enough:
        found = "" if "code" in survey.examples else _numbers(name, survey, habits)
    elif counts[Date] >= enough:
        found = _dates(name, survey, habits)
    elif counts[Number] >= max(1, counts[str]) and (
        any(survey.units) or "fraction" in survey.examples or "code" not in survey.examples
    ):
        found = "mixes numbers with text, so it is kept as text"
    if not isinstance(found, str):
        return found
    if error := survey.examples.get(Absent.ERROR):
        found = ", and ".join(filter(None, [found, f'has the error "{error}"']))
    return Column(name, note=found), _as_text


def _as_text(cell: Cell) -> Value:
    text = cell_text(cell)
    return None if text in BLANKS else text


def _numbers(name: str, survey: Survey, habits: Habits) -> Typed | str:
    units, notes = sorted(filter(None, survey.units)), []
    unit = "".join(units)
    if _ORDINALS.intersection(units):
        return ""
    if len(units) == 2 and units[1] == f"{units[0]}s":
        unit = units[1]
    elif len(units) > 1:
        return f"mixes {units[0]} and {units[1]}, so it is kept as text and cannot be added up"
    is_letter = len(unit) == 1 and unit.isascii() and unit.isalpha()
    if is_letter and ("" in survey.units or unit not in _ONE_LETTER_UNITS):
        return f"has {survey.units[unit]}, which may be a code, so it is kept as text"
    if unit and "" in survey.units and not CURRENCY.fullmatch(unit):
        if unit == "%":
            return f"mixes {survey.units[unit]} with plain numbers, so it is kept as text"
        notes.append(f'has "{survey.units[unit]}" among plain numbers, which are taken to be alike')
    if not unit and _are_versions(name, survey.dotted):
        return "" if _VERSIONS.search(name) else "seems to hold versions, so it is kept as text"
    mark, doubt = _decimal_mark(survey, unit, habits)
    if _DATES.search(name) and "no day number" not in survey.examples:
        notes.append(
            "seems to hold a spreadsheet's day numbers; format it as dates and save it again"
        )

    def read(cell: Cell) -> Value:
        number = parse_cell(cell)
        return number.under(mark) if isinstance(number, Number) else None

    note = ", and ".join([*notes, *doubt, *_left_out(survey, Number, "a number")])
    return Column(name, "number", unit, note), read


def _are_versions(name: str, dotted: set[str]) -> bool:
    """As a number, 2.10 would be 2.1, and would come before 2.9."""
    if _VERSIONS.search(name):
        return bool(dotted)
    minors = {text.partition(".")[2] for text in dotted}
    tenths = [text[:-2] for text in dotted if text.endswith(".10")]
    return all(minor[0] != "0" and int(minor) < 25 for minor in minors - {"0"}) and any(
        f"{major}1" in dotted or f"{major}9" in dotted for major in tenths
    )


def _decimal_mark(survey: Survey, unit: str, habits: Habits) -> tuple[Mark, list[str]]:
    """With a note where it is a guess that matters."""
    if len(survey.marks) == 1:
        return next(iter(survey.marks)), []
    example = survey.examples.get("either mark", "")
    if unit in _DECIMAL_POINT_UNITS and habits.mark != ",":
        return ".", []
    # A price seldom has three decimals, whatever the rest of the file does.
    is_price = bool(CURRENCY.fullmatch(unit)) and "." in example and habits.mark != ","
    number = parse_number(example)
    if not number or (habits.mark and not is_price and not survey.marks):
        return habits.mark or habits.likely_mark, []
    mark = "," if is_price else habits.likely_mark
    return mark, [
        f"has {example}, which is ambiguous and was read as {number.under(mark)}; "
        "if that is wrong, save it with no thousands separator"
    ]


def _times(name: str, survey: Survey) -> Typed | str:
    """A spreadsheet keeps 7:30 of work and half past seven alike."""
    example, is_clock = survey.examples[Time], _CLOCKS.search(name)
    is_length = "length" in survey.examples or _LENGTHS.search(name)
    if is_clock and "clock" in survey.examples:
        return Column(name), _as_clock
    is_unlike = survey.latest >= 13 or "unlike hours" in survey.examples or name.lower() == "time"
    if is_unlike and not is_length:
        note = f"has times such as {example}, which are kept as text and cannot be added up"
        return Column(name, note=note), _as_clock
    if set(survey.units) - {"", "h", "時間"}:
        return "mixes times with other units, so it is kept as text"

    def read(cell: Cell) -> Value:
        time = parse_cell(cell)
        if isinstance(time, Number):
            return time.under(".")
        return time.hours if isinstance(time, Time) else None

    notes = [] if is_length else [f"has times such as {example}, read as hours and minutes long"]
    notes += _left_out(survey, Time, "a time", Number)
    return Column(name, "number", "h", ", and ".join(notes)), read


def _as_clock(cell: Cell) -> Value:
    """With two digits for the hour, so that the times sort."""
    text = _as_text(cell)
    return f"0{text}" if isinstance(text, str) and text[1:2] == ":" else text


def _dates(name: str, survey: Survey, habits: Habits) -> Typed | str:
    as_text = "so it is kept as text; write them as YYYY-MM-DD"
    order = _order(survey, habits)
    if isinstance(order, str):
        return f"has dates such as {order}, {as_text}"
    notes, this_year = [], datetime.date.today().year
    is_past, latest = bool(_BIRTHS.search(name)), max(survey.short_years[order], default=0)
    if latest > this_year + 1 and not is_past:
        if latest > this_year + _YEARS_AHEAD:
            return (
                f"has the year {latest % 100}, which may be {latest - 100} or {latest}, {as_text}"
            )
        notes.append(f"has the year {latest % 100}, which was read as {latest}")
    in_utc = len(survey.zones - {None}) > 1
    if in_utc:
        notes.append("has times of several zones, which are given in UTC")

    def read(cell: Cell) -> Value:
        date = parse_cell(cell)
        if not isinstance(date, Date):
            return None
        text = str(date[order])
        if is_past and date.is_short and int(text[:4]) > this_year:
            text = f"19{text[2:]}"
        # Programs write the years 1 and 9999 for "never", and no date lies beyond them.
        if in_utc and date.zone and text[:4] not in ("0001", "9999"):
            hours, minutes, seconds = map(int, (text[11:] or "0:0:0").split(":"))
            since = datetime.timedelta(hours=hours, minutes=minutes - date.zone, seconds=seconds)
            return cell_text(datetime.datetime.fromisoformat(text[:10]) + since)
        return text

    note = ", and ".join([*notes, *_left_out(survey, Date, "a date")])
    return Column(name, "date", note=note), read


def _order(survey: Survey, habits: Habits) -> int | str:
    """The field of `Date` to take, or else an example and what is unknown of it."""
    orders, examples = survey.orders, survey.examples
    if 2 in orders and "either end" in examples:
        # Within a column the days vary more than the years do.
        first, last = len(survey.short_years[2]), max(map(len, survey.short_years[:2]))
        may_be_era = max(survey.short_years[2]) - 2000 <= datetime.date.today().year - ERAS["R"]
        if habits.year_first and may_be_era:
            return f"{examples['either end']}, whose year may be that of an era"
        if orders == {2} or (habits.year_first and first < 2 * last):
            return 2
        if habits.year_first or last >= 2 * first:
            return f"{examples['either end']}, and nothing shows whether the year is first or last"
    if len(orders - {2}) == 1 or (orders and "either order" not in examples):
        return min(orders)
    example = examples.get("either order", examples[Date])
    return f"{example}, and nothing shows whether the day or the month comes first"


def _left_out(survey: Survey, kept: type, what: str, also_kept: type | None = None) -> list[str]:
    lost = [kind for kind in survey.counts if kind not in (kept, also_kept, Absent.MISSING)]
    if not lost:
        return []
    count = sum(survey.counts[kind] for kind in lost)
    example = survey.examples.get(Absent.ERROR) or survey.examples[lost[0]]
    others = f", as do {count - 1} more" if count > 1 else ""
    return [f'has "{example}", which is not {what} and counts as empty{others}']
