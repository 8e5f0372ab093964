"""What a question names: tables, columns, cell values, periods and numbers."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import combinations

from agent_cli.documents.asking.periods import Period, is_range, periods_in
from agent_cli.documents.asking.schema import Field, Schema, folded, squeezed
from agent_cli.documents.naming import name_terms, table_terms
from agent_cli.documents.querying import Tables
from agent_cli.documents.sql import identifier, literal
from agent_cli.documents.tables.table import Table
from agent_cli.documents.terms import UNSPACED, key_terms

_CONSIDERED, _SHOWN_TABLES = 16, 4
_LONGEST_VALUE, _LONGEST_NAME = 120, 4
_WORD = re.compile(rf"[{UNSPACED}]+|(?:(?![{UNSPACED}])[^\W_])+")
_NUMBER = re.compile(r"(?<![a-z\d.])(\d+(?:,\d{3})*(?:\.\d+)?)(k\b|万|千| million\b)?(?![a-z\d])")
_SCALES = {"k": 1e3, "千": 1e3, "万": 1e4, " million": 1e6}
_SPELLED = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_RANKED = re.compile(r"(?:\btop |\bbottom |トップ|上位|下位|ベスト)(\d+)")
_BEFORE_A_NAME = re.compile(r"\b(?:for|to|from|by|with|did|does|has|than|and|about) $")
_ARTICLES = ("the", "a", "an")
# The words of our own questions, which a reply repeats.
_MONTH, TOTAL, ROW = map(name_terms, ("month 月", "total 合計", "single row 行"))
Span = tuple[int, int]


@dataclass(frozen=True)
class Mention:
    """Words of the question, and the cells that they may stand for."""

    words: str
    span: Span
    cells: tuple[tuple[Field, str], ...]
    is_whole: bool
    """The words are all of a cell, and not a part such as a first name."""
    is_sure: bool = True
    """False for a word that is more often grammar, such as "will"."""


class Asked:
    """A question, read against the tables that it may be about."""

    def __init__(
        self,
        layer: Tables,
        question: str,
        today: date,
        likely: Sequence[Table] = (),
        choice: str = "",
    ) -> None:
        """`likely` are tables that a search found. `choice` is the reply to "Do you mean…?"."""
        self.typed = " ".join(unicodedata.normalize("NFKC", question).split())
        self.text, self.today = folded(question), today
        self.terms = frozenset(key_terms(self.text))
        self._choice = frozenset(key_terms(choice))
        ranked = layer.likely(self.terms, likely)
        self.schema = Schema(layer, [t for t in layer.all if t in ranked[:_CONSIDERED]])
        self._offers: dict[str, set[str]] = {}
        self.mentions = self._mentions()
        self.periods = periods_in(self.text, today)
        self.doubt: tuple[Period, Mention] | None = None
        """Words that are both a period and a name."""
        self.unapplied: list[Period] = []
        """Periods that no column of dates can apply, so that the query must name them itself."""
        self._settle_periods()

    @cached_property
    def tables(self) -> list[str]:
        """Those to show the model. It tries to use all that it sees, so they are few."""
        schema, chosen = self.schema, list[str]()
        left = set().union(*map(self._offered, schema.tables))
        while schema.tables and len(chosen) < _SHOWN_TABLES and (left or not chosen):
            best = max(schema.tables, key=lambda t: (len(self._offered(t) & left), self._score(t)))
            steps = schema.path(chosen, best, self.terms)
            # One stray word is no reason for a long chain of joins.
            is_near = steps is not None and (len(steps) <= 2 or self._names_a_cell(best))
            if is_near or not chosen or self._offered(best) & left & self._table_terms:
                ends = [end.table for key in steps or () for end in (key.child, key.parent)]
                chosen = list(dict.fromkeys([*chosen, *ends, best]))
            left -= set().union(self._offered(best), *map(self._offered, chosen))
        if len(chosen) == 1 and all(map(schema.is_id, schema.of(chosen[0]))):
            chosen += [key.parent.table for key in schema.keys if key.child.table in chosen]
        if self.terms - set().union(*map(self.matched, chosen)) and not any(
            map(self._has_figures, chosen)
        ):
            # "What has Ann spent?" names a client, and is about her orders.
            children = (key.child.table for key in schema.keys if key.parent.table in chosen)
            is_enough = len(chosen) > 1
            chosen += [table for table in children if self._has_figures(table) and not is_enough][
                :1
            ]
        return [table for table in schema.tables if table in chosen]

    def focus(self, table: str) -> None:
        """Show this table and those that it points to, where the question's words found none."""
        parents = (key.parent.table for key in self.schema.keys if key.child.table == table)
        if table in self.schema.tables:
            self.tables = list(dict.fromkeys([table, *parents]))[:_SHOWN_TABLES]

    def _offered(self, table: str) -> set[str]:
        """The terms that call for a table. A key named after a table does not stand in for it."""
        if table not in self._offers:
            schema = self.schema
            others = [name_terms(label) for name, label in schema.labels.items() if name != table]
            entities = set().union(*(terms for terms in others if terms <= self.terms))
            entities -= own if (own := name_terms(schema.labels[table])) <= self.terms else set()
            whole = set().union(
                *(
                    name_terms(f.column)
                    for f in schema.of(table)
                    if self.names(f) and not schema.is_id(f)
                )
            )
            # In "the number of", it is no column's name.
            counted = {"number"} if "number of" in self.text else set()
            self._offers[table] = self.matched(table) - (entities - whole) - counted
        return self._offers[table]

    def _names_a_cell(self, table: str) -> bool:
        return any(f.table == table for m in self.mentions if m.is_sure for f, _ in m.cells)

    def _has_figures(self, table: str) -> bool:
        schema = self.schema
        return any(schema.kind(f) == "number" and not schema.is_id(f) for f in schema.of(table))

    def matched(self, table: str) -> set[str]:
        """The question's terms that are in a table's name, columns or cells."""
        found = set(table_terms(self.schema.tables[table]) & self.terms)
        if squeezed(self.schema.labels[table]) in re.sub(r"\W", "", self.text):
            label = squeezed(self.schema.labels[table])
            found |= {t for t, word in key_terms(self.text).items() if len(t) > 2 and t in label}
        for mention in self.mentions:
            if mention.is_sure and any(field.table == table for field, _ in mention.cells):
                found |= key_terms(mention.words).keys() or {mention.words}
        return found

    @property
    def likeliest(self) -> str:
        return max(self.tables, key=self._score)

    @cached_property
    def covered(self) -> set[str]:
        """The question's terms that the tables account for."""
        terms = {term for table in self.tables for term in self.matched(table)}
        dated = key_terms(" ".join(period.words for period in self.periods))
        return terms | dated.keys() | {term for term in self.terms if terms and term.isdigit()}

    @property
    def is_covered(self) -> bool:
        """Whether the tables have half of its words, other than the values that it names."""
        return 2 * len(self.named_terms) >= len(self.terms - self._value_terms)

    @property
    def named_terms(self) -> set[str]:
        """Those that name a table, a column or a period."""
        return self.covered - self._value_terms

    @property
    def _value_terms(self) -> set[str]:
        return set[str]().union(*(key_terms(mention.words) for mention in self.mentions))

    @property
    def chosen(self) -> frozenset[str]:
        """The words of the person's reply that tell two readings apart."""
        cells = (cell for mention in self.mentions for _, cell in mention.cells)
        known = [*map(table_terms, self.schema.tables.values()), *map(key_terms, cells)]
        return self._choice & _MONTH.union(TOTAL, ROW, *known)

    def names(self, field: Field) -> bool:
        """Whether the question has every word of a column's name."""
        terms = name_terms(field.column)
        return bool(terms) and terms <= self.terms

    @cached_property
    def is_range(self) -> bool:
        return len(self.periods) == 2 and is_range(self.text, *self.periods)

    @cached_property
    def numbers(self) -> dict[float, bool]:
        """Those outside its periods and values, each with whether a query must use it."""
        text = _without(
            self.text, [*(p.span for p in self.periods), *(m.span for m in self.mentions)]
        )
        headers = " ".join(self.schema.spelled(f) for f in self.schema.fields)
        found = {float(at): at > 1 for at, word in enumerate(_SPELLED) if word in text.split()}
        for digits, scale in _NUMBER.findall(text):
            is_header = bool(re.search(rf"(?<!\d){digits}(?!\d)", headers))
            found[float(digits.replace(",", "")) * _SCALES.get(scale, 1)] = not is_header
        return found

    @property
    def ranks(self) -> int | None:
        """The 3 of "top 3"."""
        return int(found[1]) if (found := _RANKED.search(self.text)) else None

    @property
    def undated(self) -> str:
        """The question for the model. Code applies its periods."""
        text = self.typed if len(self.typed) == len(self.text) else self.text
        spans = [period.span for period in self.periods]
        if len(spans) == 2 and spans[1][0] - spans[0][1] <= len(" compared with "):
            spans = [(spans[0][0], spans[1][1])]
        rest = re.sub(r" (?=[?,.])", "", " ".join(_without(text, spans, "").split()))
        # What is left of "sales yesterday" would read as a request for the rows.
        is_bare = spans and " " in text and (self.periods[1:] or len(rest.split()) <= 3)
        return f"{rest.rstrip('?.')} in total" if is_bare else rest

    def hints(self) -> list[str]:
        """A filter for each value that it names."""
        lines = []
        for mention in self.mentions:
            cells = [(f, v) for f, v in mention.cells if f.table in self.tables]
            if cells and mention.is_sure:
                field, value = cells[0]
                is_one = sum(other == field for other, _ in cells) == 1
                test = f"= {literal(value)}" if is_one else f"LIKE {literal(f'%{mention.words}%')}"
                lines.append(f"{identifier(self.schema.shown[field])} {test}")
        return list(dict.fromkeys(lines))

    @cached_property
    def _table_terms(self) -> frozenset[str]:
        return frozenset().union(*map(name_terms, self.schema.labels.values()))

    def _score(self, table: str) -> float:
        own = name_terms(self.schema.labels[table])
        named = len(own & self.terms) / len(own) if own else 0
        whole = sum(map(self.names, self.schema.of(table)))
        is_dated = self.periods and any(
            self.schema.kind(f) == "date" for f in self.schema.of(table)
        )
        return len(self.matched(table)) + 1.5 * named + 0.3 * whole + 0.2 * bool(is_dated)

    def _mentions(self) -> list[Mention]:
        """The longest runs of the question that are a cell, or a name within one."""
        cells: dict[tuple[Span, bool], list[tuple[Field, str]]] = {}
        for field, column in self.schema.fields.items():
            for value in self.schema.values(field) if column.kind == "text" else ():
                if isinstance(value, str) and len(value) <= _LONGEST_VALUE:
                    for place in self._places(value):
                        cells.setdefault(place, []).append((field, value))
        headers = frozenset().union(*map(table_terms, self.schema.tables.values()))
        found: list[Mention] = []
        for span, is_whole in sorted(cells, key=lambda p: (p[0][0] - p[0][1], not p[1])):
            text = self.text[slice(*span)]
            terms = key_terms(text).keys()
            is_quoted = self.text[span[0] - 1 : span[0]] in ("'", '"', "「") and span[0] > 0
            is_header = terms and terms <= headers and not is_quoted
            if not is_header and not any(_overlap(span, other.span) for other in found):
                is_sure = (
                    (bool(terms) and len(text.encode()) > 1)
                    or is_quoted
                    or self._stands_as_name(span)
                )
                # A value is best looked for where the question names its column or table.
                own = sorted(
                    cells[span, is_whole],
                    key=lambda c: (not self.names(c[0]), not name_terms(c[0].table) & self.terms),
                )
                found.append(Mention(text, span, tuple(own), is_whole, is_sure))
        return sorted(found, key=lambda mention: mention.span)

    def _places(self, value: str) -> Iterator[tuple[Span, bool]]:
        cell = folded(value)
        stem = re.sub(r"(?<=[a-z]{3})s$", "", cell)
        if stem in self.text and re.search(r"[^\W\d]", cell):
            pattern = rf"(?<![a-z0-9]){re.escape(stem)}(?:e?s)?(?![a-z0-9])"
            exact = rf"(?<![\w']){re.escape(cell)}(?![\w'])"
            is_short = len(cell) < 3 and not re.match(f"[{UNSPACED}]", cell)
            yield from (
                (m.span(), True) for m in re.finditer(exact if is_short else pattern, self.text)
            )
        parts = _WORD.findall(value)
        for start, end in (
            combinations(range(len(parts) + 1), 2) if len(parts) <= _LONGEST_NAME else ()
        ):
            run = folded(" ".join(parts[start:end]))
            if run not in self.text or len(run.encode()) < 3 or run.isdigit() or run in _ARTICLES:
                continue
            # A word of grammar counts only as a first name.
            if not parts[start][0].islower() and (not start or key_terms(run)):
                pattern = rf"(?<![a-z0-9]){re.escape(run)}(?![a-z0-9])"
                # A question's first word is seldom a surname.
                yield from (
                    (m.span(), False)
                    for m in re.finditer(pattern, self.text)
                    if m.start() or not start
                )

    def _stands_as_name(self, span: Span) -> bool:
        before, word, after = self.text[: span[0]], self.text[slice(*span)], self.text[span[1] :]
        if re.match(f"[{UNSPACED}]", word):
            return bool(key_terms(word))
        is_capital = len(self.typed) == len(self.text) and self.typed[span[0]].isupper()
        if is_capital and before and not before.endswith((". ", "? ")) and word != "i":
            return True
        return len(word) > 2 and (after.startswith("'s") or bool(_BEFORE_A_NAME.search(before)))

    def _settle_periods(self) -> None:
        """Keep the periods that a column of dates can apply, and tell them from names."""
        schema = self.schema
        kinds = set(map(schema.kind, schema.fields))
        kept = []
        for period in self.periods if "date" in kinds else ():
            rival = next((m for m in self.mentions if _overlap(m.span, period.span)), None)
            if rival and not self._is_period(period, rival):
                continue
            if period.words.isdigit() and not self._is_year(period):
                continue
            kept.append(period)
            self.mentions = [m for m in self.mentions if not _overlap(m.span, period.span)]
        self.unapplied = [p for p in self.periods if "date" not in kinds]
        self.periods = kept

    def _is_period(self, period: Period, rival: Mention) -> bool:
        if len(rival.words) != len(period.words):
            return len(rival.words) < len(period.words)
        field = rival.cells[0][0]
        if period.lead not in ("", "for", "of", "from") or self._choice & _MONTH:
            return True
        if not self.chosen and not self.terms & name_terms(field.column):
            self.doubt = period, rival
        return False

    def _is_year(self, period: Period) -> bool:
        """2010 may be an amount, or be in a column of years, which the model filters itself."""
        year = int(period.words)
        fields = self.schema.fields
        is_cell = any(
            {year, str(year)} & self.schema.values(f).keys()
            and name_terms(f.column) & {"year", "年"}
            for f in fields
        )
        return not is_cell and period.lead not in ("", "over", "of", "between")


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _without(text: str, spans: Sequence[Span], filler: str = " ") -> str:
    for start, end in sorted(spans, reverse=True):
        text = f"{text[:start]}{filler * (end - start)}{text[end:]}"
    return text
