"""A small model's answer from a table. SQL computes the figure, and the answer says how."""

import json
import re
import time
from dataclasses import replace

from agent_cli.consulting import answer_phrases
from agent_cli.consulting.conditions import Filters, filters_for
from agent_cli.consulting.evidence import Excerpt, Question
from agent_cli.consulting.plans import Plan, make_plan
from agent_cli.consulting.quoting import quote
from agent_cli.consulting.short_requests import Answer
from agent_cli.core.events import CallFinished, CallStarted, Notice
from agent_cli.core.messages import Source, ToolCall, ToolResult
from agent_cli.documents.content import cell_text, labelled
from agent_cli.documents.library import Library
from agent_cli.documents.querying import Result, run_sql
from agent_cli.documents.tables.columns import Column, Value
from agent_cli.documents.tables.table import Table
from agent_cli.model.client import Client, Work

QUERY_TOOL = "query_tables"
_MAX_ROWS = 20
_READABLE_ROWS = 3
_PART_OF_DATE = re.compile(r"substr\((.+?), ([16]), (2|4|5|7|10)\)(?= [=<>IB])")
_LAST_PART = {5: "year", 8: "month"}


def compute(
    client: Client, library: Library, question: Question, table: Table, *, dry_run: bool
) -> Work[Answer | None]:
    question, filters = _in_context(library, question, table)
    if filters.unmet:
        yield Notice(f"{table.path} has nothing to match {', '.join(filters.unmet)}.")
        return None
    if not (filters.choices or filters.named or filters.names_table):
        return None
    plan = _lookup(library, table, filters)
    plan = plan or (yield from make_plan(client, question, table, filters))
    if not plan:
        return None
    call = ToolCall(QUERY_TOOL, {"sql": plan.sql})
    result = yield from _run(client, library, call, dry_run=dry_run)
    if not result:
        return Answer("")
    source = Source(table.path)
    if plan.operation == "list" and result.rows and filters.unknown_terms and not filters.asked:
        # The rows are right, but may not hold what is asked.
        lines = [_row_text(row) for row in result.rows]
        fits = len(lines) <= _READABLE_ROWS
        return (yield from quote(client, question, [Excerpt(source, lines)])) if fits else None
    used = plan.sql + " ".join(c.name for c in table.columns if plan.operation == "list")
    notes = [f"column {c.name} {c.note}" for c in table.columns if c.note and c.name in used]
    for note in [*notes, *table.remarks]:
        yield Notice(f"In {table.path}, {note}.", "warning")
    return Answer(_described(question, plan, result, _count(library, plan)), (source,))


def _in_context(library: Library, question: Question, table: Table) -> tuple[Question, Filters]:
    """A question that only gives new values is the earlier one, asked with those values."""
    rows = library.rows(table)
    filters = filters_for(question, table, rows)
    adds_nothing = not filters.unknown_terms
    # With a name and a new word, it asks something else about that name.
    may_follow = filters.unknown_terms <= (0 if filters.keys else 1)
    for text in reversed(question.follows if may_follow else ()):
        if filters.names_table or filters.named:
            break
        earlier = Question.of(text, library)
        before = filters_for(earlier, table, rows)
        filters = replace(before, choices=before.choices | filters.choices, unmet=filters.unmet)
        if adds_nothing:
            question, adds_nothing = earlier, not before.unknown_terms
    return question, filters


def _lookup(library: Library, table: Table, filters: Filters) -> Plan | None:
    """Where the question names one row, there is nothing to compute."""
    plan = Plan(table, [filters.choices[name][0] for name in filters.keys])
    is_plain = filters.keys and len(filters.keys) == len(filters.choices)
    return plan if is_plain and _count(library, plan) == 1 else None


def _count(library: Library, plan: Plan) -> int:
    return int(run_sql(library, f"SELECT COUNT(*) AS n {plan.source}", 1).rows[0]["n"] or 0)


def _run(client: Client, library: Library, call: ToolCall, *, dry_run: bool) -> Work[Result | None]:
    yield CallStarted(call)
    result, outcome = None, ToolResult(call, "planned")
    if not dry_run:
        started = time.monotonic()
        result = run_sql(library, call.arguments["sql"], _MAX_ROWS)
        text = json.dumps(result.rows, ensure_ascii=False)
        outcome = ToolResult(call, "ok", text, result.rows, time.monotonic() - started)
    client.turn.calls.append(outcome)
    yield CallFinished(outcome)
    return result


def _described(question: Question, plan: Plan, result: Result, count: int) -> str:
    words = answer_phrases.for_question(question.text)
    where = _PART_OF_DATE.sub(
        lambda part: words.date_parts[_LAST_PART.get(int(part[2]) + int(part[3]), "day")].format(
            part[1]
        ),
        " AND ".join(plan.conditions),
    )
    scope = (words.some_rows if plan.conditions else words.all_rows).format(
        count=count, table=f"`{plan.table.name}`", where=f"`{where}`"
    )
    rows = [list(row.values()) for row in result.rows]
    if not count or (plan.operation != "list" and rows[0][bool(plan.group)] is None):
        return words.no_rows.format(scope=scope)
    more = [words.more] if result.more and not plan.end else []
    if plan.operation == "list":
        lines = [_row_text(row) for row in result.rows]
        return "\n\n".join([_listed(lines), *more])
    what = words.operations[plan.operation].format(plan.column.name if plan.column else "")
    how = words.scope.format(what=what, scope=scope)
    measure = None if plan.operation in ("count", "distinct") else plan.column
    if plan.group:
        kept = [row for row in rows if not plan.end or row[1] == rows[0][1]]
        lines = [f"{label or '-'}: {_figure(value, measure)}" for label, value in kept]
        return "\n\n".join([_listed(lines), *more, how])
    row = dict(list(result.rows[0].items())[1:])
    return "\n\n".join(
        [_figure(rows[0][0], measure), how, *([f"> {_row_text(row)}"] if row else [])]
    )


def _listed(lines: list[str]) -> str:
    return lines[0] if len(lines) == 1 else "\n".join(f"- {line}" for line in lines)


def _row_text(row: dict[str, Value]) -> str:
    return labelled(list(row), ["" if v is None else cell_text(v) for v in row.values()])


def _figure(value: Value, column: Column | None) -> str:
    if not isinstance(value, int | float):
        return str(value or "-")
    places = 0 if value % 1 == 0 else 2 if abs(value) >= 10 or round(value, 2) == value else 4
    digits, unit = f"{abs(value):,.{places}f}", column.unit if column else ""
    sign = "-" * (value < 0)
    if unit in ("$", "£", "¥", "€"):
        return f"{sign}{unit}{digits}"
    return f"{sign}{digits}{' ' * (unit.isascii() and unit.isalpha())}{unit}"
