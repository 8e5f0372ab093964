"""Finding where each value of a call came from. It asks no model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from math import isclose
from typing import Any, Literal

from agent_cli.backends.base import ToolSpec
from agent_cli.core.spoken import DAY, SECONDS, Quantity, Spoken, numbers_written, read_spoken
from agent_cli.core.values import is_mentioned, plain, stems
from agent_cli.tools.parameter_kinds import branches, is_dated, is_identifier, is_numeric, unit_of
from agent_cli.tools.schema import Schema

_MOMENT = re.compile(
    r"(\d{4}-\d\d-\d\d)?(?:(?:^|[T ])(\d\d?):(\d\d)(?::[\d.]+)?(?:Z|[+-][\d:]+)?)?"
)
# Anything with a digit, and any address on the net.
_EXACT_PART = re.compile(
    r"[\w.+-]{1,64}@[\w.-]+|\w{2,9}://\S+|(?<![A-Za-z])[A-Za-z-]{0,20}\d[\w.,-]*", re.A
)
_PLACEHOLDER = re.compile(r"\W*[<\[{].*[>\]}]\W*|\w+_\w+|[A-Z-]{5,}|\W*", re.ASCII)
_HIRAGANA = re.compile("[ぁ-ん]")
_OTHER_SCRIPT = re.compile(r"[^\W\x00-\u024f]")
_NAME_WORDS, _READ_CHARS, _NEAR_UNIT, _MONTHS = 3, 4000, 600, 12


@dataclass(frozen=True)
class Sources:
    """The texts that a value may come from."""

    message: str
    """What the person has just typed."""
    said: Sequence[str] = ()
    """Their earlier words."""
    results: Sequence[str] = ()
    today: date = field(default_factory=date.today)

    @cached_property
    def texts(self) -> list[str]:
        return [self.message, *self.said, *self.results]

    @cached_property
    def spoken(self) -> list[Spoken]:
        """The message's first."""
        ends = (
            t if len(t) < _READ_CHARS else f"{t[:_READ_CHARS]} {t[-_READ_CHARS:]}"
            for t in self.texts
        )
        return [read_spoken(text, self.today) for text in ends]

    @cached_property
    def numbers(self) -> set[float]:
        return {number for text in self.texts for number in numbers_written(text)}


@dataclass(frozen=True)
class Gap:
    """A parameter whose value cannot be relied on."""

    parameter: str
    value: Any
    kind: Literal["invented", "unsaid", "unsure"]
    """`unsaid` is a word that may be the model's own fair choice. `unsure` has another reading."""
    likelier: Any = None
    """What the person's words come to, where the model read them otherwise."""


def gaps_in(spec: ToolSpec, arguments: dict[str, Any], sources: Sources) -> list[Gap]:
    """At most one for each parameter."""
    fields: dict[str, Schema] = spec.parameters.get("properties", {})
    tracer, gaps = _Tracer(spec, sources), {}
    for name, given in arguments.items():
        for key, value, schema in _leaves(name, given, fields.get(name, {})):
            if name not in gaps and (gap := tracer.gap(key, value, schema)):
                likelier = gap.likelier if value is given else None
                gaps[name] = Gap(name, value, gap.kind, likelier)
    for name in _coordinates(arguments):
        gaps.pop(name, None)
    for name, schema in fields.items():
        is_default = arguments.get(name, schema.get("default")) == schema.get("default")
        if is_default and name not in spec.parameters.get("required", ()):
            gaps.update({name: gap} if (gap := tracer.passed_over(name, schema)) else {})
    return list(gaps.values())


def as_number(number: float) -> int | float:
    return int(number) if number == int(number) else number


