"""Mending what a query computes, where the data shows that it cannot be what was meant."""

import re
from itertools import permutations

from sqlglot import exp

from agent_cli.documents.asking.binding import (
    Binder,
    Flaw,
    conditions,
    field_of,
    fields_in,
    own,
    scope_of,
    set_conditions,
)
from agent_cli.documents.asking.mentions import Asked
from agent_cli.documents.asking.schema import Field, Schema
from agent_cli.documents.naming import name_terms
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
        if field and select and _is_repeated(select, field, schema):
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


def mend_grouping(select: exp.Select, schema: Schema) -> None:
    """Group by the plain columns beside a total. SQLite would take them from any one row."""
    plain = [e.unalias() for e in select.expressions if field_of(e.unalias())]
    totals = [t for t in own(select, exp.AggFunc) if not t.find_ancestor(exp.Window)]
    if plain and totals and (group := select.args.get("group")):
        # Groups that are split by an amount which is not shown look like repeats.
        shown = [field_of(column) for column in plain]
        for each in group.expressions[1:]:
            if (
                (field := field_of(each))
                and field not in shown
                and field in _amounts(schema, field.table)
            ):
                each.pop()
    # Beside a lone MAX or MIN, it takes them from that row.
    is_extreme = len(totals) == 1 and isinstance(totals[0], exp.Max | exp.Min)
    if plain and totals and not select.args.get("group") and not is_extreme:
        select.group_by(*(column.copy() for column in plain), copy=False)
    if (order := select.args.get("order")) and select.args.get("group") and not select.parent:
        # Show the figure that the groups are ranked by.
        figure = order.expressions[0].this
        if isinstance(figure, exp.AggFunc) and not any(
            e.find(exp.AggFunc) for e in select.expressions
        ):
            select.select(figure.copy(), copy=False)
    if (
        plain
        and not totals
        and (order := select.args.get("order"))
        and (group := select.args.get("group"))
    ):
        # In a group, a plain number to sort by would come from any one row.
        first = order.expressions[0]
        if field_of(first.this) and field_of(first.this) not in fields_in(group):
            extreme = exp.Max if first.args.get("desc") else exp.Min
            first.set("this", extreme(this=first.this))


def mend_counting(select: exp.Select, asked: Asked, binder: Binder) -> None:
    """Counting rows by a name that each has once gives only 1s. Count the rows that point to it."""
    schema, group, tables = asked.schema, select.args.get("group"), list(scope_of(select).values())
    if not group or len(tables) > 1 or not any(own(select, exp.Count)) or asked.numbers:
        return
    if any(map(schema.is_unique, fields_in(group))):
        keys = [
            k for k in schema.keys if k.parent.table in tables and k.child.table in asked.tables
        ]
        if len({key.child.table for key in keys}) != 1:
            raise Flaw("unsound", "Each of those groups has only one row.")
        binder.column(select, keys[0].child)


def complete_columns(select: exp.Select, asked: Asked, binder: Binder) -> None:
    """Beside `name`, give `song_name` too where the question has both of its words."""
    shown = [field for each in select.expressions if (field := field_of(each))]
    for field in shown:
        for other in asked.schema.of(field.table):
            is_fuller = name_terms(field.column) < name_terms(other.column) and asked.names(other)
            if is_fuller and other not in fields_in(select):
                select.select(binder.column(select, other), copy=False)
    binder.qualify(select)


def mend_ranks(select: exp.Select, asked: Asked) -> None:
    """Make "top 3" three rows, and never a filter."""
    if not (ranks := asked.ranks):
        order = select.args.get("order")
        field = field_of(order.expressions[0].this) if order else None
        shown = [field_of(each) for each in select.expressions]
        # The first name in the alphabet is an answer to nothing.
        if (
            field
            and field in shown
            and field == asked.schema.name_of(field.table)
            and not asked.numbers
        ):
            select.set("limit", None)
        return
    if not select.args.get("order"):
        raise Flaw("unsound", f"Sort the rows, and use LIMIT {ranks}.")
    for test in own(select, exp.Predicate):
        if (value := test.args.get("expression")) and value.name == str(ranks):
            raise Flaw("unsound", f"{ranks} is not a filter. Use LIMIT {ranks}.")
    select.limit(ranks, copy=False)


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
        for each in _amounts(schema, field.table)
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
    if measure not in _amounts(schema, measure.table) or schema.kind(label) != "text":
        return None
    if schema.is_unique(label) and not _is_repeated(select, label, schema):
        return None
    total = exp.Sum(this=amount.copy())
    return select.select(names[0].copy(), total, append=False).group_by(names[0].copy())


def _amounts(schema: Schema, table: str) -> list[Field]:
    """Numbers add up in a record of events. Ages or heights in a list of things do not."""
    fields = schema.of(table)
    is_record = any(schema.kind(field) == "date" for field in fields)
    return [f for f in fields if is_record and schema.kind(f) == "number" and not schema.is_id(f)]


def mend_quantity(select: exp.Select, asked: Asked, binder: Binder) -> None:
    """A count of mugs may mean the rows or the quantity in them, so give both, and no list."""
    schema, figure = asked.schema, select.expressions[0].unalias()
    named = [mention.cells[0][0] for mention in asked.mentions if mention.is_sure]
    if select.expressions[1:] or not named or named[0].table not in scope_of(select).values():
        return
    field = named[0]
    sizes = {
        amount: max((v for v in schema.values(amount) if isinstance(v, int)), default=0)
        for amount in _amounts(schema, field.table)
        if all(isinstance(v, int) for v in schema.values(amount)) and not schema.fields[amount].unit
    }
    if (
        not sizes
        or any(map(select.args.get, ("order", "limit", "group")))
        or schema.is_unique(field)
    ):
        return
    quantity = min(sizes, key=sizes.__getitem__)
    is_of_rows = name_terms(schema.labels[field.table]) & asked.terms or asked.names(field)
    is_listed = field_of(figure) == quantity and not asked.names(quantity)
    if is_listed or (
        isinstance(figure, exp.Count) and not figure.find(exp.Distinct) and not is_of_rows
    ):
        select.select(
            exp.Sum(this=binder.column(select, quantity)), append=not is_listed, copy=False
        )
        binder.qualify(select)


def name_ids(select: exp.Select, asked: Asked, binder: Binder) -> None:
    """Give a row's name in place of its id, unless the id was asked for."""
    schema = asked.schema
    for each in list(select.expressions):
        field = field_of(each.unalias())
        if not field or not schema.is_id(field) or None in scope_of(select).values():
            continue
        parent = next((key.parent for key in schema.keys if key.child == field), field)
        name = schema.name_of(parent.table) if schema.is_unique(parent) else None
        if not name or name in fields_in(
            exp.Tuple(expressions=[e.copy() for e in select.expressions])
        ):
            continue
        is_key = any(key.parent == parent for key in schema.keys)
        ending = name_terms(schema.shown[field].rpartition("_")[2])
        if is_key and not ending & asked.terms:
            each.replace(binder.column(select, name))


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


def _is_repeated(select: exp.Select, field: Field, schema: Schema) -> bool:
    joined = scope_of(select).values()
    return any(
        key.parent.table == field.table
        and key.child.table in joined
        and not schema.is_unique(key.child)
        for key in schema.keys
    )
