"""The tables as a model is shown them: plain names, and the keys that join them."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from agent_cli.documents.naming import name_terms, snake
from agent_cli.documents.querying import Tables
from agent_cli.documents.sql import identifier
from agent_cli.documents.tables.columns import Value
from agent_cli.documents.tables.table import Table, distinct

# How a header says that its numbers are labels.
_LABEL_ENDING = re.compile(r"(?:(?:^|_)(?:no|code|key|ref)|(?:^|_|[a-z]{3})id|番号|コード)$")
_NAME_ENDING = re.compile(r"(?:name|title|名|名前|名称)$")
_SHARED_VALUES = 0.8


@dataclass(frozen=True)
class Field:
    """A column of a table."""

    table: str
    column: str


@dataclass(frozen=True)
class Key:
    child: Field
    parent: Field
    """It holds each value once."""


def folded(text: object) -> str:
    """For comparing: with no letter case, width or accents."""
    plain = unicodedata.normalize("NFKD", str(text).casefold().replace("’", "'"))
    return " ".join(unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", plain)).split())


def squeezed(name: str) -> str:
    """The same for `Client ID`, `client_id` and `ClientIDs`."""
    return re.sub(r"^t_(?=\d)|_", "", snake(folded(name))).removesuffix("s")


class Schema:
    def __init__(self, layer: Tables, tables: Sequence[Table]) -> None:
        self.layer = layer
        self.tables = {table.name: table for table in tables}
        self.fields = {Field(t.name, c.name): c for t in tables for c in t.columns}
        sheets = [snake(table.sheet) for table in tables]
        self.labels = dict(
            zip(self.tables, distinct(_label(t, sheets) for t in tables), strict=True)
        )
        """What the model calls each table. It copies short names in lower case best."""
        self.shown = {
            Field(table.name, column.name): name
            for table in tables
            for column, name in zip(
                table.columns, distinct(snake(c.name) for c in table.columns), strict=True
            )
        }

    def of(self, table: str) -> list[Field]:
        return [Field(table, column.name) for column in self.tables[table].columns]

    def values(self, field: Field) -> dict[Value, int]:
        return self.layer.values(self.tables[field.table], field.column)

    def kind(self, field: Field) -> str:
        return self.fields[field].kind

    def is_unique(self, field: Field) -> bool:
        return set(self.values(field).values()) == {1}

    def is_id(self, field: Field) -> bool:
        is_key = any(field in (key.child, key.parent) for key in self.keys)
        return is_key or self._is_headed_as_id(field)

    def amounts(self, table: str) -> list[Field]:
        """Numbers add up in a record of events. Ages or heights in a list of things do not."""
        fields = self.of(table)
        is_record = any(self.kind(field) == "date" for field in fields)
        return [f for f in fields if is_record and self.kind(f) == "number" and not self.is_id(f)]

    def name_of(self, table: str) -> Field | None:
        """The column that a person knows a row by."""
        texts = [f for f in self.of(table) if self.kind(f) == "text" and not self.is_id(f)]
        named = [field for field in texts if _NAME_ENDING.search(self.shown[field])]
        return next(
            iter(named or (t for t in texts[:1] if self.is_unique(t) or not texts[1:])), None
        )

    @cached_property
    def keys(self) -> list[Key]:
        """Those that are declared, and those that names and values make evident."""
        found = []
        for child, parent in permutations(self.tables, 2):
            declared = list(self._declared(child, parent))
            found += declared or [
                Key(one, other)
                for one in self.of(child)
                for other in self.of(parent)
                if self._points_to(one, other)
            ]
        return found

    def path(
        self, starts: Iterable[str], goal: str, terms: Collection[str] = ()
    ) -> list[Key] | None:
        """The fewest joins from any of `starts` to `goal`, by keys that hold `terms` if any do."""
        keys = sorted(self.keys, key=lambda k: -len(name_terms(k.child.column).intersection(terms)))
        paths: dict[str, list[Key]] = {start: [] for start in starts}
        for table in (reached := list(paths)):
            for key in keys:
                ends = [key.child.table, key.parent.table]
                if table in ends and (other := ends[ends[0] == table]) not in paths:
                    paths[other] = [*paths[table], key]
                    reached.append(other)
        return paths.get(goal)

    def spelled(self, field: Field) -> str:
        return f"{self.labels[field.table]}.{self.shown[field]}"

    def described(self, tables: Sequence[str]) -> str:
        lines = [
            f"{self.labels[table]}({', '.join(identifier(self.shown[f]) for f in self.of(table))})"
            for table in tables
        ]
        # Code mends the joins, so only a key that its name does not give away is worth its tokens.
        lines += [
            f"{self.spelled(key.child)} = {self.spelled(key.parent)}"
            for key in self.keys
            if {key.child.table, key.parent.table} <= set(tables)
            and self.shown[key.child] != self.shown[key.parent]
        ]
        return "\n".join(lines)

    def _is_headed_as_id(self, field: Field) -> bool:
        name = self.shown[field]
        # "paid" is no id, but "petid" and "StuID" are.
        return bool(_LABEL_ENDING.search(name)) and (
            not re.search(r"[a-z]id$", name) or name[:-2] in squeezed(field.table)
        )

    def _declared(self, child: str, parent: str) -> Iterable[Key]:
        one, other = self.tables[child], self.tables[parent]
        for column, table, target in self.layer.stored[child].references:
            if one.path == other.path and table.lower() == other.sheet.lower():
                ends = [
                    next(
                        (f for f in self.of(name) if wanted.lower() in (f.column.lower(), "")), None
                    )
                    for name, wanted in ((child, column), (parent, target))
                ]
                if ends[0] and ends[1]:
                    yield Key(ends[0], ends[1])

    def _points_to(self, child: Field, parent: Field) -> bool:
        one, other = squeezed(child.column), squeezed(parent.column)
        table = squeezed(self.labels[parent.table])
        if self._is_headed_as_id(parent):
            # Two columns that are both just "id" number their own rows.
            is_named = (one.endswith(other) and one != "id") or one == table
            if other == "id" and table not in one:
                # A column that is another table's own key is not a guess at this one's.
                is_named = is_named and not any(
                    squeezed(label) in one for label in self.labels.values()
                )
        else:
            is_first = parent == self.of(parent.table)[0]
            is_alike = one in (other, table) and self.kind(parent) != "date"
            is_named = is_alike and (is_first or self.kind(parent) == "text")
        if not is_named or not self.is_unique(parent):
            return False
        used, known = ({folded(value) for value in self.values(f)} for f in (child, parent))
        return bool(used) and len(used & known) >= _SHARED_VALUES * len(used)


def _label(table: Table, sheets: list[str]) -> str:
    own = snake(table.sheet)
    is_enough = table.sheet and sheets.count(own) == 1 and table.name.lower().endswith(own)
    label = (
        own if is_enough and not re.fullmatch(r"(sheet|シート)_?\d*", own) else snake(table.name)
    )
    return label if re.search(r"[^\W\d_]", label[1:]) or len(label) == 1 else "t"
