"""Holding a query's filters to the cells, and to the question."""

import difflib
import re
from collections.abc import Iterator

from sqlglot import exp

from agent_cli.documents.asking.binding import (
    Binder,
    Flaw,
    conditions,
    field_of,
    fields_in,
    set_conditions,
)
from agent_cli.documents.asking.mentions import Asked
from agent_cli.documents.asking.schema import Field, Schema, folded, squeezed
from agent_cli.documents.naming import name_terms
from agent_cli.documents.sql import literal
from agent_cli.documents.terms import key_terms

_NEARLY, _FEW_VALUES, _MAX_COMPARED = 0.84, 8, 5000
_HARMLESS_NUMBERS = {0, 1, 100}
# A column may be headed with the name of one of SQL's own operations.
_OPERATIONS = name_terms("total sum average count number highest lowest max min rank 合計 平均")
_PLACEHOLDERS = name_terms("name total")


def tests_in(tree: exp.Expr) -> Iterator[tuple[exp.Column, Field, exp.Literal]]:
    """Each place where a column is tested for being a value, or for not being it."""
    for test in list(tree.find_all(exp.EQ, exp.NEQ, exp.In, exp.Like, exp.ILike)):
        column = test.this.this if isinstance(test.this, exp.Lower | exp.Upper) else test.this
        for value in test.expressions or [test.args.get("expression")]:
            if (field := field_of(column)) and isinstance(value, exp.Literal):
                yield column, field, value


def match_cells(tree: exp.Expr, schema: Schema) -> None:
    """Spell each value as the cells do. Raises `Flaw` where no cell has it."""
    for column, field, value in tests_in(tree):
        if schema.kind(field) == "date" or not value.parent:
            continue
        test, cells = value.parent, _cells_like(value.name, schema, field)
        if not cells:
            known = list(schema.values(field))
            listed = f" It has {', '.join(map(literal, known))}." * (len(known) <= _FEW_VALUES)
            message = f"No row has {literal(value.name)} in {schema.spelled(field)}.{listed}"
            raise Flaw("no cell", message, f"{field.column}: {value.name.strip('%')}")
        if test.this is not column:
            test.this.replace(column)
        if isinstance(test, exp.Like | exp.ILike) and "%" in value.name:
            continue
        if len(cells) == 1:
            value.replace(exp.convert(cells[0]))
        elif isinstance(test, exp.In):
            test.set(
                "expressions",
                [*(e for e in test.expressions if e is not value), *map(exp.convert, cells)],
            )
        else:
            among = column.isin(*cells)
            test.replace(among.not_() if isinstance(test, exp.NEQ) else among)


def drop_echoes(tree: exp.Expr, schema: Schema) -> None:
    """Leave out a filter that only repeats a heading, as `plant = 'Plant'` does."""
    for _, field, value in tests_in(tree):
        test, select, text = value.parent, value.parent_select, squeezed(value.name)
        names = (field.column, schema.labels[field.table])
        is_echo = len(text) > 3 and (
            any(squeezed(name).startswith(text) for name in names)
            or frozenset() < name_terms(value.name) <= _PLACEHOLDERS.union(*map(name_terms, names))
        )
        if (
            is_echo
            and select
            and isinstance(test, exp.EQ)
            and not _cells_like(value.name, schema, field)
        ):
            set_conditions(select, [each for each in conditions(select) if each is not test])
            tree.meta.setdefault("echoed", []).append(field.column)


def move_values(tree: exp.Expr, asked: Asked, binder: Binder) -> None:
    """Where a value that the question names is sought in the wrong column, seek it in its own."""
    schema = asked.schema
    for column, field, value in tests_in(tree):
        text, select = folded(value.name).strip("%"), column.parent_select
        if not value.is_string or not select or _cells_like(value.name, schema, field):
            continue
        homes = [
            home
            for mention in asked.mentions
            for home, cell in mention.cells
            if text in (mention.words, folded(cell))
            and schema.path([field.table], home.table) is not None
        ]
        if homes and column.parent:
            column.replace(binder.column(select, min(homes, key=lambda h: h.table != field.table)))


def account(tree: exp.Expr, asked: Asked, earlier: str = "") -> None:
    """Raise `Flaw` if the query leaves out a value of the question, or adds one of its own.

    `earlier` is the query that a follow-up builds on, whose values it may keep.
    """
    literals = list(tree.find_all(exp.Literal))
    texts = [folded(each.name).strip("%") for each in literals if each.name.strip("%")]
    for mention in asked.mentions:
        is_used = any(
            mention.words.removesuffix("s") in text or text in (folded(c) for _, c in mention.cells)
            for text in texts
        )
        if mention.is_sure and not is_used:
            field, cell = mention.cells[0]
            message = f"The query must use {asked.schema.spelled(field)} = {literal(cell)}."
            raise Flaw("unaccounted", message, cell if mention.is_whole else mention.words)
    named = [*texts, *(folded(column.name) for column in tree.find_all(exp.Column))]
    for period in asked.unapplied:
        if not period.words.isdigit() and not any(period.words[:3] in text for text in named):
            raise Flaw("unaccounted", f"The query must use {period.words}.", period.words)
    used = {float(n) for text in texts for n in re.findall(r"\d+(?:\.\d+)?", text.replace(",", ""))}
    used |= {float(o.expression.name) + 1 for o in tree.find_all(exp.Offset) if o.expression.is_int}
    for number, is_needed in asked.numbers.items():
        if is_needed and not {number, number / 100} & used:
            raise Flaw("unaccounted", f"The query must use {number:.15g}.", f"{number:.15g}")
    _account_columns(tree, asked)
    for each in literals:
        if _is_invented(each, asked) and folded(each.name) not in folded(earlier):
            message = f"The question does not ask for {each.sql()}. Leave that condition out."
            raise Flaw("unsound", message)


