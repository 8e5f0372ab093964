"""What the readers of running text share: tables with merged cells, and raised figures."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agent_cli.documents.content import Block, labelled

RAISED, LOWERED, LEVEL = "\x01", "\x02", "\x03"
"""Marks for where a superscript or a subscript starts, and where either ends."""
_SHIFTED = re.compile(f"([{RAISED}{LOWERED}])([^{RAISED}{LOWERED}{LEVEL}]*){LEVEL}")
_MARKS = re.compile(f"[{RAISED}{LOWERED}{LEVEL}]")
_PERIOD = re.compile(r"(19|20)\d\d\b.*|\d+(年度?|月)")
_WIDEST_SPAN = 64


class Spanning(NamedTuple):
    text: str
    across: int = 1
    down: int = 1


def with_shifts(text: str) -> str:
    """`10^5` for a power. Run together, its figures would read as another number."""
    if LEVEL not in text:
        return text

    def spelt(found: re.Match[str]) -> str:
        after_digit = text[max(found.start() - 1, 0) : found.start()].isdigit()
        is_figure = bool(re.match(r"[-−+]?\d", found[2]))
        is_power = is_figure or (after_digit and found[2] in ("n", "x", "k"))
        if found[1] == RAISED:
            return f"^{found[2]}" if is_power else found[2]
        return f"_{found[2]}" if is_figure and after_digit else found[2]

    # A superscript may be stored as several runs.
    text = re.sub(
        f"([{RAISED}{LOWERED}])[^{LEVEL}]*{LEVEL}(?:\\1[^{LEVEL}]*{LEVEL})+",
        lambda run: run[0].replace(f"{LEVEL}{run[1]}", ""),
        text,
    )
    return _MARKS.sub("", _SHIFTED.sub(spelt, text))


def spread(rows: Iterable[Sequence[Spanning]]) -> list[list[Spanning]]:
    """A cell for each column of each row. One that a neighbour covers has 0 as that span."""
    grid: list[list[Spanning]] = []
    hanging: dict[int, tuple[Spanning, int]] = {}
    for number, cells in enumerate(rows):
        hanging = {at: each for at, each in hanging.items() if each[1] > number}
        row = {at: cell._replace(down=0) for at, (cell, _) in hanging.items()}
        at = 0
        for cell in cells:
            while at in row:
                at += 1
            for step in range(min(max(cell.across, 1), _WIDEST_SPAN)):
                row[at] = cell._replace(across=0) if step else cell
                hanging[at] = row[at], number + cell.down
                at += 1
        grid.append([row.get(at, Spanning("")) for at in range(max(row, default=-1) + 1)])
    return grid


def table_blocks(grid: Sequence[Sequence[Spanning]], page: int | None = None) -> list[Block]:
    """A table's rows, each with its headings so that it can stand alone."""
    rows = [row for row in grid if any(cell.text for cell in row)]
    texts = [[cell.text if cell.across else "" for cell in row] for row in rows]
    start = int(len(rows) > 2 and rows[0][0].across >= len(rows[1]) > 1)
    end = start + 1
    while end + 1 < len(rows) and _has_groups(rows[end - 1]) and _are_labels(rows[end]):
        end += 1
    # Two columns are as often labels and values, with no header.
    if len(rows) <= end or len(rows[start]) < 3 or not _are_labels(rows[start]):
        return [Block(_plain(row), page) for row in texts]
    columns = zip(*rows[start:end], strict=False)
    names = [" ".join(dict.fromkeys(cell.text for cell in column)).strip() for column in columns]
    lines = [
        labelled(names, row) if len(row) == len(names) and any(row[1:]) else _plain(row)
        for row in texts[end:]
    ]
    return [Block(line, page) for line in [*map(_plain, texts[:start]), *lines]]


def _plain(cells: Sequence[str]) -> str:
    """An empty cell among others leaves a trace, or the next would be taken for it."""
    return " | ".join(cells).strip("| ")


def _has_groups(row: Sequence[Spanning]) -> bool:
    return any(cell.across > 1 and cell.down for cell in row[1:])


def _are_labels(row: Sequence[Spanning]) -> bool:
    periods = [cell for cell in row[1:] if _PERIOD.fullmatch(cell.text)]
    figures = [cell for cell in row if cell.text[:1].isdigit()]
    return all(len(cell.text) <= 40 for cell in row) and (
        not figures or len(figures) == len(periods) > 1
    )
