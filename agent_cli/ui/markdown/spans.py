"""Styled text, in the lightest form that a long stream can afford."""

from collections.abc import Iterable
from functools import cache
from itertools import groupby

from rich.cells import cell_len
from rich.color import ColorSystem
from rich.style import Style

from agent_cli.ui.text import wants_colour

Span = tuple[str, str]
"""Some text and the name of its Rich style. Only the terminal's own palette is used, with no
background, so that light and dark themes both read well."""


def width_of(spans: Iterable[Span]) -> int:
    return sum(cell_len(text) for text, _ in spans)


def to_ansi(spans: Iterable[Span]) -> str:
    parts = []
    for name, group in groupby(spans, key=lambda span: span[1]):
        text = "".join([span[0] for span in group])
        if name:
            text = _style(name, wants_colour()).render(text, color_system=ColorSystem.STANDARD)
        parts.append(text)
    return "".join(parts)


@cache
def _style(name: str, colour: bool) -> Style:
    style = Style.parse(name)
    return style if colour else style.without_color
