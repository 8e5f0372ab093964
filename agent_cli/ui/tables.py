"""Tables: fitted to the window on a terminal, and one line a row elsewhere.

`rich.table` is not used: with its import, a table of ten rows takes 35 ms of CPU against our 15. It
also cuts cells short in a narrow window, where ours become `heading: value` pairs.
"""

import sys
from collections.abc import Collection, Iterable, Sequence
from typing import TextIO

from agent_cli.ui.text import can_draw, cells, columns, fitted, one_line


def print_table(
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    right: Collection[str] = (),
    title: str | None = None,
    stream: TextIO | None = None,
) -> None:
    """`right` names the columns to align right. A cell that is None shows as a dash."""
    stream = stream or sys.stdout
    texts = [[_cell(value) for value in row] for row in [headers, *rows]]
    flush_right = [header in right for header in headers]
    if can_draw(stream):
        from agent_cli.ui.markdown.table_layout import lay_out

        spans = [[[(cell, "")] for cell in row] for row in texts]
        aligns = ["right" if flush else "left" for flush in flush_right]
        lines = lay_out(spans, aligns, columns(stream) - 1)
    else:
        lines = _plain_lines(texts, flush_right)
    heading = [fitted(one_line(title), stream)] if title else []
    print(*heading, *lines, sep="\n", file=stream, flush=True)


def _cell(value: object) -> str:
    return "-" if value is None else one_line(" ".join(str(value).splitlines()))


def _plain_lines(texts: list[list[str]], flush_right: list[bool]) -> list[str]:
    widths = [max(map(cells, column)) for column in zip(*texts, strict=True)]
    lines = []
    for row in texts:
        padded = []
        for cell, width, flush in zip(row, widths, flush_right, strict=True):
            gap = " " * (width - cells(cell))
            padded.append(gap + cell if flush else cell + gap)
        lines.append("  ".join(padded).rstrip())
    return lines
