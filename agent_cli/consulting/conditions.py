"""The filters that a question can mean. Their values come from the data, never from the model."""

import datetime
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from agent_cli.consulting.evidence import Question
from agent_cli.consulting.periods import Periods, periods_in
from agent_cli.documents.querying import identifier
from agent_cli.documents.sql import literal
from agent_cli.documents.tables.columns import Column, Value
from agent_cli.documents.tables.number_cells import parse_number
from agent_cli.documents.tables.table import Table
from agent_cli.documents.terms import key_terms, terms_of

NONE = ""
_FEW_VALUES = 3
_MAX_VALUES = 30
_NUMBER = re.compile(r"(?<![A-Za-z\d-])\d+(?:[.,]\d+)*(?![A-Za-z\d-])")
_YEAR_AND_MONTH = re.compile(r"\d{4}[-/]\d\d")


@dataclass
class Filters:
    """How the words of a question fall on a table."""

    choices: dict[str, list[str]] = field(default_factory=dict)
    """By what it filters, the conditions that a filter may be: the plainest first, or `NONE`."""
    keys: list[str] = field(default_factory=list)
    """The columns that surely have a value in the question."""
    named: list[Column] = field(default_factory=list)
    asked: list[Column] = field(default_factory=list)
    """Those of `named` that are not named merely along with the table, or with a value."""
    spelled: set[str] = field(default_factory=set)
    """The columns whose names the question holds letter for letter."""
    repeating: set[str] = field(default_factory=set)
    """The columns of text that can group rows."""
    period: str = ""
    """SQL for the month or year of a row, where the question asks by those."""
    names_table: bool = False
    unknown_terms: int = 0
    unmet: list[str] = field(default_factory=list)
    """Names and dates in the question that the table does not know."""


def filters_for(question: Question, table: Table, rows: Sequence[Sequence[Value]]) -> Filters:
    label, title, *headers = terms_of(
        [table.name, f"{table.path} {table.sheet} {table.title}", *(c.name for c in table.columns)]
    )
    keys = set(question.query.keys)
    own = {*title, *(term for header in headers for term in header)}
    texts = {
        column.name: list(dict.fromkeys(str(row[at]) for row in rows if row[at] is not None))
        for at, column in enumerate(table.columns)
        if column.kind == "text"
    }
    periods = periods_in(question.text, datetime.date.today())
    dated = set(key_terms(periods.words))
    found = Filters(
        repeating={name for name, values in texts.items() if len(values) < len(rows)},
        spelled={c.name for c in table.columns if _folded(c.name) in _folded(question.text)},
        names_table=bool((keys - dated) & {*label, *key_terms(table.sheet)}),
    )
    used = _add_values(found, question, texts, own, dated)
    for column, header in zip(table.columns, headers, strict=True):
        naming = (keys - dated).intersection(header)
        found.named += [column] if naming else []
        if naming - used - (set(label) if column.kind == "text" else set()):
            found.asked += [column] if column.name not in found.choices else []
    filtered = not dated - used or _add_periods(found, periods, table, rows)
    if not filtered and dated - used - own - {"年", "月"}:
        found.unmet.append(periods.words)
    day = next((column for column in table.columns if column.kind == "date"), None)
    if day and periods.unit_length and own.isdisjoint(key_terms(periods.unit)):
        found.period = f"substr({identifier(day.name)}, 1, {periods.unit_length})"
    _add_numbers(found, periods.rest, table, used | own)
    for column in found.asked:
        # Such as `Paid`, with yes and no.
        values = texts.get(column.name, [])
        if 1 < len(values) <= _FEW_VALUES < len(rows) and all(map(_is_flag, values)):
            found.choices[column.name] = [NONE, *(_among(column.name, [v])[0] for v in values)]
    unknown = keys - used - own - dated
    found.unknown_terms = len(unknown)
    found.unmet += [question.query.keys[term] for term in sorted(question.names & unknown)]
    return found


def _add_values(
    found: Filters, question: Question, texts: dict[str, list[str]], own: set[str], dated: set[str]
) -> set[str]:
    """Returns the question's terms that the filters account for."""
    used: set[str] = set()
    chosen: dict[tuple[str, bool], list[str]] = defaultdict(list)
    matches = _matches(question, texts, own | dated)
    for (terms, whole, name), values in sorted(
        matches.items(), key=lambda item: (-len(item[0][0]), not item[0][1], len(item[1]))
    ):
        if terms - used and len(values) <= _MAX_VALUES and (whole or not terms & used):
            used |= terms
            sure = bool(terms - own) and (whole or len(terms) > 1 or bool(terms & question.names))
            chosen[name, sure] += values
    for (name, sure), values in chosen.items():
        if sure or (name, True) not in chosen:
            found.choices[name] = _among(name, values) + [NONE] * (not sure)
            found.keys += [name] * sure
    return used


