"""Reading the files that users write, with errors that name the file and the fix."""

import math
import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any, NamedTuple

from agent_cli.core.errors import ConfigError

# `utf_16` needs a byte order mark. Without one, nearly any short text would pass for UTF-16.
_ENCODINGS = ["utf_8", "utf_16", "cp932", "euc_jp", "cp1252"]


class NotTextError(ConfigError):
    """The bytes are binary, or text in an encoding that is not read."""


class Decoded(NamedTuple):
    text: str
    """With its own line ends, and no byte order mark."""
    encoding: str
    """The name of a Python codec."""


def decode(data: bytes, name: str = "The input") -> Decoded:
    """The one way from a user's bytes to text. `name` is for the `NotTextError`."""
    from charset_normalizer import from_bytes

    matches = from_bytes(
        data,
        cp_isolation=_ENCODINGS,
        # The defaults misjudge, or refuse, text that has few letters beyond ASCII.
        steps=20,
        threshold=math.inf,
        # No guess at the language, by which English with some Japanese would be Windows-1252.
        language_threshold=2.0,
        # A `charset=` in the text outlives the saving of a file in another encoding.
        preemptive_behaviour=False,
    )
    # Valid UTF-8 is hardly ever an accident, but the library ranks "€5" higher as Shift_JIS.
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None or "\0" in str(match):
        raise NotTextError(
            f"{name} is binary, or text in none of UTF-8, UTF-16 with a byte order mark, "
            "Shift_JIS, EUC-JP and Windows-1252. If it is text, save it as UTF-8."
        )
    return Decoded(str(match).removeprefix("\ufeff"), match.encoding)


def read_data(path: Path) -> str:
    """A user's text file, however it was saved. Every line end becomes a line feed."""
    return _with_line_feeds(decode(_read_bytes(path), str(path)).text)


def read_text(path: Path) -> str:
    """For formats that are UTF-8 by definition, where a guess could change what is run."""
    try:
        text = _read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise NotTextError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if "\0" in text:
        raise NotTextError(f"{path} holds NUL bytes, so it is binary or UTF-16. Save it as UTF-8.")
    return _with_line_feeds(text)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        fix = _advice(text, str(error))
        raise ConfigError(f"{path} is not valid TOML: {error}. {fix}") from error


def _advice(text: str, complaint: str) -> str:
    """A full-width space or a curly quote looks right on the screen, so it is named."""
    if place := re.search(r"line (\d+), column (\d+)", complaint):
        line, column = text.split("\n")[int(place[1]) - 1], int(place[2])
        found = line[column - 1 : column]
        if "\\" in line[:column] and ("hex" in complaint or "scape" in complaint):
            return "Put a Windows path in 'single quotes', or write it with /."
        if not found.isascii():
            name = unicodedata.name(found, "unnamed").lower()
            return f"There stands U+{ord(found):04X} ({name}). Retype it in plain ASCII."
    return "Correct that line."


def _read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
