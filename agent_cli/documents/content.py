"""What a reader finds in a file, free of its format."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent_cli.core.errors import ConfigError

Cell = str | int | float | bool | datetime.date | datetime.time | datetime.timedelta


class UnreadableError(ConfigError):
    """The message is the reason and the fix, with no file name: `it is locked. Save a copy…`."""


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, a heading or a row of a table in running text."""

    text: str
    page: int | None = None
    level: int = 0
    """1 to 9 for a heading."""


@dataclass(frozen=True)
class Sheet:
    name: str
    """Empty for a CSV file."""
    rows: list[list[Cell]]
    merged: Sequence[tuple[tuple[int, int], tuple[int, int]]] = ()
    """The first and last cell of each merged range, as (row, column)."""
    delimiter: str = ""
    """Of a CSV file."""


@dataclass(frozen=True)
class Document:
    blocks: list[Block] = field(default_factory=list)
    sheets: list[Sheet] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """What could not be read, where the rest could."""
    is_database: bool = False


def cell_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell.strip().replace("\xa0", " ")
    if isinstance(cell, float):
        # Spreadsheets show 15 digits, which hides the noise of binary fractions.
        return f"{cell:.15g}"
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return str(cell)


def row_blocks(rows: Sequence[Sequence[str]]) -> list[Block]:
    """The rows of a table in running text, each with its headings so that it can stand alone."""
    rows = [row for row in rows if any(row)]
    header = rows[0] if rows else ()
    # Two columns are as often labels and values, with no header.
    if len(rows) < 2 or len(header) < 3 or not all(_is_label(cell) for cell in header):
        return [Block(" | ".join(filter(None, row))) for row in rows]
    return [
        Block(labelled(header, row) if len(row) == len(header) else " | ".join(filter(None, row)))
        for row in rows[1:]
    ]


def labelled(names: Sequence[str], cells: Sequence[str]) -> str:
    pairs = zip(names, cells, strict=True)
    return "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)


def _is_label(cell: str) -> bool:
    return len(cell) <= 40 and not cell[:1].isdigit()
