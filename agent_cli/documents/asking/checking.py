"""From a model's reply to a query that can be trusted, or to the reason that there is none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlglot import exp

from agent_cli.documents.asking import arithmetic, filters, readings, rewrites, shapes
from agent_cli.documents.asking.binding import (
    Binder,
    Flaw,
    conditions,
    fields_in,
    parsed,
    scope_of,
    set_conditions,
)
from agent_cli.documents.asking.mentions import ROW, TOTAL, Asked
from agent_cli.documents.asking.periods import Period
from agent_cli.documents.asking.schema import Field
from agent_cli.documents.naming import name_terms
from agent_cli.documents.querying import Result
from agent_cli.documents.sql import QueryError

MAX_ROWS = 40


@dataclass(frozen=True)
class Checked:
    tree: exp.Query
    result: Result
    form: Literal["rows", "comparison", "readings"] = "rows"
    """A comparison has a row for each side, then for both. Readings are by total, then by row."""
    core: exp.Select | None = None
    """For those two forms, a plain query over the same rows."""

    @property
    def sql(self) -> str:
        return self.tree.sql("sqlite")

    @property
    def is_empty(self) -> bool:
        return not any(cell for row in self.result.rows for cell in row)

    def agrees_with(self, other: "Checked") -> bool:
        """Whether they differ at most in their order, or by extra columns."""
        one, two = ({cell for row in each.result.rows for cell in row} for each in (self, other))
        return (one <= two or two <= one) and len(set(self.result.rows)) == len(
            set(other.result.rows)
        )


class Doubt(Exception):
    """The question has two likely readings with different results, so the person must choose."""

    def __init__(self, *columns: str) -> None:
        """With no columns, the choice is between totals and single rows."""
        self.columns = columns


def check(reply: str, asked: Asked, earlier: str = "") -> Checked:
    """Mend a query, hold it to the question, and run it. Raises `Flaw` or `Doubt`.

    `earlier` is the query that a follow-up builds on.
    """
    tree, schema = parsed(reply), asked.schema
    binder = Binder(schema, asked.terms, asked.tables)
    try:
        for select in list(tree.find_all(exp.Select)):
            rewrites.join_called_tables(select, schema)
        binder.bind(tree)
        for select in list(tree.find_all(exp.Select)):
            rewrites.move_tests_of_totals(select)
            rewrites.keep_the_unmatched(select)
        for select in tree.find_all(exp.Select) if asked.periods else ():
            set_conditions(select, [c for c in conditions(select) if not _is_dating(c, asked)])
        arithmetic.unmultiply(tree, schema)
        filters.drop_echoes(tree, schema)
        filters.move_values(tree, asked, binder)
        filters.match_cells(tree, schema)
        if isinstance(tree, exp.Select):
            shapes.mend_ranks(tree, asked)
            if compared := _comparison(tree, asked, binder, earlier):
                return compared
            if len(asked.periods) > 1 and not asked.is_range:
                raise Flaw("unaccounted", "Give a single total.", asked.periods[-1].words)
            shapes.mend_counting(tree, asked, binder)
            shapes.complete_columns(tree, asked, binder)
            shapes.name_ids(tree, asked, binder)
            shapes.mend_quantity(tree, asked, binder)
        for select in tree.find_all(exp.Select):
            shapes.mend_grouping(select, schema)
        filters.account(tree, asked, earlier)
        if isinstance(tree, exp.Select):
            rewrites.match_both_values(tree, schema)
        arithmetic.mend_arithmetic(tree, schema)
        checked = _readings(_dated(tree, asked, binder, asked.periods), asked)
    except QueryError as error:
        raise Flaw("unsound", str(error)) from error
    named = {cell for mention in asked.mentions if mention.is_whole for _, cell in mention.cells}
    if len(named) == 1 and {cell for row in checked.result.rows for cell in row} == named:
        raise Flaw("unsound", "That only repeats a value of the question.")
    return checked


def _run(tree: exp.Query, asked: Asked) -> Result:
    if not any(table.meta.get("table") for table in tree.find_all(exp.Table)):
        raise Flaw("no query", "Take the answer from the tables.")
    return asked.schema.layer.select(tree.sql("sqlite"), MAX_ROWS)


def _readings(tree: exp.Query, asked: Asked) -> Checked:
    """Run it, with the rows that tie for its last place, and by total where that differs."""
    if not isinstance(tree, exp.Select):
        return Checked(tree, _run(tree, asked))
    tree = _with_ties(_by_either_amount(tree, asked), asked)
    result = _run(tree, asked)
    shown = [field for each in tree.expressions for field in fields_in(each)]
    is_bare = not any(isinstance(cell, str) for row in result.rows for cell in row)
    if (
        is_bare
        and result.rows[1:]
        and not any(name_terms(f.column) & asked.terms or asked.schema.is_id(f) for f in shown)
    ):
        raise Flaw("unsound", "That gives a list of numbers. Give one figure, or names.")
    if grouped := readings.tested_by_total(tree, asked.schema):
        totals = _run(grouped, asked)
        if asked.chosen & ROW:
            return Checked(tree, result)
        differ = result.rows and {row[0] for row in result.rows} != {row[0] for row in totals.rows}
        if differ and not (asked.chosen | asked.terms) & TOTAL:
            raise Doubt()
        return Checked(grouped, totals)
    if not (other := readings.by_total(tree, asked.schema)):
        return Checked(tree, result)
    other.limit(asked.ranks or 1, copy=False)
    totals = _run(other := _with_ties(other, asked), asked)
    if asked.ranks:
        return Checked(other, totals)
    if {row[0] for row in totals.rows} <= {cell for row in result.rows for cell in row}:
        return Checked(tree, result)
    name, total = other.expressions
    single = tree.select(name.copy(), total.this.copy(), append=False)
    both = _stacked([other, single], ["total", "row"])
    return Checked(both, _run(both, asked), "readings", other)


def _by_either_amount(select: exp.Select, asked: Asked) -> exp.Select:
    """A small model takes "sales" for the quantity. Give both, or ask where the groups differ."""
    if not (found := readings.by_money(select, asked)):
        return select
    other, quantity, money = found
    if asked.chosen & name_terms(money.column):
        return other
    names, others = ([row[0] for row in _run(each, asked).rows] for each in (select, other))
    if set(names) != set(others) and not asked.chosen & name_terms(quantity.column):
        raise Doubt(quantity.column, money.column)
    total = other.find(exp.Sum)
    return select.select(total.copy()) if total else select


def _with_ties(select: exp.Select, asked: Asked) -> exp.Select:
    order, limit = select.args.get("order"), select.args.get("limit")
    if not order or not limit or select.args.get("offset") or not limit.expression.is_int:
        return select
    count = int(limit.expression.name)
    probe = select.select(order.expressions[0].this.copy()).limit(MAX_ROWS + 1)
    try:
        keys = [row[-1] for row in _run(probe, asked).rows]
    except QueryError:  # It sorts by an alias.
        return select
    if not 0 < count < len(keys) or len(order.expressions) > 1:
        return select
    tied = select.limit(count + keys[count:].count(keys[count - 1]))
    tied.meta["tied"] = keys[count] == keys[count - 1]
    return tied


def _is_dating(condition: exp.Expr, asked: Asked) -> bool:
    is_about_dates = any(asked.schema.kind(field) == "date" for field in fields_in(condition))
    return is_about_dates and not condition.find(exp.Select)


def _dated(tree: exp.Query, asked: Asked, binder: Binder, periods: Sequence[Period]) -> exp.Query:
    """A copy that is limited to the periods. Where two columns could date it, they must agree."""
    if not periods:
        return tree
    schema = asked.schema
    tables = [t for select in tree.find_all(exp.Select) for t in scope_of(select).values() if t]
    dates = [f for t in dict.fromkeys(tables) for f in schema.of(t) if schema.kind(f) == "date"]
    if not dates:
        raise Flaw("unaccounted", "Use a table that has dates.", periods[0].words)
    named = [f for f in dates if name_terms(f.column) - {"date"} & (asked.chosen or asked.terms)]
    copies = {field: _limited(tree, field, asked, binder, periods) for field in named or dates}
    (first, copy), *others = copies.items()
    for field, other in others:
        if _run(other, asked).rows != _run(copy, asked).rows:
            raise Doubt(first.column, field.column)
    return copy


def _limited(
    tree: exp.Query, field: Field, asked: Asked, binder: Binder, periods: Sequence[Period]
) -> exp.Query:
    days = [day for day in map(str, asked.schema.values(field)) if day[:4].isdigit()]
    placed = [period.among(days, asked.today) for period in periods]
    spans = [period.bounds for period in placed]
    if len(periods) == 2 and asked.is_range:
        start = placed[0].first
        spans = [
            (
                start
                if start <= placed[1].last
                else start.replace(start.year - 1, day=min(start.day, 28)),
                placed[1].last,
            )
        ]
    elif asked.is_range:
        spans = [(placed[0].first, placed[0].last)]
    copy = tree.copy()
    for select in list(copy.find_all(exp.Select)):
        if field.table in scope_of(select).values():
            tests = []
            for first, last in spans:
                day: exp.Expr = binder.column(select, field)
                if any(len(each) > len("2025-01-31") for each in days):
                    day = exp.Anonymous(this="date", expressions=[day])
                low, high = (exp.Literal.string(end) for end in (first, last))
                tests.append(
                    day.between(low, high)
                    if first and last
                    else day >= low
                    if first
                    else day <= high
                )
            select.where(exp.or_(*tests), copy=False)
            binder.qualify(select)
    return copy


def _comparison(tree: exp.Select, asked: Asked, binder: Binder, earlier: str) -> Checked | None:
    """Where a figure is asked of two periods, or two values of a column, give it for each.

    Small models get the arithmetic between two subqueries wrong, so that is left to code.
    """
    core = _core(tree)
    sure = [mention for mention in asked.mentions if mention.is_sure]
    pairs = [
        (field, one, other)
        for at, mention in enumerate(sure)
        for field, one in mention.cells[:1]
        for later in sure[at + 1 :]
        for other in [cell for home, cell in later.cells if home == field and cell != one][:1]
    ]
    if not core or not (len(asked.periods) == 2 or len(pairs) == 1):
        return None
    if len(asked.periods) == 2:
        filters.account(core, asked, earlier)
        arithmetic.mend_arithmetic(core, asked.schema)
        periods = sorted(asked.periods, key=lambda period: period.first)
        labels = [period.words for period in periods]
        sides = [
            _dated(core, asked, binder, some) for some in (periods[:1], periods[1:], asked.periods)
        ]
    elif tree.find(exp.NEQ, exp.Not):
        return None
    else:
        field, *labels = pairs[0]
        set_conditions(core, [c for c in conditions(core) if field not in fields_in(c)])
        column = binder.column(core, field)
        binder.qualify(core)
        tests = [*(column.eq(label) for label in labels), column.isin(*labels)]
        filters.account(core.where(tests[-1]), asked, earlier)
        arithmetic.mend_arithmetic(core, asked.schema)
        sides = [_dated(core.where(test), asked, binder, asked.periods) for test in tests]
    both = _stacked(sides, [*labels, "both"])
    whole = sides[-1] if isinstance(sides[-1], exp.Select) else None
    return Checked(both, _run(both, asked), "comparison", whole)


def _core(tree: exp.Select) -> exp.Select | None:
    """The query's first sum, count or average by itself, if a figure is all that it gives."""
    if tree.args.get("limit") or tree.args.get("having"):
        return None
    total = next(
        (t for each in tree.expressions for t in each.find_all(exp.Sum, exp.Count, exp.Avg)), None
    )
    if not total or not (select := total.parent_select):
        return None
    if total.find(exp.Predicate):
        values = [c for c in total.find_all(exp.Column) if not c.find_ancestor(exp.Predicate)]
        total = type(total)(this=values[0].copy()) if values else exp.Count(this=exp.Star())
    core: exp.Select = select.select(total.copy(), append=False)
    grouped = fields_in(core.args["group"]) if core.args.get("group") else []
    tested = [field for condition in conditions(core) for field in fields_in(condition)]
    if any(field not in tested for field in grouped):
        return None
    for clause in ("group", "order"):
        core.set(clause, None)
    return core


def _stacked(queries: Sequence[exp.Query], labels: Sequence[str]) -> exp.Query:
    """One query that gives the rows of each, after its label."""
    first, *rest = (
        exp.select(exp.Literal.string(label).as_("side"), "*").from_(query.subquery())
        for query, label in zip(queries, labels, strict=True)
    )
    return exp.union(first, *rest, distinct=False)
