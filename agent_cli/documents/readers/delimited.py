"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from agent_cli.documents.content import Cell, Document, Sheet, UnreadableError

# A comma comes last, as it also stands inside numbers and sentences.
_DELIMITERS = "\t;|,"
_DECLARED = re.compile(r'"?sep=(.)"?[^\S\r\n]*[\r\n]+')
_SAMPLE_CHARACTERS = 30_000
_SAMPLE_ROWS = 60


def read_delimited(text: str) -> Document:
    text = text.removesuffix("\x1a")
    if declared := _DECLARED.match(text):
        text, delimiter = text[declared.end() :], declared[1]
    else:
        sample = text[:_SAMPLE_CHARACTERS]
        delimiter = max(_DELIMITERS, key=lambda candidate: _fit(sample, candidate))
        delimiter = delimiter if _fit(sample, delimiter)[0] else ","
    rows: list[list[Cell]] = []
    lines = io.StringIO(text, newline="")
    try:
        # An open quotation mark swallows the rest of the file, and this last row with it.
        rows += csv.reader([*lines, "\0"], delimiter=delimiter, skipinitialspace=True)  # type: ignore[arg-type]
    except csv.Error as error:
        raise _open_quote(len(rows) + 1) from error
    if rows.pop() != ["\0"]:
        raise _open_quote(len(rows) + 1)
    return Document(sheets=[Sheet("", rows, delimiter=delimiter)])


def _fit(sample: str, delimiter: str) -> tuple[int, int]:
    """How many rows it splits alike, and into how many cells. `csv.Sniffer` fails at a title."""
    if delimiter not in sample:
        return 0, 0
    rows = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True)
    widths = Counter(len(row) for row in islice(rows, _SAMPLE_ROWS) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _open_quote(row: int) -> UnreadableError:
    return UnreadableError(f"a quotation mark in row {row} is never closed. Close or remove it.")
