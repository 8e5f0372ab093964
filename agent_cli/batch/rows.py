"""Reading a batch file: one prompt a line, or JSON Lines with `id` and `prompt`."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent_cli.config.values import fold
from agent_cli.core.errors import ConfigError

STDIN = Path("-")
MAX_LINE_CHARACTERS = 16_000_000
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls")
LOOKS_LIKE_JSON = re.compile(r"""\[?\s*\{\s*(["'“”]|\w+\s*:|$)|\[$""")
HAS_PROMPT_KEY = re.compile(r"""\{.*["']prompt["']\s*:""", re.IGNORECASE)
EXAMPLE = 'Write one object a line, like {"id": "a1", "prompt": "Hello"}.'


@dataclass(frozen=True)
class Row:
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
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, without holding the file in memory."""
    source = 0 if path == STDIN else path
    with reading(path), open(source, encoding="utf-8-sig", closefd=path != STDIN) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
            if len(line) == MAX_LINE_CHARACTERS:
                raise ConfigError(
                    f"{path}, line {number}: it is over {MAX_LINE_CHARACTERS:,} characters. "
                    "Shorten it."
                )
            if "\0" in line:
                raise ConfigError(f"{path} is binary or UTF-16. Save it as UTF-8.")
            # Files joined with `cat` have a byte order mark in the middle.
            if text := line.strip().strip("\ufeff\x1a").strip():
                yield number, text


def read_rows(path: Path, unused_keys: set[str]) -> Iterator[tuple[int, Row]]:
    """Each row with its line number. A row with no id is numbered, blank lines not counted."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        raise ConfigError(f"{path} is a table. Save its prompts as a .txt file, one a line.")
    is_json = path.suffix.lower() in JSON_SUFFIXES
    for position, (number, line) in enumerate(numbered_lines(path), 1):
        is_json = is_json or (position == 1 and bool(LOOKS_LIKE_JSON.match(line)))
        try:
            row = _json_row(line, position, unused_keys) if is_json else _plain_row(line, position)
        except ConfigError as error:
            raise ConfigError(f"{path}, line {number}: {error}") from None
        yield number, row


def _plain_row(line: str, position: int) -> Row:
    if HAS_PROMPT_KEY.match(line):
        raise ConfigError("it is JSON, but the lines above it are plain text. Use one form.")
    return Row(position, line)


def _json_row(line: str, position: int, unused_keys: set[str]) -> Row:
    try:
        fields = json.loads(line, object_pairs_hook=_Pairs)
    except json.JSONDecodeError as error:
        raise ConfigError(f"not JSON ({error.msg}, column {error.colno}). {EXAMPLE}") from None
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, _Pairs):
        raise ConfigError(f"it is not a JSON object. {EXAMPLE}")
    row_id, prompt = fields.take("id", position), fields.take("prompt", None)
    unused_keys.update(name for name, _ in fields if fold(name) not in ("id", "prompt"))
    if not isinstance(prompt, str) or not prompt.strip():
        raise ConfigError(f'"prompt" is missing, empty or not text. {EXAMPLE}')
    return Row(_clean_id(row_id), prompt.strip())


def _clean_id(value: Any) -> str | int:
    if isinstance(value, str) and value.strip():
        return value.strip()
    # Spreadsheets and data frames write 7 as 7.0.
    if type(value) is int or (type(value) is float and value.is_integer()):
        return int(value)
    raise ConfigError(f'"id" must be text or a whole number. {EXAMPLE}')


class _Pairs(list[tuple[str, Any]]):
    """A JSON object with its repeated keys, which a dict would drop."""

    def take(self, key: str, default: Any) -> Any:
        values = [value for name, value in self if fold(name) == key]
        if len(values) > 1:
            raise ConfigError(f'it has "{key}" twice. Keep one.')
        return values[0] if values else default
