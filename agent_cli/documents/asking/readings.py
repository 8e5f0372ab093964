"""The other query that a question may have meant."""

from sqlglot import exp

from agent_cli.documents.asking.arithmetic import is_repeated
from agent_cli.documents.asking.binding import (
    conditions,
    field_of,
    own,
    set_conditions,
)
from agent_cli.documents.asking.mentions import Asked
from agent_cli.documents.asking.schema import Field, Schema
from agent_cli.documents.naming import name_terms


def by_total(select: exp.Select, schema: Schema) -> exp.Select | None:
    """For the highest row of someone who has several, the other reading: the highest total."""
    order = select.args.get("order")
    if not order or not select.args.get("limit"):
        return None
    other = _totalled(select, order.expressions[0].this, schema)
    if other:
        other.args["order"].expressions[0].set("this", other.expressions[1].copy())
    return other


def tested_by_total(select: exp.Select, schema: Schema) -> exp.Select | None:
    """For those with a row above some amount, the other reading: those with a total above it."""
    tests = [
        c for c in conditions(select) if isinstance(c, exp.GT | exp.GTE) and c.expression.is_number
    ]
    if (
        len(tests) != 1
        or select.args.get("limit")
        or not (other := _totalled(select, tests[0].this, schema))
    ):
        return None
    set_conditions(other, [each for each in conditions(other) if each != tests[0]])
    other.set("order", None)
    return other.having(
        type(tests[0])(this=other.expressions[1].copy(), expression=tests[0].expression.copy())
    )


def by_money(select: exp.Select, asked: Asked) -> tuple[exp.Select, Field, Field] | None:
    """For groups by a quantity that the question does not name, the same by the larger amount."""
    summed = {field_of(total.this) for total in own(select, exp.Sum)}
    field = summed.pop() if len(summed) == 1 else None
    if not field or not select.args.get("group") or name_terms(field.column) & asked.terms:
        return None
    schema = asked.schema
    sizes = {
        each: max((abs(v) for v in schema.values(each) if isinstance(v, int | float)), default=0)
        for each in schema.amounts(field.table)
    }
    if len(sizes) != 2 or (money := max(sizes, key=sizes.__getitem__)) == field:
        return None
    other = select.copy()
    for total in own(other, exp.Sum):
        total.this.set("this", exp.to_identifier(money.column, quoted=True))
        total.this.meta["field"] = money
    return other, field, money


def _totalled(select: exp.Select, amount: exp.Expr, schema: Schema) -> exp.Select | None:
    """The same rows as a name and its total, if the query gives just a name that repeats."""
    measure = field_of(amount)
    names = [each.unalias() for each in select.expressions if field_of(each.unalias()) != measure]
    label = field_of(names[0]) if len(names) == 1 else None
    if not measure or not label or select.args.get("group") or select.find(exp.AggFunc):
        return None
    if measure not in schema.amounts(measure.table) or schema.kind(label) != "text":
        return None
    if schema.is_unique(label) and not is_repeated(select, label, schema):
        return None
    total = exp.Sum(this=amount.copy())
    return select.select(names[0].copy(), total, append=False).group_by(names[0].copy())