class _Tracer:
    def __init__(self, spec: ToolSpec, sources: Sources) -> None:
        self._spec, self._sources = spec, sources
        self._unused = list(sources.spoken[0].quantities)
        self._used: list[Quantity] = []
        self._has_used_a_day = False
        self._texts: dict[str, str] = {}

    def gap(self, name: str, value: object, schema: Schema) -> Gap | None:
        if not isinstance(value, str):
            gap = self._number_gap(name, float(str(value)), schema)
        elif value and (moment := _MOMENT.fullmatch(value)):
            gap = self._moment_gap(name, moment)
        elif self._is_a_day_respelled(value):
            # Nothing shows which of the day and the month the tool takes first.
            is_plain = value in self._sources.message or max(map(int, _parts(value)[:2])) > _MONTHS
            gap = None if is_plain else Gap(name, value, "unsure")
        else:
            gap = self._text_gap(name, value, schema)
        is_default = value == schema.get("default") or value == schema.get("const")
        return None if is_default else gap

    def passed_over(self, name: str, schema: Schema) -> Gap | None:
        """A default would run, though the message has a value of its kind that nothing took."""
        days, unit = self._sources.spoken[0].days, unit_of(name, schema)
        if is_dated(schema) and days and not self._has_used_a_day:
            day = days[0].readings[0]
            return None if day == self._sources.today else Gap(name, None, "unsure", str(day))
        spare = [each for each in self._unused if unit or each.seconds is None]
        if not (spare and is_numeric(schema)):
            return None
        return Gap(name, schema.get("default"), "unsure", self._length_in(unit))

    def _number_gap(self, name: str, number: float, schema: Schema) -> Gap | None:
        unit, sources = unit_of(name, schema), self._sources
        if match := next((each for each in self._unused if _fits(each, number, unit)), None):
            self._unused.remove(match)
            self._used.append(match)
            return None
        if (length := self._length_in(unit)) is not None:
            return Gap(name, number, "unsure", length)
        if any(
            each.seconds in [number * size for size in SECONDS.values()] for each in self._unused
        ):
            return Gap(name, number, "unsure")
        elsewhere = (each for spoken in sources.spoken[1:] for each in spoken.quantities)
        if any(_fits(each, number, unit) for each in elsewhere):
            return None
        # One mention is not both the order's number and the amount.
        is_taken = any(_fits(each, number, unit) for each in self._used)
        parts = {part for each in sources.spoken for time in each.times for part in time if part}
        if not is_taken and abs(number) in sources.numbers | parts:
            return None
        # An id may lose its prefix, but an amount has none.
        is_in_code = re.search(rf"[A-Za-z][-_#]?{number:.0f}(?!\d)", " ".join(sources.texts))
        if is_in_code and number > 99 and is_identifier(self._spec, name):
            return None
        return Gap(name, number, "invented")

    def _length_in(self, unit: int | None) -> int | float | None:
        lengths = [each.seconds / unit for each in self._unused if each.seconds and unit]
        return as_number(lengths[0]) if len(lengths) == 1 and lengths[0] <= _NEAR_UNIT else None

    def _moment_gap(self, name: str, moment: re.Match[str]) -> Gap | None:
        spoken, (day, hour, minute) = self._sources.spoken, moment.groups()
        time = (int(hour or 0), int(minute or 0))
        if hour and time != (0, 0) and not any(time in each.times for each in spoken):
            is_bare_hour = not time[1] and {time[0], time[0] - 12} & self._sources.numbers
            return Gap(name, moment[0], "unsure" if is_bare_hour else "invented")
        if not day:
            return None
        self._has_used_a_day = True
        for at, each in enumerate(spoken):
            for named in (named for named in each.days if day in map(str, named.readings)):
                # "Move tomorrow's back a day" names a day, and means another.
                is_moved = any((q.seconds or 0) >= DAY for q in self._unused) and not self._counts()
                is_stale = 0 < at <= len(self._sources.said) and len(spoken[0].days) == 1
                is_sure = named.is_sure and not is_moved and not (is_stale and self._has_one_day())
                return None if is_sure else Gap(name, moment[0], "unsure")
        if len(days := spoken[0].days) == 1 and self._has_one_day():
            return Gap(name, moment[0], "unsure", moment[0].replace(day, str(days[0].readings[0])))
        is_today = hour and day == str(self._sources.today) and not days
        return (
            None
            if is_today or is_mentioned(day, self._sources.results)
            else Gap(name, moment[0], "invented")
        )

    def _counts(self) -> bool:
        return any(map(is_numeric, self._spec.parameters.get("properties", {}).values()))

    def _has_one_day(self) -> bool:
        return sum(map(is_dated, self._spec.parameters.get("properties", {}).values())) < 2

    def _text_gap(self, name: str, text: str, schema: Schema) -> Gap | None:
        sources, is_choice = self._sources, any("enum" in each for each in branches(schema))
        if is_composed(text):
            self._unused = [q for q in self._unused if numbers_written(text).isdisjoint(q.readings)]
            return None
        parts = (
            [] if is_choice else [part.rstrip(".,-") for part in _EXACT_PART.findall(plain(text))]
        )
        for part in parts:
            if re.fullmatch(r"\d+(\.\d+)?", part):
                if self._number_gap(name, float(part), {}) and not _is_in_words(part, sources):
                    return Gap(name, text, "invented")
            elif not _is_exactly_in(part, sources.texts) and not self._is_a_time(text):
                return Gap(name, text, "invented")
        # One mention is not both where from and where to.
        is_taken = (
            self._texts.setdefault(text, name) != name and " ".join(sources.texts).count(text) == 1
        )
        if is_taken and not (parts or is_choice):
            return Gap(name, text, "unsaid")
        if parts or self._shares_words(name, text):
            return None
        if _abbreviates(text, sources.message):
            return Gap(name, text, "unsure")
        if _PLACEHOLDER.fullmatch(text) and not is_choice:
            return Gap(name, text, "invented")
        is_translated = bool(_OTHER_SCRIPT.search(text)) != bool(
            _OTHER_SCRIPT.search(sources.message)
        )
        return (
            None if is_translated and not stems(text) <= stems(name) else Gap(name, text, "unsaid")
        )

    def _is_a_day_respelled(self, text: str) -> bool:
        """As 06-01-2023 is, for a message that names 1 June 2023."""
        if not re.fullmatch(r"\d\d?([-/.])\d\d?\1\d{4}", text, re.ASCII):
            return False
        named = (day for each in self._sources.spoken[0].days for day in each.readings)
        is_named = sorted(map(int, _parts(text))) in [sorted(d.timetuple()[:3]) for d in named]
        self._has_used_a_day |= is_named
        return is_named

    def _is_a_time(self, text: str) -> bool:
        times = read_spoken(text, self._sources.today).times
        return any(times & each.times for each in self._sources.spoken)

    def _shares_words(self, name: str, text: str) -> bool:
        """Other than those of the parameter's own name, as "my booking" is no booking id."""
        from difflib import get_close_matches

        texts, own = self._sources.texts, stems(text) - stems(name)
        if own == stems(text) and is_mentioned(text, texts):
            return bool(own)
        said = {stem for each in texts for stem in stems(each[: 10 * _READ_CHARS])}
        telling = (stem for stem in own if len(stem.encode()) > 2)
        return any(stem in said or get_close_matches(stem, said, 1, 0.8) for stem in telling)


