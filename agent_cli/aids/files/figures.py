"""A checked query's result in words: the figure or table, and a line on what was counted."""

import re
from collections.abc import Sequence

from sqlglot import exp

from agent_cli.aids.files.phrases import Phrases
from agent_cli.documents.asking.binding import conditions, field_of, fields_in, scope_of
from agent_cli.documents.asking.checking import Checked
from agent_cli.documents.asking.mentions import Asked
from agent_cli.documents.asking.schema import Schema
from agent_cli.documents.sql import QueryError
from agent_cli.documents.tables.columns import Value

_SIGNS: dict[type, str] = {
    exp.EQ: "=",
    exp.NEQ: "≠",
    exp.GT: ">",
    exp.GTE: "≥",
    exp.LT: "<",
    exp.LTE: "≤",
}
_LEADING_UNITS = "$£€¥"
_LISTED_IN_A_LINE, _LONGEST_CELL = 10, 300


class Figure:
    def __init__(self, checked: Checked, asked: Asked, words: Phrases) -> None:
        self._checked, self._asked, self._words = checked, asked, words
        self._schema = asked.schema
        select = checked.core or checked.tree.find(exp.Select)
        assert select
        self._select = select
        self._columns = [each.unalias() for each in select.expressions]

    def text(self) -> str:
        rows, words = self._checked.result.rows, self._words
        used = self._count(exp.Star())
        if not used or all(cell is None for row in rows for cell in row):
            absence = words.no_rows.format(files=self._files(), where=self._where() or "…")
            is_count = rows == [(0,)] and isinstance(self._columns[0], exp.Count)
            return f"{self._rows(rows)}\n\n{absence}" if is_count else absence
        form = {"rows": self._rows, "comparison": self._comparison, "readings": self._readings}
        return f"{form[self._checked.form](rows)}\n\n{self._scope(used)}"

    def _rows(self, rows: list[tuple[Value, ...]]) -> str:
        result = self._checked.result
        columns: Sequence[exp.Expr] = self._columns
        if len(columns) != len(result.names) or any(column.is_star for column in columns):
            columns = [exp.column(name) for name in result.names]
        labels = [self._label(column) for column in columns]
        cells = [[self._shown(*pair) for pair in zip(row, columns, strict=True)] for row in rows]
        if len(labels) == 1 and field_of(columns[0]):
            # A join repeats a name once for each row that it matches.
            is_joined = self._select.args.get("joins") and isinstance(rows[0][0], str)
            cells = (
                [[cell] for cell in dict.fromkeys(row[0] for row in cells)] if is_joined else cells
            )
        if len(cells) == 1:
            return "; ".join(
                f"{label}: {cell}" for label, cell in zip(labels, cells[0], strict=True)
            )
        if len(labels) == 1 and len(cells) <= _LISTED_IN_A_LINE:
            mark = "; " if any("," in cell for (cell,) in cells) else ", "
            return f"{labels[0]}: {mark.join(cell for (cell,) in cells)}"
        rules = ["-:" if isinstance(value, int | float) else "-" for value in rows[0]]
        lines = ([cell.replace("|", r"\|") for cell in row] for row in [labels, rules, *cells])
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def _comparison(self, rows: list[tuple[Value, ...]]) -> str:
        column, words = self._columns[0], self._words
        *sides, (_, both) = rows
        shown = [f"{_plain(name)}: {self._shown(value or 0, column)}" for name, value in sides]
        first, second = (float(value or 0) for _, value in sides)
        difference = self._shown(round(abs(second - first), 8), column)
        if len(self._asked.periods) == 2:
            growth = f" ({(second - first) / abs(first):+.1%})" if first else ""
            difference = f"{'-' if second < first else '+'}{difference}{growth}"
        return words.comparison.format(
            what=self._label(column),
            sides="; ".join(shown),
            difference=difference,
            both=self._shown(both, column),
        )

    def _readings(self, rows: list[tuple[Value, ...]]) -> str:
        total = self._columns[1]
        found = {
            reading: ", ".join(
                f"{_plain(name)} ({self._shown(value, total)})"
                for of, name, value in rows
                if of == reading
            )
            for reading in ("total", "row")
        }
        return self._words.readings.format(what=self._label(total.this), **found)

    def _scope(self, used: int) -> str:
        words, schema, result = self._words, self._schema, self._checked.result
        names = [name for name in scope_of(self._select).values() if name]
        # A join has a row for each row of the table that points to the others.
        parents = {k.parent.table for k in schema.keys if k.child.table in names}
        sizes = (schema.layer.size(schema.tables[n]) for n in set(names) - parents or names)
        size = max(sizes, default=used)
        where = self._where()
        parts = [
            (words.some_rows if used < size else words.all_rows).format(
                used=used, size=size, files=self._files()
            )
            + (words.where.format(where) if where else "")
            + words.stop
        ]
        for total in self._select.find_all(exp.Sum, exp.Avg):
            field = field_of(total.this)
            if (
                field
                and total.parent_select is self._select
                and (gaps := used - self._count(total.this))
            ):
                parts.append(words.empty_cells.format(count=gaps, column=field.column))
        if left_out := sum(table.left_out for table in result.tables):
            parts.append(words.left_out.format(count=left_out))
        parts += [words.tied] * bool(self._select.meta.get("tied"))
        parts += [words.more.format(count=len(result.rows))] * result.more
        named = [m.cells[0][1] for m in self._asked.mentions if not m.is_sure and len(m.words) > 2]
        parts += [words.not_limited.format(_plain(n)) for n in named if n not in self._checked.sql]
        parts += [f"{note[0].upper()}{note[1:]}." for note in self._notes()]
        return " ".join(dict.fromkeys(parts))

    def _notes(self) -> list[str]:
        """What was assumed in reading the rows, and the columns that were used."""
        used = dict.fromkeys(fields_in(self._checked.tree))
        columns = [self._schema.fields[field] for field in used]
        remarks = [remark for table in self._checked.result.tables for remark in table.remarks]
        return [*(f"column {c.name} {c.note}" for c in columns if c.note), *remarks]

    def _count(self, what: exp.Expr) -> int:
        counting = self._select.select(exp.Count(this=what.copy()), append=False)
        for clause in ("group", "having", "order", "limit", "offset", "distinct"):
            counting.set(clause, None)
        try:
            if scope_of(self._select):
                return int(self._schema.layer.select(counting.sql("sqlite"), 1).rows[0][0] or 0)
        except QueryError:  # Its filter names one of its results.
            pass
        return sum(map(self._schema.layer.size, self._checked.result.tables))

    def _files(self) -> str:
        sheets: dict[str, list[str]] = {}
        for table in self._checked.result.tables:
            sheets.setdefault(table.path, []).extend([table.sheet] * bool(table.sheet))
        return ", ".join(f"{p} ({', '.join(s)})" if s else p for p, s in sheets.items())

    def _where(self) -> str:
        having = self._select.args.get("having")
        parts = [*conditions(self._select), *([having.this] if having else [])]
        return ", ".join(map(self._condition, parts))

    def _condition(self, test: exp.Expr) -> str:
        test = test.unnest()
        if isinstance(test, exp.Or):
            return self._words.either.join(map(self._condition, (test.this, test.expression)))
        if isinstance(test, exp.Between):
            ends = dict.fromkeys(test.args[end].name for end in ("low", "high"))
            return f"{self._label(test.this)} = {' – '.join(ends)}"
        if isinstance(test, exp.In) and test.expressions:
            values = self._words.either.join(_plain(each.name) for each in test.expressions)
            return f"{self._label(test.this)} = {values}"
        if type(test) in _SIGNS and isinstance(test.expression, exp.Literal):
            return f"{self._label(test.this)} {_SIGNS[type(test)]} {_plain(test.expression.name)}"
        return f"`{test.sql('sqlite').replace('`', '')}`"

    def _label(self, node: exp.Expr) -> str:
        node, fields = node.unnest(), fields_in(node)
        if isinstance(node, exp.Column):
            return _plain(node.name)
        kind = "distinct" if isinstance(node.this, exp.Distinct) else node.key
        if kind in ("max", "min") and fields and self._schema.kind(fields[0]) == "date":
            kind = "latest" if kind == "max" else "earliest"
        if isinstance(node, exp.Count) or (kind in self._words.operations and len(fields) == 1):
            name = fields[0].column if fields else ""
            label = self._words.operations[kind].format(_plain(name))
            return re.sub(r"(?i)^(total) \1", r"\1", label)
        is_conversion = isinstance(node, exp.Cast | exp.Anonymous | exp.Date | exp.TimeToStr)
        return fields[0].column if fields and is_conversion else self._words.result

    def _shown(self, value: Value, column: exp.Expr) -> str:
        if not isinstance(value, int | float):
            return "-" if value is None else _plain(value)
        unit = _unit(column, self._schema)
        if field_of(column) and not unit:
            return f"{value:.15g}"
        is_money = bool(unit) and unit in _LEADING_UNITS
        places = 2 if is_money or abs(value) >= 100 or unit == "%" else 4
        digits = f"{abs(value):,.{places}f}"
        digits = digits.removesuffix(".00") if places == 2 else digits.rstrip("0").rstrip(".")
        if value and not digits.strip("0."):
            digits = f"{abs(value):.3g}"
        sign = "-" * (value < 0)
        return (
            f"{sign}{unit}{digits}" if is_money else f"{sign}{digits}{' ' * (len(unit) > 1)}{unit}"
        )


def _unit(node: exp.Expr, schema: Schema) -> str:
    if node.find(exp.Div):
        is_percent = any(each.name in ("100", "100.0") for each in node.find_all(exp.Literal))
        return "%" * is_percent
    fields = set(fields_in(node))
    is_plain = len(fields) == 1 and not node.find(exp.Count, exp.Mul)
    return schema.fields[fields.pop()].unit if is_plain else ""


def _plain(value: object) -> str:
    """A cell as text on one line, in which nothing is Markdown."""
    text = " ".join(str(value).split())
    text = f"{text[:_LONGEST_CELL]}…" if text[_LONGEST_CELL:] else text
    return re.sub(r"[*`]|\](?=\()|<(?=\w)", lambda found: f"\\{found[0]}", text)
