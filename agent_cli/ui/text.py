"""Outside text made safe for a terminal, and the wording that several views share."""

import codecs
import json
import os
import re
import sys
import unicodedata
from typing import TextIO

from agent_cli.core.messages import ToolCall

_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_INVISIBLE = r"\xad\u061c\u200b\u200e\u200f\u2060-\u2064\ufeff\U000e0000-\U000e007f"
_HIDDEN = re.compile(f"[{_CONTROLS}{_INVISIBLE}]")
_SEQUENCE = re.compile(
    rf"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[{_CONTROLS}]"
)
# A path; or else a word or one Japanese character, with the marks that may not be parted from it.
_WORD = (
    r" *(?:[!-_a-~]*[/\\][^ （、。]*|[（「]*(?:(?:`[^`]{1,200}`|[\0-\x1f!-\u2e7f])+|[ァ-ー]+|[^ ]))"
    r"[、。）」？！ーっゃゅょッャュョァィェ]*"
)
_ASCII_FOR = {"·": "-", "…": "...", "•": "*", "─": "-", "│": "|", "█": "#", "—": "-", "–": "-"}
_COLOURS = {
    "info": "2",
    "heading": "1",
    "source": "36",
    "warning": "33",
    "error": "31",
    "added": "32",
    "removed": "31",
}


def printable(text: str) -> str:
    """Spell out whatever could move the cursor or hide text. Newlines and tabs stay."""
    return _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def strip_controls(text: str) -> str:
    """For prose, where an escape sequence is noise and not evidence."""
    return _SEQUENCE.sub("", text)


def shorten(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… ({len(text) - limit:,} more characters)"


def format_call(call: ToolCall) -> str:
    arguments = call.unparsed or ", ".join(
        f"{name}={json.dumps(value, ensure_ascii=False, default=str)}"
        for name, value in call.arguments.items()
    )
    return one_line(f"{call.name}({arguments})")


def format_seconds(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def format_usd(amount: float) -> str:
    return f"${amount:.6f}" if 0 < amount < 0.01 else f"${amount:.2f}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def with_tilde(path: str) -> str:
    home = os.path.expanduser("~") + os.sep  # noqa: PTH111 - Path.home() may raise
    return f"~{os.sep}{path.removeprefix(home)}" if path.startswith(home) else path


def can_draw(stream: TextIO) -> bool:
    """Whether the stream is a terminal that understands escape sequences."""
    if not stream.isatty() or os.environ.get("TERM", "").lower() in ("dumb", "unknown"):
        return False
    if sys.platform == "win32":
        from rich.console import detect_legacy_windows

        return not detect_legacy_windows()
    return True


def wants_colour() -> bool:
    return not os.environ.get("NO_COLOR")


def columns(stream: TextIO) -> int:
    """Asked afresh each time, as the window may have been resized."""
    try:
        return os.get_terminal_size(stream.fileno()).columns or 80
    except (OSError, ValueError):
        return 80


def cells(text: str) -> int:
    """Its width on a screen, near enough for a short command that cannot afford Rich."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def fitted(message: str, stream: TextIO) -> str:
    """Wrapped between words on a terminal. A path or a `command` stays whole, to be copied."""
    if not can_draw(stream):
        return message
    width, rows = columns(stream) - 1, []
    for line in message.split("\n"):
        rows.append("")
        for word in re.findall(_WORD, line):
            if rows[-1] and cells(rows[-1] + word) > width:
                rows.append(word.lstrip())
            else:
                rows[-1] += word
    return "\n".join(rows)


def tint(text: str, kind: str, stream: TextIO) -> str:
    """Colour one message without importing Rich, which a short command cannot afford."""
    if kind in _COLOURS and can_draw(stream) and wants_colour():
        return f"\x1b[{_COLOURS[kind]}m{text}\x1b[0m"
    return text


def tolerate_encoding() -> None:
    """Have the standard streams replace what they cannot encode, as on a cp932 console."""
    codecs.register_error("agent-nearest", _nearest_ascii)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="agent-nearest")


def _nearest_ascii(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    lost = error.object[error.start : error.end]
    return "".join(_ASCII_FOR.get(character, "?") for character in lost), error.end
