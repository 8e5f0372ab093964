"""Batch input as a spreadsheet saves it: CSV or TSV with a header."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from agent_cli.config.option_rules import fold
from agent_cli.core.errors import ConfigError

DELIMITERS = (",", ";", "\t")
ONE_COLUMN = "\0"
"""No text holds it, so commas in a lone column need no quotes."""
HEADER_LINES = 20
"""How far down the header may be, below a title."""


@dataclass(frozen=True)
class Columns:
    """The names of the columns, or of the JSON keys."""

    prompt: str = "prompt"
    id: str = "id"


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]
    has_title: bool


def split_lines(text: str) -> Iterator[str]:
    """With their ends, one at a time. Only a line feed ends one."""
    return (match[0] for match in re.finditer(r".*\n|.+", text))


def find_header(text: str, columns: Columns, *, surely_table: bool) -> Header | None:
    """The first line with a cell that names the prompt column. That also gives the delimiter."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    has_title = False
    for number, line in enumerate(islice(split_lines(text), HEADER_LINES), 1):
        for delimiter in (*filter(line.__contains__, DELIMITERS), ONE_COLUMN):
            names = next(csv.reader([line], delimiter=delimiter), [])
            if fold(columns.prompt) in map(_heading, names) and (
                surely_table or _is_no_prose(names, columns, has_title)
            ):
                return Header(number, delimiter, [_cell(n).strip('"') for n in names], has_title)
        has_title |= bool(line.strip(' \u3000\t\n,;"')) and not line.startswith("sep=")
    return None


def read_records(text: str, header: Header) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    """Each record's first line number, and its cells with their column names."""
    lines = islice(split_lines(text), header.line, None)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    width = max(index for index, name in enumerate(header.names, 1) if name)
    number = header.line + 1
    try:
        for record in reader:
            cells = list(map(_cell, record))
            if any(cells[width:]):
                raise ConfigError(
                    f"line {number}: it has {len(cells)} cells, and the header has {width}. "
                    f"Put double quotes around a cell that holds {header.delimiter!r}."
                )
            # Files that were joined repeat the header.
            if any(cells) and cells != header.names:
                yield number, list(zip(header.names, cells, strict=False))
            number = header.line + reader.line_num + 1
    except csv.Error as error:
        raise ConfigError(
            f"line {number}: a quote is out of place ({error}). A cell that starts with a double "
            "quote must end with one, and those inside it are written twice."
        ) from None


def _is_no_prose(names: list[str], columns: Columns, has_title: bool) -> bool:
    """Among plain prompts, "Define model, prompt, token" is no header."""
    if len(names) == 1:
        return not has_title
    has_id = fold(columns.id) in map(_heading, names)
    return (has_id and not has_title) or not any(name.startswith(" ") for name in names)


def _heading(cell: str) -> str:
    return fold(cell).strip('"')


def _cell(text: str) -> str:
    return text.strip().strip("\ufeff\x1a").strip()
