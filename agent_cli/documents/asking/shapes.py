"""Mending the rows, groups and columns of a query, where they cannot be what was meant."""

from sqlglot import exp

from agent_cli.documents.asking.binding import (
    Binder,
    Flaw,
    field_of,
    fields_in,
    own,
    scope_of,
)
from agent_cli.documents.asking.mentions import Asked
from agent_cli.documents.asking.schema import Schema
from agent_cli.documents.naming import name_terms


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
                and field in schema.amounts(field.table)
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


def mend_quantity(select: exp.Select, asked: Asked, binder: Binder) -> None:
    """A count of mugs may mean the rows or the quantity in them, so give both, and no list."""
    schema, figure = asked.schema, select.expressions[0].unalias()
    named = [mention.cells[0][0] for mention in asked.mentions if mention.is_sure]
    if select.expressions[1:] or not named or named[0].table not in scope_of(select).values():
        return
    field = named[0]
    sizes = {
        amount: max((v for v in schema.values(amount) if isinstance(v, int)), default=0)
        for amount in schema.amounts(field.table)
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
