"""Putting right the SQL that small models often write, and that as written can find nothing."""

from sqlglot import exp

from agent_cli.documents.asking.binding import (
    conditions,
    field_of,
    own,
    scope_of,
    set_conditions,
)
from agent_cli.documents.asking.schema import Schema, squeezed


def join_called_tables(select: exp.Select, schema: Schema) -> None:
    """`WHERE has_pet(stu_id, pet_id)` copies the way that the table was shown, and means a join."""
    labels = set(map(squeezed, schema.labels.values()))
    for test in conditions(select):
        if isinstance(test, exp.Anonymous) and squeezed(test.name) in labels:
            set_conditions(select, [each for each in conditions(select) if each is not test])
            select.append("joins", exp.Join(this=exp.Table(this=exp.to_identifier(test.name))))


def move_tests_of_totals(select: exp.Select) -> None:
    """Move `WHERE COUNT(*) > 3` to HAVING."""
    tests = [
        test
        for test in conditions(select)
        if isinstance(test.this, exp.AggFunc) and not test.find(exp.Select)
    ]
    shown = [each.unalias().copy() for each in select.expressions if field_of(each.unalias())]
    if tests and (shown or select.args.get("group")):
        set_conditions(select, [each for each in conditions(select) if each not in tests])
        select.group_by(*([] if select.args.get("group") else shown), copy=False)
        select.having(*tests, copy=False)


def keep_the_unmatched(select: exp.Select) -> None:
    """A test that the joined key is NULL needs a LEFT JOIN."""
    tests = [test.this for test in conditions(select) if isinstance(test, exp.Is)]
    for join in select.args.get("joins") or ():
        ends = (join.args.get("on") or exp.null()).find_all(exp.Column)
        if any(end in tests and end.table == join.this.alias_or_name for end in ends):
            join.set("kind", None)
            join.set("side", "LEFT")


def match_both_values(select: exp.Select, schema: Schema) -> None:
    """No row has two values in one column. Give the things that have a row for each.

    Where each thing has only one row, "York and Hull" means either.
    """
    tests = [t for t in conditions(select) if isinstance(t, exp.EQ) and t.expression.is_string]
    same = [test for test in tests if test.this == tests[0].this]
    shown = [field for each in select.expressions if (field := field_of(each.unalias()))]
    is_plain = len(shown) == len(select.expressions) and not any(own(select, exp.Group))
    if len({test.expression.name for test in same}) < 2 or not is_plain:
        return
    column = same[0].this
    among = column.isin(*(test.expression.copy() for test in same))
    set_conditions(select, [*(each for each in conditions(select) if each not in same), among])
    if len(scope_of(select)) > 1 or not any(map(schema.is_unique, shown)):
        values = exp.Count(this=exp.Distinct(expressions=[column.copy()]))
        select.group_by(*(each.unalias().copy() for each in select.expressions), copy=False)
        select.having(values.eq(len(same)), copy=False)
