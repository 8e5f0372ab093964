"""One message from the program to the person."""

import sys
from typing import Literal, TextIO

from agent_cli.core.labels import label
from agent_cli.ui.text import fitted, printable, tint

Level = Literal["info", "warning", "error"]


def say(message: str, level: Level = "info", stream: TextIO | None = None) -> None:
    """Print it, by default to stderr. Its level shows even with no colour."""
    stream = stream or sys.stderr
    opening = "" if level == "info" else label(level)
    shown = fitted(opening + printable(message), stream)
    print(tint(shown, level, stream), file=stream, flush=True)
