"""Mending or refusing sums, products and comparisons that the data shows to mean nothing."""

import re
from itertools import permutations

from sqlglot import exp

from agent_cli.documents.asking.binding import (
    Flaw,
    field_of,
    scope_of,
)
from agent_cli.documents.asking.schema import Field, Schema
from agent_cli.documents.sql import quoted

_NUMERAL = re.compile(r"-?\d+(\.\d+)?")


def refuse_false_sums(tree: exp.Query, schema: Schema) -> None:
    """Raise `Flaw` for a sum of ids or of text. SQLite would give a figure for each."""
    for total in tree.find_all(exp.Sum, exp.Avg):
        if not (field := field_of(total.this)):
            continue
        name = schema.spelled(field)
        if schema.is_id(field):
            raise Flaw("unsound", f"{name} is an id, which cannot be added up. Count the rows.")
        if not _holds_numbers(schema, field):
            raise Flaw("unsound", f"{name} holds text, which cannot be added up.")


def mend_arithmetic(tree: exp.Query, schema: Schema) -> None:
    """Compare numbers as numbers, and refuse to compare or add up what is none."""
    refuse_false_sums(tree, schema)
    for total in tree.find_all(exp.Sum):
        field, select = field_of(total.this), total.parent_select
        if field and select and is_repeated(select, field, schema):
            name = schema.spelled(field)
            raise Flaw("unsound", f"The join repeats each {name}. Leave the other table out.")
    for test in tree.find_all(
        exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.Max, exp.Min, exp.Ordered
    ):
        field = field_of(test.this)
        if not field or schema.kind(field) != "text":
            continue
        if _holds_numbers(schema, field):
            test.set("this", exp.cast(test.this, "REAL", copy=False))
        elif not isinstance(test, exp.Ordered) or _sorts_wrongly(schema, field):
            raise Flaw("unsound", f"{schema.spelled(field)} holds text, which has no size.")
    for division in tree.find_all(exp.Div):
        if _unscaled(division.this) == _unscaled(division.expression):
            # A share with its test in WHERE, which narrows the whole as much as the part.
            raise Flaw("unsound", "That divides a figure by itself.")
        # 1 / 2 is 0 in SQLite.
        division.set(
            "this",
            exp.Mul(
                this=exp.Literal.number("1.0"), expression=exp.paren(division.this, copy=False)
            ),
        )
    for ordered in tree.find_all(exp.Ordered):
        if (field := field_of(ordered.this)) and _has_gaps(schema, field):
            ordered.set("nulls_first", False)


def unmultiply(tree: exp.Query, schema: Schema) -> None:
    """In `units * cost`, leave out the units where the cost is already that of the whole row."""
    for product in list(tree.find_all(exp.Mul)):
        for count, amount in permutations((product.this, product.expression)):
            one, other = field_of(count), field_of(amount)
            if not (one and other and one != other and one.table == other.table):
                continue
            each = f"round(1.0 * {quoted(other.column)} / {quoted(one.column)}, 4)"
            sql = f"SELECT count(DISTINCT {each}) FROM {quoted(one.table)}"
            prices = int(schema.layer.select(sql, 1).rows[0][0] or 0)
            if 0 < 2 * prices <= len(schema.values(other)):
                product.replace(amount)
                break


def is_repeated(select: exp.Select, field: Field, schema: Schema) -> bool:
    """Whether a join gives each row of its table more than once."""
    joined = scope_of(select).values()
    return any(
        key.parent.table == field.table
        and key.child.table in joined
        and not schema.is_unique(key.child)
        for key in schema.keys
    )


def _unscaled(figure: exp.Expr) -> exp.Expr:
    """Less what only makes it a decimal or a percentage."""
    if isinstance(figure, exp.Paren | exp.Cast | exp.Nullif):
        return _unscaled(figure.this)
    if isinstance(figure, exp.Mul):
        for factor, rest in permutations((figure.this, figure.expression)):
            if factor.is_number:
                return _unscaled(rest)
    return figure


def _holds_numbers(schema: Schema, field: Field) -> bool:
    return schema.kind(field) == "number" or all(
        _NUMERAL.fullmatch(str(v)) for v in schema.values(field)
    )


def _sorts_wrongly(schema: Schema, field: Field) -> bool:
    """As text, 9 sorts after 10."""
    runs = [re.match(r"\D{0,3}(\d+)", str(value)) for value in schema.values(field)]
    return sum(map(bool, runs)) > len(runs) / 2 and len({len(run[1]) for run in runs if run}) > 1


def _has_gaps(schema: Schema, field: Field) -> bool:
    return sum(schema.values(field).values()) < schema.layer.size(schema.tables[field.table])
