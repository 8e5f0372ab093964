"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from agent_cli.documents.content import Cell, Document, Sheet, UnreadableError
from agent_cli.documents.readers.limits import MAX_TEXT_BYTES

# A comma comes last, as it also stands inside numbers and sentences.
_DELIMITERS = "\t;|,"
_NO_DELIMITER = "\x1f"
_DECLARED = re.compile(r'"?sep=(.)"?[^\S\r\n]*[\r\n]+')
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_AMOUNT = re.compile(r"\W{0,2}\d+(?:[.,]\d{3})*(?:[.,]\d\d)?\W*")
_SAMPLE_ROWS = 60


class _PackedRows(Sequence[Sequence[Cell]]):
    """A list of strings for each row would take ten times the file's size."""

    def __init__(self) -> None:
        self.packed: list[bytes] = []

    def __len__(self) -> int:
        return len(self.packed)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return [row.decode().split("\0") for row in self.packed[at]]
        return self.packed[at].decode().split("\0")


def read_delimited(text: str) -> Document:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_BYTES))
    text = text.removesuffix("\x1a")
    if declared := _DECLARED.match(text):
        text, delimiter = text[declared.end() :], declared[1]
    else:
        delimiter = _delimiter(list(islice(filter(str.strip, _lines(text)), 5 * _SAMPLE_ROWS)))
    rows = _PackedRows()
    # An open quotation mark swallows the rest of the file, and this last row with it.
    reader = csv.reader(chain(_lines(text), "\0"), delimiter=delimiter, skipinitialspace=True)
    rows.packed.extend("\0".join(row).rstrip("\0").encode() for row in reader)
    if rows.packed.pop():
        raise UnreadableError(
            f"a quotation mark in row {len(rows) + 1} is never closed. Close or remove it."
        )
    return Document(sheets=[Sheet("", rows, delimiter=delimiter.replace(_NO_DELIMITER, ","))])


def _lines(text: str) -> Iterator[str]:
    return (found[0] for found in _LINE.finditer(text))


def _delimiter(lines: list[str]) -> str:
    """The one that splits most rows alike. `csv.Sniffer` fails at a title."""
    sample = "".join(lines)
    widths = {
        each: [
            len(row)
            for row in islice(
                csv.reader(lines, delimiter=each, skipinitialspace=True), _SAMPLE_ROWS
            )
        ]
        for each in _DELIMITERS
        if each in sample
    }

    def fit(delimiter: str) -> tuple[int, int]:
        counts = Counter(width for width in widths[delimiter] if width > 1)
        return max(((count, width) for width, count in counts.items()), default=(0, 0))

    best = max(widths, key=fit, default=",")
    if best not in widths or widths[best][0] > 1:
        return best
    return _NO_DELIMITER if _is_one_column(lines, best, widths[best]) else best


def _is_one_column(lines: list[str], delimiter: str, widths: list[int]) -> bool:
    """Whether a first line of one cell is the header, and no title above a table."""
    split = [at for at, width in enumerate(widths) if width > 1]
    if len(split) < 2 or len(split) < 0.6 * (split[-1] - split[0] + 1):
        return True
    if delimiter == "," and all(map(_AMOUNT.fullmatch, lines[1:])):
        return True
    # In a sentence, a space follows it.
    is_prose = not any(re.search(rf"{re.escape(delimiter)}\S", line) for line in lines)
    has_figures = any(_AMOUNT.fullmatch(cell) for line in lines for cell in line.split(delimiter))
    return is_prose and delimiter in ",;" and not has_figures