def _account_columns(tree: exp.Expr, asked: Asked) -> None:
    schema = asked.schema
    if any(each.is_star for select in tree.find_all(exp.Select) for each in select.expressions):
        return
    names = [*(field.column for field in fields_in(tree)), *schema.labels.values()]
    names += tree.meta.get("echoed", [])
    used = _OPERATIONS.union(*map(name_terms, names), *(key_terms(m.words) for m in asked.mentions))
    # In "how many players", the rows are what is counted.
    is_counting = bool(tree.find(exp.Count))
    for field in (field for table in asked.tables for field in schema.of(table)):
        is_counted = is_counting and schema.kind(field) != "number"
        is_when = asked.periods and schema.kind(field) == "date"
        if (
            asked.names(field)
            and name_terms(field.column) - used
            and not (is_counted or is_when or schema.is_id(field))
        ):
            raise Flaw("unaccounted", f"The query must use {schema.shown[field]}.", field.column)


def _is_invented(value: exp.Literal, asked: Asked) -> bool:
    test = value.parent
    if isinstance(test, exp.Mul) and not value.is_string:
        # Such as a rate of pay that no file has. A change of unit is a whole number.
        rate = float(value.name)
        return rate % 1 != 0 and not {rate, round(rate % 1 * 100, 6)} & asked.numbers.keys()
    if not isinstance(test, exp.Predicate):
        return False
    field, text = field_of(test.this), folded(value.name).strip("%")
    if not value.is_string:
        number = float(value.name)
        # "No bonus" is a 0, but only in a column that the question speaks of.
        is_spoken = not field or name_terms(field.column) & asked.terms
        is_one_of_many = number and field and len(asked.schema.values(field)) > 2
        is_flag = number in _HARMLESS_NUMBERS and is_spoken and not is_one_of_many
        is_said = {number, number * 100} & asked.numbers.keys() or text in asked.text
        return not (is_flag or is_said)
    named = {folded(cell) for mention in asked.mentions for _, cell in mention.cells}
    if not text or text in named or text in asked.text or key_terms(text).keys() & asked.terms:
        return False
    if difflib.get_close_matches(text, _runs(asked.text, len(text.split())), 1, _NEARLY):
        return False
    # The model is shown no cells, so one that it names unaided is its own reading of "French".
    spare = key_terms(asked.text).keys() - asked.covered
    is_cell = field and text in map(folded, asked.schema.values(field))
    if is_cell and any(len(term) > 3 and term[:2] == text[:2] for term in spare):
        return False
    # A code such as 'F' stands for a word of the question, whose first letter it is.
    return not (len(text) == 1 and re.search(rf"\b{re.escape(text)}\w", asked.text))


def _runs(text: str, size: int) -> list[str]:
    words = re.findall(r"\w+", text)
    return [" ".join(words[at : at + size]) for at in range(len(words))]


def _cells_like(text: str, schema: Schema, field: Field) -> list[str | float]:
    """The cells that a value is, or else is a word of, or else is a misspelling of."""
    wanted = folded(text)
    cells = [(folded(cell), cell) for cell in schema.values(field) if cell is not None]
    if "%" in wanted:
        parts = [re.escape(part).replace("_", ".") for part in wanted.split("%")]
        if len(parts) > 4:
            return [text]
        return [cell for plain, cell in cells if re.fullmatch(".*".join(parts), plain)]
    if re.fullmatch(r"-?\d+\.0+", wanted):
        wanted = wanted.partition(".")[0]
    for form in (wanted, wanted.removesuffix("s"), f"{wanted}s"):
        if same := [cell for plain, cell in cells if plain == form]:
            return same
    if not wanted or schema.kind(field) == "number":
        return [text] * (not wanted)
    word = re.compile(rf"(?<![a-z0-9]){re.escape(wanted)}(?![a-z0-9])")
    if holders := [cell for plain, cell in cells if word.search(plain)]:
        return holders
    digits = re.findall(r"\d+", wanted)
    alike = {
        plain: cell for plain, cell in cells[:_MAX_COMPARED] if re.findall(r"\d+", plain) == digits
    }
    near = difflib.get_close_matches(wanted, alike, 2, _NEARLY)
    return [alike[near[0]]] if len(near) == 1 else []
