"""The reading order of a PDF page.

The order in which a page is drawn is nearly always right, so it is changed only for columns of
text that are drawn across, and for tables that are drawn downwards.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from agent_cli.documents.readers.wrapping import SOFT_HYPHEN, UNSPACED

_UNSPACED = re.compile(f"[{UNSPACED}]")
_FIGURE = re.compile(r"\D{0,3}\d[\d.,:/ -]*\D{0,3}")
_GAP = 1.2
"""Between cells or columns, in heights of the text."""


@dataclass(slots=True)
class Piece:
    left: float
    bottom: float
    right: float
    top: float
    text: str = ""

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def is_level_with(self, other: "Piece") -> bool:
        shared = min(self.top, other.top) - max(self.bottom, other.bottom)
        return shared > 0 and shared > 0.3 * min(self.height, other.height)

    def is_in_line_with(self, other: "Piece") -> bool:
        """Whether one stands above the other."""
        return self.left < other.right and other.left < self.right

    def touches(self, following: "Piece") -> bool:
        if following.top <= self.bottom - 1 or following.bottom >= self.top + 1:
            return False
        reach = max(self.height, following.height, 6)
        return -reach < following.left - self.right < _GAP * reach

    def take_in(self, other: "Piece") -> None:
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.bottom, self.top = min(self.bottom, other.bottom), max(self.top, other.top)


Line = list[Piece]


def lines_of(pieces: Iterable[Piece]) -> list[Line]:
    lines: list[Line] = []
    for piece in pieces:
        if lines and lines[-1][-1].is_level_with(piece):
            lines[-1].append(piece)
        else:
            lines.append([piece])
    return lines


def is_one_column(lines: Sequence[Line]) -> bool:
    rises = sum(below[0].bottom > above[0].top for above, below in pairwise(lines))
    return not rises and all(len(line) == 1 for line in lines)


def in_reading_order(lines: list[Line], answers: Iterable[Piece]) -> list[str]:
    """`answers` are those of a form, each of which joins the line that it is level with."""
    lines = _rows_joined(_columns_parted(lines))
    for answer in answers:
        level = [line for line in lines if line[0].is_level_with(answer)]
        above = [at for at, line in enumerate(lines) if line[0].bottom > answer.bottom]
        if level:
            min(level, key=lambda line: abs(answer.left - line[-1].right)).append(answer)
        else:
            lines.insert(min(above, key=lambda at: lines[at][0].bottom, default=-1) + 1, [answer])
    texts: list[str] = []
    columns: Line = []
    for line in lines:
        line.sort(key=lambda piece: piece.left)
        cells = _under(columns, line)
        columns = columns if cells else line
        cells = cells or [piece.text for piece in line]
        texts.append((" | " if len(cells) > 2 else " ").join(cells))
    return texts


def _under(columns: Line, line: Line) -> list[str]:
    """The cells of a row that leaves some of a table's columns empty. Else nothing."""
    if not 1 < len(line) < len(columns):
        return []
    places = [[at for at, c in enumerate(columns) if c.is_in_line_with(piece)] for piece in line]
    found = {
        each[0]: piece.text for each, piece in zip(places, line, strict=True) if len(each) == 1
    }
    return [found.get(at, "–") for at in range(len(columns))] if len(found) == len(line) else []


def _columns_parted(lines: list[Line]) -> list[Line]:
    found: list[Line] = []
    at = 0
    while at < len(lines):
        columns = [[piece] for piece in lines[at]]
        end = at + 1
        while len(columns) > 1 and end < len(lines) and (places := _places(columns, lines[end])):
            for place, piece in zip(places, lines[end], strict=True):
                columns[place].append(piece)
            end += 1
        if len(columns) > 1 and all(map(_is_prose, columns)):
            found += ([piece] for column in columns for piece in _run_on(column))
        else:
            found += lines[at:end]
        at = end
    return found


def _run_on(column: Line) -> Line:
    """Marks the full lines to be joined, as they are too short for `unwrapped` to know them."""
    widest = max(piece.right - piece.left for piece in column)
    for piece in column[:-1]:
        last = piece.text[-1]
        if piece.right - piece.left > 0.7 * widest and last not in f".!?:。！？{SOFT_HYPHEN}":
            piece.text += f"{' ' * (ord(last) < 0x3000)}{SOFT_HYPHEN}"
    return column


def _places(columns: list[Line], line: Line) -> list[int]:
    """The column of each piece. Empty where one crosses a gutter, or follows a wide gap."""
    places = []
    for piece in line:
        under = [
            at for at, column in enumerate(columns) if any(map(piece.is_in_line_with, column[-4:]))
        ]
        if len(under) != 1 or not 0 < columns[under[0]][-1].top - piece.top < 6 * piece.height:
            return []
        places += under
    return places


def _is_prose(column: Sequence[Piece]) -> bool:
    """Its lines run on into each other, as the cells of a table do not."""
    widest = max(piece.right - piece.left for piece in column)
    full = [p for p in column[:-1] if p.right - p.left > 0.7 * widest]
    if len(column) < 2 or len(full) < (len(column) - 1) / 2:
        return False
    text = "".join(piece.text for piece in column)
    if len(_UNSPACED.findall(text)) > len(text) / 3:
        return len(text) >= 7 * len(column) and bool(re.search("[。、]", text))
    running_on = sum(piece.text[:1].islower() for piece in column[1:])
    return text.count(" ") >= 2 * len(column) and running_on >= (len(column) - 1) / 3


def _rows_joined(lines: list[Line]) -> list[Line]:
    """A run of lines that goes back up the page may be one more column of the rows before."""
    runs: list[list[Line]] = []
    for line in lines:
        if runs and line[0].bottom < runs[-1][-1][0].top:
            runs[-1].append(line)
        else:
            runs.append([line])
    joined = runs[:1]
    for run in runs[1:]:
        pairs = _level_pairs(joined[-1], run)
        if not _are_cells(pairs, run):
            joined.append(run)
            continue
        for before, line in pairs:
            before += line
        taken = {id(line) for _, line in pairs}
        joined[-1] += (line for line in run if id(line) not in taken)
        joined[-1].sort(key=lambda line: -line[0].top)
    return [line for run in joined for line in run]


def _level_pairs(before: list[Line], run: list[Line]) -> list[tuple[Line, Line]]:
    pairs, at = [], 0
    for line in run:
        while at < len(before) and before[at][0].bottom > line[0].top:
            at += 1
        beside = before[at] if at < len(before) else []
        is_level = beside and beside[0].is_level_with(line[0])
        if is_level and not any(old.is_in_line_with(new) for old in beside for new in line):
            pairs.append((beside, line))
    return pairs


def _are_cells(pairs: list[tuple[Line, Line]], run: list[Line]) -> bool:
    if len(pairs) < 2:
        return False
    old, new = [before[-1] for before, _ in pairs], [line[0] for _, line in pairs]
    between = sum(new[-1].bottom <= line[0].bottom <= new[0].bottom for line in run)
    if len(pairs) < 0.7 * between or _is_prose(new):
        return False
    if sum(bool(_FIGURE.fullmatch(piece.text)) for piece in new) >= len(new) / 2:
        return True
    # Upright Japanese is drawn a letter at a time, and two addresses are set close.
    if _is_prose(old) or all(len(piece.text) == 1 for piece in new):
        return False
    pitch = min(above.top - below.top for above, below in pairwise(new))
    is_airy = pitch > 1.5 * max(piece.height for piece in new)
    are_labels = all(piece.text.endswith((":", "：")) for piece in old)
    return are_labels or (len(pairs) > 2 and (is_airy or all(" " not in p.text for p in new)))
