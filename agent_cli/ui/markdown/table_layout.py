"""Tables that fit the window and lose no text."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from agent_cli.ui.markdown import inline
from agent_cli.ui.markdown.flow import Flow, wrap_spans
from agent_cli.ui.markdown.spans import Span, to_ansi, width_of

Cell = list[Span]
_GAP = 2
_NARROWEST = 12
_BETWEEN_PAIRS = (" · ", "dim")
_WORD = re.compile("[!-~]+")
_DIVIDER = re.compile(r":?-+:?")
_FIGURE = re.compile(r"([$£€¥]?)([0-9]{1,30}(?:,[0-9]{3}){0,9}(?:\.[0-9]+)?) ?(\D*)")
_LONGEST_BAR, _SHORTEST_BAR = 20, 5


def render(lines: list[str], width: int) -> list[str] | None:
    """None where the lines are no Markdown table after all."""
    rows = [_split(line) for line in lines]
    if len(rows) < 2 or not all(_DIVIDER.fullmatch(cell) for cell in rows[1]):
        return None
    size = max(map(len, rows))
    header, dividers, *body = [row + [""] * (size - len(row)) for row in rows]
    cells = [[inline.parse(cell) for cell in row] for row in [header, *body]]
    return lay_out(cells, [_alignment(divider) for divider in dividers], width)


def lay_out(rows: list[list[Cell]], aligns: Sequence[str], width: int) -> list[str]:
    """The first row is the header."""
    header = [[(text, f"{style} bold") for text, style in cell] for cell in rows[0]]
    natural = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    # The first column names the row, and a name that is broken cannot be copied.
    names = (word for row in rows for text, _ in row[0] for word in _WORD.findall(text))
    longest_name = max(map(len, names), default=0)
    widths = _fit(natural, width - _GAP * (len(natural) - 1), longest_name)
    if widths is None:
        return _as_records(header, rows[1:], width)
    rule = [[("─" * size, "dim")] for size in widths]
    drawn = [_row(row, widths, aligns) for row in [header, rule, *rows[1:]]]
    if list(aligns[1:]) == ["right"]:
        # Half the room, as Japanese terminals may draw a block two cells wide.
        room = min(_LONGEST_BAR, (width - sum(widths) - 2 * _GAP) // 2)
        for lines, bar in zip(drawn[2:], _bars([row[1] for row in rows[1:]], room), strict=False):
            lines[0] += " " * _GAP + to_ansi([(bar, "dim")]) if bar else ""
    return [line for lines in drawn for line in lines]


def _bars(column: list[Cell], room: int) -> list[str]:
    """For figures of one unit that differ visibly, which years and codes seldom do."""
    matches = (_FIGURE.fullmatch("".join(text for text, _ in cell)) for cell in column)
    figures = [figure for figure in matches if figure]
    units = {(figure[1], figure[3]) for figure in figures}
    if room < _SHORTEST_BAR or len(figures) < len(column) or len(units) != 1:
        return []
    values = [float(figure[2].replace(",", "")) for figure in figures]
    largest = max(values)
    if min(values) >= 0.9 * largest:
        return []
    return ["█" * round(room * value / largest) for value in values]


def _split(line: str) -> list[str]:
    inner = re.sub(r"^\||(?<!\\)\|$", "", line.strip())
    return [cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", inner)]


def _alignment(divider: str) -> str:
    if divider.endswith(":"):
        return "centre" if divider.startswith(":") else "right"
    return "left"


def _fit(natural: list[int], room: int, first_at_least: int) -> list[int] | None:
    """Narrow the widest columns first. None where they would be too narrow to read."""
    for cap in range(max(room, _NARROWEST), _NARROWEST - 1, -1):
        widths = [min(size, cap) for size in natural]
        widths[0] = max(widths[0], first_at_least)
        if sum(widths) <= room:
            return widths
    return None


def _row(cells: list[Cell], widths: list[int], aligns: Sequence[str]) -> list[str]:
    wrapped = [
        [cell] if width_of(cell) <= size else wrap_spans(cell, size)
        for cell, size in zip(cells, widths, strict=True)
    ]
    lines = []
    for parts in zip_longest(*wrapped):
        padded = map(_pad, parts, widths, aligns)
        lines.append((" " * _GAP).join(padded).rstrip())
    return lines


def _pad(part: Cell | None, width: int, align: str) -> str:
    gap = width - width_of(part or [])
    before = {"left": 0, "centre": gap // 2, "right": gap}[align]
    return " " * before + to_ansi(part or []) + " " * (gap - before)


def _as_records(header: list[Cell], rows: list[list[Cell]], width: int) -> list[str]:
    """For a narrow window: each row becomes a group of `heading: value` pairs."""
    lines: list[str] = []
    for row in rows or [[[] for _ in header]]:
        packed: list[Cell] = []
        for heading, cell in zip(header, row, strict=True):
            pair = [*heading, (": ", ""), *cell]
            if packed and width_of([*packed[-1], _BETWEEN_PAIRS, *pair]) <= width:
                packed[-1] += [_BETWEEN_PAIRS, *pair]
            else:
                packed.append(pair)
        for pairs in packed:
            flow = Flow(width, hang=[("  ", "")])
            flow.add(pairs)
            lines += map(to_ansi, flow.finish())
        lines.append("")
    return lines[:-1]
