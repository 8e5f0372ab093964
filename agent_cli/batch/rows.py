"""Reading a batch file: one prompt a line, or JSON Lines or a table with `id` and `prompt`."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent_cli.batch.csv_rows import Columns, find_header, read_records, split_lines
from agent_cli.config.option_rules import fold
from agent_cli.core.errors import ConfigError
from agent_cli.core.files import decode

STDIN = Path("-")
MAX_BYTES = 500_000_000
MAX_PROMPT_CHARACTERS = 16_000_000
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv")
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".xlsm", ".ods", ".numbers")
LOOKS_LIKE_JSON = re.compile(r"""\[?\s*\{\s*(["'“”]|\w+\s*:|$)|\[$""")
HAS_PROMPT_KEY = re.compile(r"""\{.*["']prompt["']\s*:""", re.IGNORECASE)
EXAMPLE = 'Write one object a line, like {"id": "a1", "prompt": "Hello"}.'


@dataclass(frozen=True)
class BatchRow:
    id: str | int
    prompt: str

    @property
    def key(self) -> str:
        return key_of(self.id)


def key_of(row_id: object) -> str:
    """The same for 7 and "7", which other tools swap freely."""
    return json.dumps(str(row_id))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def read_rows(
    path: Path, remarks: set[str], columns: Columns | None = None
) -> Iterator[tuple[int, BatchRow]]:
    """Each row with its line number. A row with no id is numbered, blank lines not counted.

    `remarks` gets what the user should know about how the file was read.
    """
    text = _read(path, remarks)
    columns, unused = columns or Columns(), set[str]()
    try:
        for position, (number, fields) in enumerate(_records(text, path, columns, remarks), 1):
            with _on_line(number):
                row = _row(fields, position, columns)
            unused.update(fields.others(columns.id, columns.prompt))
            yield number, row
    except ConfigError as error:
        raise ConfigError(f"{name_of(path)}, {error}") from None
    if unused:
        names = ", ".join(sorted(unused))[:200]
        remarks.add(f"Only {columns.id} and {columns.prompt} are read, and not: {names}.")


def name_of(path: Path) -> str:
    return "stdin" if path == STDIN else str(path)


def _read(path: Path, remarks: set[str]) -> str:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        raise ConfigError(f"{path} is a workbook. Save its sheet as CSV, with a prompt column.")
    with reading(path), open(0 if path == STDIN else path, "rb", closefd=path != STDIN) as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ConfigError(f"{name_of(path)} is over {MAX_BYTES // 10**6} MB. Split it.")
    text, encoding = decode(data, name_of(path))
    if not encoding.startswith("utf") and not text.isascii():
        remarks.add(f"{name_of(path)} is not UTF-8, so it is read as {encoding}.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _records(
    text: str, path: Path, columns: Columns, remarks: set[str]
) -> Iterator[tuple[int, "_Pairs"]]:
    number, first = next(_lines(text), (0, ""))
    is_table = path.suffix.lower() in TABLE_SUFFIXES
    if path.suffix.lower() in JSON_SUFFIXES or LOOKS_LIKE_JSON.match(first):
        if first.startswith("["):
            yield from _list_items(text)
            return
        parse = _parse_json
    elif header := find_header(text, columns, surely_table=is_table):
        if header.has_title:
            remarks.add(f"The header is on line {header.line}, so the lines above it are skipped.")
        yield from ((line, _Pairs(cells)) for line, cells in read_records(text, header))
        return
    elif first and (is_table or columns != Columns()):
        raise ConfigError(
            f'line {number}: no column is named "{columns.prompt}" in {first[:80]!r}. '
            "Add a header that has one, or name yours with --prompt-column."
        )
    else:
        parse = _parse_plain
    for number, line in _lines(text):
        with _on_line(number):
            fields = parse(line)
        yield number, fields


def _list_items(text: str) -> Iterator[tuple[int, "_Pairs"]]:
    """The objects of one JSON list, each with the line that it starts on."""
    decoder = json.JSONDecoder(object_pairs_hook=_Pairs)
    try:
        items = decoder.decode(text)
    except json.JSONDecodeError as error:
        raise ConfigError(f"line {error.lineno}: {_not_json(error)}") from None
    except (ValueError, RecursionError):
        items = [None]
    number, start, end = 1, 0, 0
    for item in items:
        if not isinstance(item, _Pairs):
            raise ConfigError(
                f"line {number}: an item that follows is not a JSON object. {EXAMPLE}"
            )
        start, previous = text.index("{", end), start
        number += text.count("\n", previous, start)
        end = decoder.raw_decode(text, start)[1]
        yield number, item


def _not_json(error: json.JSONDecodeError) -> str:
    return f"not JSON ({error.msg}, column {error.colno}). {EXAMPLE}"


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(split_lines(text), 1):
        # Files joined with `cat` have a byte order mark in the middle.
        if line := line.strip().strip("\ufeff\x1a").strip():
            yield number, line


@contextmanager
def _on_line(number: int) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"line {number}: {error}") from None


def _parse_plain(line: str) -> "_Pairs":
    if HAS_PROMPT_KEY.match(line):
        raise ConfigError("it is JSON, but the lines above it are plain text. Use one form.")
    return _Pairs([("prompt", line)])


def _parse_json(line: str) -> "_Pairs":
    try:
        fields = json.loads(line, object_pairs_hook=_Pairs)
    except json.JSONDecodeError as error:
        raise ConfigError(_not_json(error)) from None
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, _Pairs):
        raise ConfigError(f"it is not a JSON object. {EXAMPLE}")
    return fields


def _row(fields: "_Pairs", position: int, columns: Columns) -> BatchRow:
    prompt = fields.take(columns.prompt, None)
    if not isinstance(prompt, str) or not prompt.strip():
        raise ConfigError(
            f'"{columns.prompt}" is missing, empty or not text. Fill it in or remove the row; '
            "--prompt-column gives it another name."
        )
    if len(prompt) > MAX_PROMPT_CHARACTERS:
        raise ConfigError(f"it is over {MAX_PROMPT_CHARACTERS:,} characters. Shorten it.")
    row_id = fields.take(columns.id, position if columns.id == Columns.id else None)
    return BatchRow(_clean_id(row_id, columns.id), prompt.strip())


def _clean_id(value: Any, name: str) -> str | int:
    if isinstance(value, str) and value.strip():
        return value.strip()
    # Spreadsheets and data frames write 7 as 7.0.
    if type(value) is int or (type(value) is float and value.is_integer()):
        return int(value)
    raise ConfigError(f'"{name}" must be text or a whole number, and not empty. Give the row one.')


class _Pairs(list[tuple[str, Any]]):
    """A row's fields, with the repeated names that a dict would drop."""

    def take(self, key: str, default: Any) -> Any:
        values = [value for name, value in self if fold(name) == fold(key)]
        if len(values) > 1:
            raise ConfigError(f'it has "{key}" twice. Keep one.')
        return values[0] if values else default

    def others(self, *keys: str) -> Iterator[str]:
        return (name for name, _ in self if name and fold(name) not in map(fold, keys))
