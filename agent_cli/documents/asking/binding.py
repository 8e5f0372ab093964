"""Tying a model's SQL to the schema: its tables, its columns, and the joins between them."""

import logging
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

import sqlglot
from sqlglot import exp

from agent_cli.documents.asking.schema import Field, Key, Schema, squeezed
from agent_cli.documents.naming import name_terms
from agent_cli.documents.sql import identifier

Cause = Literal["no query", "no column", "no cell", "unaccounted", "unsound"]
_QUERY = re.compile(r"(?is)\b(?:SELECT\b|WITH \w+ AS\b)(?:'[^']*'|[^;])*?(?=;|```|\n\n|$)")
Scope = dict[str, str | None]
"""The table behind each alias, or None for a subquery."""

# It would warn on stderr about SQL that we go on to mend or refuse.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)


class Flaw(Exception):
    """Why a query cannot be trusted. The message is for the model, and `subject` for the person."""

    def __init__(self, cause: Cause, message: str, subject: str = "") -> None:
        super().__init__(message)
        self.cause, self.subject = cause, subject

    def is_about(self, terms: Collection[str]) -> bool:
        """Whether the tables lack something that has these terms, such as a question's."""
        lacking = name_terms(self.subject.rpartition(": ")[2])
        return self.cause in ("no column", "no cell") and bool(lacking.intersection(terms))


def parsed(reply: str) -> exp.Query:
    """The first query in a reply. Small models mix in other dialects."""
    found = _QUERY.search(reply)
    for dialect in ("sqlite", "tsql") if found else ():
        try:
            tree = sqlglot.parse_one(found[0] if found else "", dialect=dialect)
        except (sqlglot.errors.SqlglotError, RecursionError):
            continue
        if isinstance(tree, exp.Query) and all(s.expressions for s in tree.find_all(exp.Select)):
            return tree
    raise Flaw("no query", "Reply with one SQLite SELECT.")


def field_of(node: exp.Expr | None) -> Field | None:
    """The column that a bound node stands for."""
    found = node.meta.get("field") if isinstance(node, exp.Column) else None
    return found if isinstance(found, Field) else None


def fields_in(node: exp.Expr) -> list[Field]:
    return [field for column in node.find_all(exp.Column) if (field := field_of(column))]


def own(select: exp.Select, *kinds: type[exp.Expr]) -> Iterator[exp.Expr]:
    """A select's nodes of these kinds, less those of its subqueries."""
    return (node for node in list(select.find_all(*kinds)) if node.parent_select is select)


def conditions(select: exp.Select) -> list[exp.Expr]:
    """The parts of its WHERE that are joined by AND."""
    where = select.args.get("where")
    return _conjuncts(where.this) if where else []


def set_conditions(select: exp.Select, parts: Sequence[exp.Expr]) -> None:
    select.set("where", exp.Where(this=exp.and_(*parts)) if parts else None)


def scope_of(select: exp.Select) -> Scope:
    clauses = own(select, exp.From, exp.Join)
    return {c.this.alias_or_name: c.this.meta.get("table") for c in clauses}


