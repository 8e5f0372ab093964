"""Wrapping text that arrives in pieces, by the rules of both English and Japanese."""

import re
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from agent_cli.ui.markdown.spans import Span, width_of

_WIDE = "\u2e80"
_PIECE = re.compile(rf" +|[^ {_WIDE}-\U0010ffff]+|.")
_NEVER_STARTS_ROW = frozenset(
    '、。，．・：；？！ー々）」』】〕〉》ぁぃぅぇぉっゃゅょァィゥェォッャュョ,.:;?!)]}"'
)
_NEVER_ENDS_ROW = frozenset('（「『【〔〈《([{"\u200d')


class Flow:
    """One paragraph. Finished rows collect in `rows`, and `row` is still open."""

    def __init__(self, width: int, lead: Sequence[Span] = (), hang: Sequence[Span] = ()) -> None:
        """`lead` starts the first row, and `hang` each later one."""
        self.width = width
        self.rows: list[list[Span]] = []
        self.row = list(lead)
        self.used = width_of(lead)
        self._hang = hang
        self._start = self._break_at = len(self.row)
        self._last = ""

    def add(self, spans: Iterable[Span]) -> None:
        for text, style in spans:
            for piece in _PIECE.findall(text):
                self._place(piece, style)

    def finish(self) -> list[list[Span]]:
        return [*self.rows, _trimmed(self.row)]

    def restart_row(self) -> None:
        self.row = list(self._hang)
        self.used = width_of(self.row)
        self._start = self._break_at = len(self.row)

    def _place(self, piece: str, style: str) -> None:
        size = len(piece) if piece.isascii() else cell_len(piece)
        if piece[0] == " ":
            size = max(0, min(size, self.width - self.used))
            piece = piece[:size]
        else:
            if size and self._may_break_before(piece[0]):
                self._break_at = len(self.row)
            if self.used + size > self.width and not self._make_room(piece, size):
                for character in piece:
                    self._place(character, style)
                return
        self.row.append((piece, style))
        self.used += size
        self._last = piece[-1:] or " "

    def _may_break_before(self, character: str) -> bool:
        if self._last == " ":
            return True
        if character in _NEVER_STARTS_ROW or self._last in _NEVER_ENDS_ROW:
            return False
        return character >= _WIDE or self._last >= _WIDE

    def _make_room(self, piece: str, size: int) -> bool:
        """Go to the next row. False where the piece is too long for any, and must be split."""
        if self._break_at > self._start:
            self._wrap_at(self._break_at)
        if self.used + size <= self.width:
            return True
        if len(piece) > 1:
            return False
        if len(self.row) > self._start:
            self._wrap_at(len(self.row))
        return True

    def _wrap_at(self, index: int) -> None:
        carried = self.row[index:]
        self.rows.append(_trimmed(self.row[:index]))
        self.restart_row()
        self.row += carried
        self.used += width_of(carried)


def wrap_spans(spans: Iterable[Span], width: int) -> list[list[Span]]:
    flow = Flow(width)
    flow.add(spans)
    return flow.finish()


def wrap(line: str, width: int) -> list[str]:
    rows = wrap_spans([(line.expandtabs(4), "")], width)
    return ["".join(text for text, _ in row) for row in rows]


def _trimmed(row: list[Span]) -> list[Span]:
    while row and not row[-1][0].strip(" "):
        row.pop()
    return row