def _matches(
    question: Question, texts: dict[str, list[str]], taken: set[str]
) -> dict[tuple[frozenset[str], bool, str], list[str]]:
    """The values, by the terms that they share with the question, wholeness and column."""
    keys, asked = set(question.query.keys), _folded(question.text)
    everything = set(terms_of([question.text])[0])
    openings = [_folded(word)[:3] for word in question.query.keys.values()]
    found = defaultdict(list)
    for name, values in texts.items():
        near = [
            v for v in values if any(map(_folded(v).__contains__, openings)) or _folded(v) in asked
        ]
        for value, terms in zip(near, terms_of(near), strict=True):
            folded = _folded(value)
            spelled = folded in asked and re.search(
                rf"(?<![a-z0-9]){re.escape(folded)}(?![a-z0-9])", asked
            )
            whole = bool(spelled) or everything.issuperset(terms)
            shared = frozenset(keys.intersection(terms))
            if whole and not shared and not value.isascii() and len(value) > 1:
                shared = frozenset([value])  # In hiragana, which gives no key term.
            if shared if whole else any(not term.isdigit() for term in shared - taken):
                found[shared, whole, name].append(value)
    return found


def _among(column: str, values: list[str]) -> list[str]:
    name, listed = identifier(column), ", ".join(map(literal, values))
    if len(values) == 1:
        return [f"{name} = {listed}", f"{name} != {listed}"]
    return [f"{name} IN ({listed})", f"{name} NOT IN ({listed})"]


def _add_periods(
    found: Filters, periods: Periods, table: Table, rows: Sequence[Sequence[Value]]
) -> bool:
    """Returns whether the table has dates to filter."""
    dated = [
        column
        for at, column in enumerate(table.columns)
        if column.kind == "date" or all(_YEAR_AND_MONTH.fullmatch(str(row[at])) for row in rows)
    ]
    if not dated:
        return _add_year_column(found, periods, table, rows)
    column = next((column for column in dated if column in found.named), dated[0])
    name = identifier(column.name)
    name = name if column.kind == "date" else f"replace({name}, '/', '-')"
    years = periods.years
    within = [each[: min(map(len, periods.within))] for each in periods.within]
    if len(years) == 1 and within:
        spans = {"month": (1, [f"{years[0]}-{each}" for each in within])}
    else:
        spans = {"year": (1, years), "month": (6, within)}
    for span, (start, values) in spans.items():
        if values:
            subject = f"substr({name}, {start}, {len(values[0])})"
            found.choices[f"{span} of {name}"] = list(_comparisons(subject, values))
    return True


def _add_year_column(
    found: Filters, periods: Periods, table: Table, rows: Sequence[Sequence[Value]]
) -> bool:
    years = [int(year) for year in periods.years]
    for at, column in enumerate(table.columns):
        if years and all(isinstance(v := row[at], int) and 1900 < v < 2100 for row in rows):
            found.choices[column.name] = list(_comparisons(identifier(column.name), years))
            return not periods.within
    return False


def _comparisons(subject: str, values: Sequence[object]) -> Iterator[str]:
    written = [literal(value) for value in values]
    if len(values) == 1:
        yield from (f"{subject} {sign} {written[0]}" for sign in ("=", "<", ">", "<=", ">="))
    else:
        yield f"{subject} IN ({', '.join(written)})"
        yield f"{subject} BETWEEN {written[0]} AND {written[-1]}"


def _add_numbers(found: Filters, text: str, table: Table, taken: set[str]) -> None:
    numeric = [column for column in table.columns if column.kind == "number"][:_MAX_VALUES]
    for digits in _NUMBER.findall(text)[:2]:
        number = parse_number(digits)
        if number and numeric and not taken.issuperset(key_terms(digits)):
            value = number.with_comma if number.with_point is None else number.with_point
            options = (
                c for column in numeric for c in _comparisons(identifier(column.name), [value])
            )
            found.choices[f"number {digits}"] = [*options, NONE]


def _is_flag(value: str) -> bool:
    """Three letters, or one kanji."""
    return len(value.encode(errors="replace")) <= 3


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()