def _fits(quantity: Quantity, number: float, unit: int | None) -> bool:
    if unit and quantity.seconds is not None:
        return isclose(quantity.seconds, number * unit)
    return any(isclose(reading, abs(number), rel_tol=1e-14) for reading in quantity.readings)


def _is_in_words(digits: str, sources: Sources) -> bool:
    """A number that is passed as text may be an id without its prefix, or one with zeros."""
    return len(digits) > 2 and any(
        re.search(rf"(?<!\d){re.escape(digits)}(?!\d)", plain(t)) for t in sources.texts
    )


def _parts(day: str) -> list[str]:
    return re.findall(r"\d+", day)


def _abbreviates(text: str, message: str) -> bool:
    """It joins the starts of words in a row, as CAD does for "Canadian dollars"."""
    if not re.fullmatch("[A-Za-z]{2,4}", text):
        return False
    starts = r"(?:[a-z]{0,20} )?".join(text)
    found = re.findall(rf"\b{starts}", plain(message[:_READ_CHARS]), re.IGNORECASE)
    return any(" " in words for words in found)


def _is_exactly_in(part: str, texts: Sequence[str]) -> bool:
    if "@" not in part and "://" not in part:
        return is_mentioned(part, texts)
    address = re.escape(part.partition("://")[2].rstrip("/") or part)
    pattern = re.compile(rf"(?<![\w.+-]){address}(?!\.?[\w-])", re.IGNORECASE | re.ASCII)
    return any(pattern.search(plain(text)) for text in texts)


def is_composed(text: str) -> bool:
    """A sentence or a command, and not a name, an amount or a postal address."""
    words = [word for word in text.split() if word[0].isalpha() and not _EXACT_PART.match(word)]
    if "\n" in text or len(_HIRAGANA.findall(text)) > _NAME_WORDS:
        return True
    is_address = text[:1].isdecimal() and len(words) <= _NAME_WORDS
    has_small_word = any(word[0].islower() for word in words)
    return has_small_word and not is_address and len(text.split()) >= _NAME_WORDS


def _coordinates(arguments: dict[str, Any]) -> list[str]:
    """A latitude and a longitude, which a model knows as it knows a city's name."""
    pair = {k: v for k, v in arguments.items() if isinstance(v, float) and 0 < abs(v) <= 180}
    sizes = sorted(map(abs, pair.values()))
    if len(sizes) != 2 or sizes[0] > 90 or sizes[1] < 1:
        return []
    # No price has that many places.
    is_precise = all(round(size, 2) != size for size in sizes)
    return (
        list(pair)
        if is_precise or any("lat" in stems(k) or "latit" in stems(k) for k in pair)
        else []
    )


def _leaves(name: str, value: Any, schema: Schema) -> Iterator[tuple[str, object, Schema]]:
    """Each text and number, with its own name and schema."""
    schema = schema if isinstance(schema, dict) else {}
    if isinstance(value, dict):
        fields = {k: v for each in branches(schema) for k, v in each.get("properties", {}).items()}
        for key in (key for key in value if key not in _coordinates(value)):
            yield from _leaves(key, value[key], fields.get(key, {}))
    elif isinstance(value, list):
        items: Schema = next((each["items"] for each in branches(schema) if "items" in each), {})
        for item in value if value != schema.get("default") else ():
            yield from _leaves(name, item, items)
    elif value is not None and not isinstance(value, bool):
        yield name, value, schema
