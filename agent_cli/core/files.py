"""Reading the files that users write, with errors that name the file and the fix."""

import codecs
import re
import tomllib
import unicodedata
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from agent_cli.core.errors import ConfigError

_ENCODINGS = (
    *("utf-16", "cp932", "euc-jp", "iso-2022-jp", "cp1252", "gb18030", "big5", "cp949"),
    *("cp1250", "cp1251", "koi8-r", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
)
_SURE = 0.04
_FOREIGN_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]{0,30}[\x80-\xff][\x40-\xff]*")
# A sign such as ‰ or ƒ, or three in a row beyond ASCII that are not all punctuation.
_NOT_WESTERN = re.compile(
    rb"[\x81-\x83\x88\x89\x8d\x8f\x90\x98\x9d]|(?![\x85\x91-\x97]{3})[\x80-\x9f\xa1-\xff]{3}"
)
_EVERYDAY_SHIFT_JIS = re.compile(rb"(?:[\x00-\x7f\xa6-\xdf]|[\x81-\x9f][\x40-\xfc])+")


class NotTextError(ConfigError):
    """The bytes are binary, or text in an encoding that is not read."""


class Decoded(NamedTuple):
    text: str
    """With its own line ends, and no byte order mark."""
    encoding: str
    """The name of a Python codec."""


def decode(data: bytes, name: str = "The input") -> Decoded:
    """The one way from a user's bytes to text. `name` is for the `NotTextError`."""
    # Valid UTF-8 is hardly ever an accident, but ISO-2022-JP is all ASCII.
    for guess in (False, True) if b"\x1b$B" not in data else (True, False):
        encoding = _detected(data) if guess else "utf_8"
        with suppress(UnicodeError):
            if encoding and "\0" not in (text := data.decode(encoding)):
                return Decoded(text.removeprefix("\ufeff"), encoding)
    raise NotTextError(
        f"{name} is binary, has NUL bytes as UTF-16 with no mark does, or is in an encoding that "
        "is uncertain. If it is text, save it as UTF-8."
    )


def _detected(data: bytes) -> str | None:
    import chardet

    # Figures and commas would drown the few words that show the encoding.
    words = b" ".join(dict.fromkeys(w[0] for w in islice(_FOREIGN_WORD.finditer(data), 20_000)))
    is_marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or data.isascii()
    ranked = chardet.detect_all(
        data if is_marked else words,
        ignore_threshold=True,
        include_encodings=_ENCODINGS,
        compat_names=False,
    )
    scores = {codecs.lookup(r["encoding"]).name: r["confidence"] for r in ranked if r["encoding"]}
    western = scores.pop("cp1252", 0)
    if not is_marked and not _NOT_WESTERN.search(words):
        # A pound sign or an accent is too little to go by, so a rival must be well ahead.
        rivals = (e for e in scores if e in ("cp932", "cp1250", "cp1254"))
        return next((e for e in rivals if scores[e] > max(0.005, 1.5 * western)), "cp1252")
    best = next(iter(scores), "")
    score, next_best = [*sorted([*scores.values(), western], reverse=True), 0][:2]
    if best == "cp932" or (score < 4 * _SURE and _EVERYDAY_SHIFT_JIS.fullmatch(words)):
        return "cp932"
    if score == western:
        return "cp1252" if score > _SURE / 2 else None
    is_sure = score > 1.5 * next_best and (
        score > (_SURE / 4 if best in ("cp1250", "cp1254") else _SURE)
    )
    return best.replace("-", "_") if is_sure else None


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
