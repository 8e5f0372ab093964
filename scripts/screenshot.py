"""Turn a captured terminal into an SVG.

    tmux capture-pane -e -p | python scripts/screenshot.py > docs/session.svg

Each word and each wide character is placed on its own cell, and panel borders are drawn as
lines, so the picture lines up in whatever monospace font the reader has.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from html import escape

from rich.cells import cell_len
from rich.console import Console
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from rich.text import Text

CELL, ROW, MARGIN, FONT_SIZE = 9, 20, 18, 15
FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
THEME = TerminalTheme(
    background=(24, 27, 33),
    foreground=(222, 226, 232),
    normal=[
        (70, 76, 88),
        (240, 113, 120),
        (140, 205, 130),
        (232, 192, 110),
        (110, 170, 245),
        (200, 145, 235),
        (100, 200, 215),
        (222, 226, 232),
    ],
)
# From the centre of a cell, which is 9 wide and 20 high.
BORDERS = {
    "─": "m-4.5 0h9",
    "│": "m0 -10v20",
    "╭": "m4.5 0q-4.5 0 -4.5 4.5v5.5",
    "╮": "m-4.5 0q4.5 0 4.5 4.5v5.5",
    "╰": "m4.5 0q-4.5 0 -4.5 -4.5v-5.5",
    "╯": "m-4.5 0q4.5 0 4.5 -4.5v-5.5",
}
PIECE = re.compile(r"[!-~]+|.[\u0300-\u036f\u3099\u309a\ufe0f]*")


def to_svg(capture: str, title: str) -> str:
    lines = list(Text.from_ansi(capture).split("\n"))
    while lines and not lines[-1].plain.strip():
        lines.pop()
    if not lines:
        raise ValueError("The capture is empty. Pipe in the output of `tmux capture-pane -e -p`.")
    texts: list[str] = []
    strokes: dict[str, list[str]] = {}
    for row, line in enumerate(lines):
        for column, piece, style in pieces(line):
            x, y = MARGIN + column * CELL, MARGIN + row * ROW
            if piece in BORDERS:
                centre = f"M{x + CELL / 2} {y + ROW / 2}"
                strokes.setdefault(paint("stroke", style), []).append(centre + BORDERS[piece])
            else:
                texts.append(text_element(x, y, piece, style))
    width = 2 * MARGIN + CELL * max(cell_len(line.plain.rstrip()) for line in lines)
    height = 2 * MARGIN + ROW * len(lines)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{height}"'
            f' viewBox="0 0 {width} {height}" font-family="{FONTS}" font-size="{FONT_SIZE}">',
            f"<title>{escape(title)}</title>",
            f'<rect width="{width}" height="{height}" rx="8" fill="{THEME.background_color.hex}"/>',
            *(f'<path fill="none" {pen} d="{"".join(path)}"/>' for pen, path in strokes.items()),
            *texts,
            "</svg>\n",
        ]
    )


def pieces(line: Text) -> Iterator[tuple[int, str, Style]]:
    """Each visible word or character, with its column."""
    column = 0
    for segment in line.render(Console()):
        for piece in PIECE.findall(segment.text):
            if piece.isprintable() and not piece.isspace():
                yield column, piece, segment.style or Style()
            column += cell_len(piece)


def text_element(x: int, y: int, piece: str, style: Style) -> str:
    span = cell_len(piece) * CELL
    place = f'x="{x}" textLength="{span}"'
    if len(piece) == 1:
        place = f'x="{x + span / 2:g}" text-anchor="middle"'
    looks = {
        'font-weight="bold"': style.bold,
        'font-style="italic"': style.italic,
        'text-decoration="underline"': style.underline,
    }
    attributes = " ".join([place, paint("fill", style), *(key for key in looks if looks[key])])
    return f'<text y="{y + FONT_SIZE}" {attributes}>{escape(piece)}</text>'


def paint(attribute: str, style: Style) -> str:
    colour = style.color.get_truecolor(THEME) if style.color else THEME.foreground_color
    return f'{attribute}="{colour.hex}"' + (' opacity=".6"' if style.dim else "")


def main() -> None:
    parser = argparse.ArgumentParser(description="Turn a terminal capture on stdin into an SVG.")
    parser.add_argument("--title", default="A chat with agent", help="for screen readers")
    title = parser.parse_args().title
    try:
        sys.stdout.buffer.write(to_svg(sys.stdin.buffer.read().decode(), title).encode())
    except ValueError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