class Binder:
    def __init__(self, schema: Schema, terms: Collection[str], shown: Sequence[str] = ()) -> None:
        """`terms` are the question's, which choose between two keys of the same tables."""
        self._schema, self._terms, self._shown = schema, terms, shown

    def bind(self, tree: exp.Query, *, mends: bool = True) -> None:
        """Put real names in place, and mend those that the schema makes certain. Raises `Flaw`."""
        derived = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
        for node in list(tree.find_all(exp.Table)):
            if node.name.lower() not in derived:
                table, select = self._table(node), node.parent_select
                is_made_up = squeezed(node.name) not in map(
                    squeezed, (table, self._schema.labels[table])
                )
                if (
                    is_made_up
                    and select
                    and isinstance(node.parent, exp.Join)
                    and table in scope_of(select).values()
                ):
                    node.parent.pop()
                node.meta["table"] = table
                node.set("this", _name(table))
                node.set("db", None)
        for select in list(tree.find_all(exp.Select)):
            if mends:
                self._mend_joins(select)
            aliases = {each.alias.lower() for each in select.expressions if each.alias}
            for column in own(select, exp.Column):
                is_alias = column.name.lower() in aliases and not column.text("table")
                is_alias = is_alias and not column.find_ancestor(exp.Alias, exp.AggFunc, exp.Where)
                if isinstance(column, exp.Column) and not (is_alias or field_of(column)):
                    self._bind_column(select, column)
            self.qualify(select)
        for test in tree.find_all(exp.In, exp.EQ) if mends else ():
            self._mend_membership(test)
        for join in tree.find_all(exp.Join) if mends else ():
            on, holder = join.args.get("on"), join.parent_select
            sides = {column.table for column in on.find_all(exp.Column)} if on else set()
            is_plain = (
                holder and None not in scope_of(holder).values() and not join.args.get("using")
            )
            if is_plain and len(sides) < 2:
                raise Flaw("unsound", "Nothing joins those tables. Use only one of them.")

    def column(self, select: exp.Select, field: Field) -> exp.Column:
        """A node for a field, whose table is joined to the select if it is not there yet."""
        if field.table not in scope_of(select).values():
            # Until now, its columns may have needed no table's name.
            for column in own(select, exp.Column):
                if field_of(column) and not column.text("table"):
                    column.set("table", _name(next(iter(scope_of(select)))))
            self._join(select, field.table)
        alias = next(alias for alias, table in scope_of(select).items() if table == field.table)
        node = exp.Column(this=_name(field.column), table=_name(alias))
        node.meta["field"] = field
        return node

    def qualify(self, select: exp.Select) -> None:
        """Leave a table's name off its columns where it is the only one in the query."""
        if len(list(select.root().find_all(exp.Table))) == 1:
            for column in own(select, exp.Column):
                column.set("table", None)

    def _mend_membership(self, test: exp.Expr) -> None:
        """In `id IN (SELECT id FROM other)`, compare the two ends of a key."""
        inner = (test.args.get("query") or test.args.get("expression") or test).unnest()
        outer = test.parent_select
        if not isinstance(inner, exp.Select) or not outer:
            return
        one, other = field_of(test.this), field_of(inner.expressions[0])
        if not one or not other or one.table == other.table or self._are_keyed(one, other):
            return
        if len(path := self._schema.path([one.table], other.table, self._terms) or []) == 1:
            ends = {end.table: end for end in (path[0].child, path[0].parent)}
            test.this.replace(self.column(outer, ends[one.table]))
            inner.expressions[0].replace(self.column(inner, ends[other.table]))

    def _are_keyed(self, *ends: Field) -> bool:
        keys = self._schema.keys
        one, other = ({end, *(key.parent for key in keys if key.child == end)} for end in ends)
        return bool(one & other) or squeezed(ends[0].column) == squeezed(ends[1].column) != "id"

    def _table(self, node: exp.Table) -> str:
        """By its name, or else the one that was shown and has the columns that are asked of it."""
        name, labels = node.name, self._schema.labels
        used = own(node.parent_select, exp.Column) if node.parent_select else ()
        columns = [column.name for column in used if not column.find_ancestor(exp.Join)]
        holders = [
            table
            for table in self._shown
            if columns and all(self._matches(c, [table], exact=True) for c in columns)
        ]
        exact = [t for t, label in labels.items() if squeezed(name) in map(squeezed, (t, label))]
        near = [t for t, label in labels.items() if name_terms(name) <= name_terms(label)]
        found = exact or holders or (near if name_terms(name) else []) or [*(self._shown or labels)]
        if len(found) != 1:
            raise Flaw("no column", f"There is no table {name}.", name)
        return found[0]

    def _matches(self, name: str, tables: Collection[str | None], *, exact: bool) -> list[Field]:
        """A near name differs only by its table's name, as `name` does from `shop_name`."""
        schema, terms = self._schema, name_terms(name)
        fields = [field for table in tables if table for field in schema.of(table)]
        if exact:
            same = [f for f in fields if name.lower() in (f.column.lower(), schema.shown[f])]
            return same or [f for f in fields if squeezed(f.column) == squeezed(name)]
        return [
            field
            for field in fields
            if terms
            and (own_terms := name_terms(field.column)) & terms
            and own_terms ^ terms <= name_terms(schema.labels[field.table])
        ]

    def _stated(self, select: exp.Select, column: exp.Column) -> list[str]:
        """The aliases that a column's qualifier may mean."""
        wanted, labels = squeezed(column.table), self._schema.labels
        scope = scope_of(select)
        return [alias for alias in scope if alias.lower() == column.table.lower()] or [
            alias
            for alias, table in scope.items()
            if table and column.table and wanted in (squeezed(table), squeezed(labels[table]))
        ]

    def _bind_column(self, select: exp.Select, column: exp.Column) -> None:
        if column.is_star or column.name.lower() == "rowid":
            column.set("table", next(map(_name, self._stated(select, column)), None))
            return None
        scope, outer = scope_of(select), select.parent_select
        stated = self._stated(select, column)
        places = [(select, stated), (outer, self._stated(outer, column) if outer else [])]
        for exact in (True, False):
            for holder, aliases in [*places, (select, list(scope))]:
                for alias in aliases if holder else ():
                    tables = [scope_of(holder or select)[alias]]
                    if len(found := self._matches(column.name, tables, exact=exact)) == 1:
                        return _point(column, found[0], alias)
            if None in scope.values():
                return None
        if field := self._elsewhere(select, column) or self._meant_key(select, column):
            return _point(column, field, self.column(select, field).table)
        if (
            column.this.quoted
            and isinstance(column.parent, exp.Predicate)
            and column.arg_key != "this"
        ):
            column.replace(exp.Literal.string(column.name))
            return None
        raise Flaw("no column", f"There is no column {column.name}.", column.name)

    def _elsewhere(self, select: exp.Select, column: exp.Column) -> Field | None:
        """The nearest column of that name in a table that the select can be joined to."""
        schema, here = self._schema, [table for table in scope_of(select).values() if table]
        exact, near = (self._matches(column.name, schema.tables, exact=e) for e in (True, False))
        paths = {field: schema.path(here, field.table, self._terms) for field in exact or near}
        ranked = {field: len(path) for field, path in paths.items() if path}
        if not ranked:
            # A single word of a longer name, where only one column has it.
            terms = name_terms(column.name)
            found = [
                f for t in here for f in schema.of(t) if terms and terms < name_terms(f.column)
            ]
            if not found and terms == {"name"}:
                found = [name for name in map(schema.name_of, here) if name]
            elif not found and "date" in terms and not (terms - {"date"}) & set(self._terms):
                found = [f for table in here for f in schema.of(table) if schema.kind(f) == "date"]
            return found[0] if len(found) == 1 else None
        nearest = {field for field, steps in ranked.items() if steps == min(ranked.values())}
        labelled = {
            f for f in nearest if squeezed(schema.labels[f.table]) == squeezed(column.table)
        }
        return found_ones.pop() if len(found_ones := labelled or nearest) == 1 else None

    def _meant_key(self, select: exp.Select, column: exp.Column) -> Field | None:
        """For `student_id`, the key of the students, or of the only table in the select."""
        schema, here = self._schema, [table for table in scope_of(select).values() if table]
        if "id" not in (terms := name_terms(column.name)):
            return None
        keys = [f for t in here for f in schema.of(t) if schema.is_id(f) and schema.is_unique(f)]
        named = [key for key in keys if name_terms(schema.labels[key.table]) == terms - {"id"}]
        is_counted = isinstance(column.find_ancestor(exp.AggFunc), exp.Count) and not here[1:]
        return next(iter(named or keys * is_counted), None)

    def _mend_joins(self, select: exp.Select) -> None:
        """Join along the keys, where the model joined along anything else."""
        joins, tables = select.args.get("joins") or [], list(scope_of(select).values())
        if not joins or None in tables or len(set(tables)) < len(tables):
            return
        start = [table for table in tables[:1] if table]
        if not all(self._schema.path(start, table or "") is not None for table in tables):
            return
        if all(self._is_keyed(select, join) for join in joins):
            return
        tests = [*conditions(select), *(join.args["on"] for join in joins if join.args.get("on"))]
        parts = (part for test in tests for part in _conjuncts(test))
        set_conditions(select, [p for p in parts if not (_is_link(p) or p == exp.true())])
        select.set("joins", None)
        written = {join.this.meta["table"]: join for join in joins}
        for table in written:
            self._join(select, table, written)

    def _is_keyed(self, select: exp.Select, join: exp.Join) -> bool:
        scope, ends = scope_of(select), []
        link = (join.args.get("on") or exp.null()).find(exp.EQ)
        for side in (link.this, link.expression) if link else ():
            if isinstance(side, exp.Column):
                tables = [scope[alias] for alias in self._stated(select, side) or scope]
                ends += self._matches(side.name, tables, exact=True)[:1]
        if len(ends) != 2 or join.this.meta["table"] not in {end.table for end in ends}:
            return False
        return ends[0].table != ends[1].table and self._are_keyed(*ends)

    def _join(
        self, select: exp.Select, table: str, written: dict[str, exp.Join] | None = None
    ) -> None:
        here = [each for each in scope_of(select).values() if each]
        path: list[Key] | None = self._schema.path(here, table, self._terms)
        if path is None:
            raise Flaw("unsound", f"Nothing joins {self._schema.labels[table]} to the others.")
        for key in path:
            new = (
                key.parent.table
                if key.child.table in scope_of(select).values()
                else key.child.table
            )
            join = (written or {}).get(new) or exp.Join(this=exp.Table(this=_name(new)))
            join.this.meta["table"] = new
            for part in ("using", "method", "kind"):
                join.set(part, None)
            select.append("joins", join)
            join.set("on", self.column(select, key.child).eq(self.column(select, key.parent)))


def _conjuncts(test: exp.Expr) -> list[exp.Expr]:
    return (
        [*_conjuncts(test.this), *_conjuncts(test.expression)]
        if isinstance(test, exp.And)
        else [test]
    )


def _is_link(test: exp.Expr) -> bool:
    """A name in quotation marks on the right is more often a text."""
    is_pair = isinstance(test.this, exp.Column) and isinstance(
        test.args.get("expression"), exp.Column
    )
    return (
        isinstance(test, exp.EQ)
        and is_pair
        and bool(test.expression.table or not test.expression.this.quoted)
    )


def _point(column: exp.Column, field: Field, alias: str) -> None:
    column.set("this", _name(field.column))
    column.set("table", _name(alias))
    column.meta["field"] = field


def _name(text: str) -> exp.Identifier:
    return exp.Identifier(this=text, quoted=identifier(text) != text)
