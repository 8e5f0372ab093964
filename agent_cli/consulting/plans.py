"""A question to a table, as a few choices. A small model makes them, and we write the SQL."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_cli.consulting import wording
from agent_cli.consulting.conditions import Filters
from agent_cli.consulting.evidence import Question
from agent_cli.consulting.short_requests import choose
from agent_cli.core.messages import Message
from agent_cli.documents.querying import identifier
from agent_cli.documents.tables.columns import Column
from agent_cli.documents.tables.table import Table
from agent_cli.model.client import Client, Work

_FUNCTIONS = {"sum": "SUM", "average": "AVG", "max": "MAX", "min": "MIN"}
_MAX_COLUMNS = 16


@dataclass(frozen=True)
class Plan:
    table: Table
    conditions: Sequence[str]
    operation: str = "list"
    """Also `count`, `distinct` or a key of `_FUNCTIONS`."""
    column: Column | None = None
    group: str = ""
    """SQL for what the rows are grouped by."""
    end: str = ""
    """`max` or `min`, where the groups at that end are wanted."""

    @property
    def source(self) -> str:
        where = f" WHERE {' AND '.join(self.conditions)}" if self.conditions else ""
        return f"FROM {identifier(self.table.name)}{where}"

    @property
    def sql(self) -> str:
        name = identifier(self.column.name) if self.column else "*"
        forms = {"list": "*", "count": "COUNT(*)", "distinct": f"COUNT(DISTINCT {name})"}
        value = forms.get(self.operation) or f"{_FUNCTIONS[self.operation]}({name})"
        if self.group:
            order = "2 NULLS LAST" if self.end == "min" else "2 DESC"
            return f"SELECT {self.group}, {value} {self.source} GROUP BY 1 ORDER BY {order}"
        # Beside MAX or MIN, SQLite gives the other columns of the row that it came from.
        return f"SELECT {value}{', *' * (self.operation in ('max', 'min'))} {self.source}"


def make_plan(
    client: Client, question: Question, table: Table, filters: Filters
) -> Work[Plan | None]:
    columns = sorted(table.columns, key=lambda c: (c not in filters.named, c.kind == "text"))
    shown = [column for column in table.columns if column in columns[:_MAX_COLUMNS]]
    fields = {
        "where" if at == 0 else "and" if at == 1 else f"and_{at}": [c or "none" for c in choices]
        for at, choices in enumerate(filters.choices.values())
    }
    wheres = list(fields)
    fields["operation"] = ["sum", "count", "average", "max", "min", "list", "unknown"]
    fields["column"] = ["rows", *(column.name for column in shown if column.kind != "text")]
    asked = wording.following(question.earlier, question.text)
    labels = (f"{c.name} in {c.unit}" if c.unit else c.name for c in shown)
    text = wording.choosing(table.name, labels, asked)
    messages = [*wording.choosing_examples(), Message("user", text)]
    chosen = yield from choose(client, wording.CHOOSE, messages, fields, "query")
    if not chosen or chosen["operation"] == "unknown":
        return None
    conditions = [chosen[name] for name in wheres if chosen[name] != "none"]
    column = next((c for c in shown if c.name == chosen["column"] and c.kind != "text"), None)
    return _settled(table, filters, conditions, chosen["operation"], column)


def _settled(
    table: Table, filters: Filters, conditions: list[str], operation: str, column: Column | None
) -> Plan | None:
    """The columns that the question names outrank the model's choice."""
    free = [c for c in filters.asked if c.name not in filters.choices]
    compared = [c for c in free if any(x.startswith(f"{identifier(c.name)} ") for x in conditions)]
    numbers = [c for c in free if c.kind == "number" and c not in compared]
    kind = next((c for c in free if c.kind == "text" and c.name in filters.repeating), None)
    group = filters.period or (identifier(kind.name) if kind else "")
    if operation == "list":
        return Plan(table, conditions)
    if operation == "count" and not any(c.name in filters.spelled for c in numbers):
        # Each row is one of the things that a column of unique values names.
        return Plan(table, conditions, "distinct" if kind else "count", kind, filters.period)
    if operation == "count":
        operation = "sum"
    if column and column.kind == "date" and operation in ("max", "min") and not filters.period:
        return Plan(table, conditions, operation, column)
    column = _measure(table, numbers, column)
    if group and operation in ("max", "min"):
        return Plan(table, conditions, "sum" if column else "count", column, group, operation)
    return Plan(table, conditions, operation, column, group) if column else None


def _measure(table: Table, named: list[Column], chosen: Column | None) -> Column | None:
    if named:
        return chosen if chosen in named else named[0]
    if chosen and chosen.kind == "number":
        return chosen
    numbers = [column for column in table.columns if column.kind == "number"]
    return numbers[0] if len(numbers) == 1 else None
