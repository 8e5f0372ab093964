"""What a reader finds in a file, free of its format."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent_cli.core.errors import ConfigError


@dataclass(frozen=True, slots=True)
class Formatted:
    """A number with what its cell's format shows around it, such as a currency."""

    value: float
    before: str
    after: str


Cell = str | int | float | bool | datetime.date | datetime.time | datetime.timedelta | Formatted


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
    rows: Sequence[Sequence[Cell]]
    merged: Sequence[tuple[tuple[int, int], tuple[int, int]]] = ()
    """The first and last cell of each merged range, as (row, column)."""
    delimiter: str = ""
    """Of a CSV file."""
    notes: Sequence[str] = ()
    """What may make a figure from it wrong, such as a hidden row."""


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
        return f"{cell:.15g}" if abs(cell) < 1e13 else repr(cell).removesuffix(".0")
    if isinstance(cell, Formatted):
        return f"{'-' * (cell.value < 0)}{cell.before}{cell_text(abs(cell.value))}{cell.after}"
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        text = f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}"
        return f"{text}:{seconds:02}" if seconds else text
    if isinstance(cell, datetime.time):
        return cell.isoformat("seconds" if cell.second else "minutes").removeprefix("0")
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return str(cell)


def labelled(names: Sequence[str], cells: Sequence[str]) -> str:
    pairs = zip(names, cells, strict=True)
    return "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
