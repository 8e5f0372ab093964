"""From Markdown, cut anywhere, to finished rows and one open row."""

import re

from rich.cells import cell_len, set_cell_size

from agent_cli.ui.markdown import inline, table_layout
from agent_cli.ui.markdown.code import Highlighter
from agent_cli.ui.markdown.flow import Flow
from agent_cli.ui.markdown.spans import Span, to_ansi, width_of
from agent_cli.ui.text import count

_UNDECIDED = re.compile(r"[\s#>*+_`~\d.)-]{0,200}|\s*(?:```|~~~|\|).*")
_FENCE = re.compile(r"([ \t]*)(`{3,}|~{3,}) *([^`\s]*)[^`]*")
_RULE = re.compile(r" *([-*_])(?: *\1){2,} *")
_PREFIX = re.compile(
    r"(?P<quote>(?: {0,3}> ?){0,8})(?P<indent>[ \t]*)"
    r"(?:(?P<heading>#{1,6}) +|(?P<bullet>[-*+]) +|(?P<number>\d{1,9}[.)]) +)?"
)
_RULE_CELLS = 32


class Renderer:
    """The source keeps its line breaks, so each line can be drawn once and forgotten."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._rows: list[str] = []
        self._line = ""
        """What is left of the current line, after `_read` characters kept for context."""
        self._read = 0
        self._flow: Flow | None = None
        self._style = ""
        self._table: list[str] = []
        self._fence: re.Match[str] | None = None
        self._highlighter = Highlighter("")
        self._started = self._gap = False

    def feed(self, text: str) -> list[str]:
        """Return the rows that this text finishes."""
        *lines, rest = text.split("\n")
        for line in lines:
            self._line += line
            self._end_line()
        self._line += rest
        if self._flow or not (self._fence or _UNDECIDED.fullmatch(self._line)):
            self._advance(complete=False)
        elif self._line.strip():
            self._emit([])  # The preview belongs below a blank line that is still owed.
        rows, self._rows = self._rows, []
        return rows

    def finish(self) -> list[str]:
        if self._line or self._flow:
            self._end_line()
        self._end_table()
        return self._rows

    def open_row(self) -> tuple[list[Span], str]:
        """What is settled of the last row, and a preview of the text that is held back."""
        if self._table:
            return [], self._crop(f"table, {count(len(self._table), 'line')}…", 0)
        held = self._line[self._read :]
        if self._flow:
            return self._flow.row, self._crop(held.lstrip("*_`~"), self._flow.used)
        return [], self._crop(held.lstrip("`") if self._fence else held.lstrip("#*_`~"), 0)

    def resize(self, width: int, *, restart_row: bool) -> None:
        self.width = width
        if self._flow:
            self._flow.width = width
            if restart_row:
                self._flow.restart_row()

    def _crop(self, text: str, used: int) -> str:
        room = max(0, self.width - used)
        text = text[:room].replace("\t", " ")
        return text if cell_len(text) <= room else set_cell_size(text, room)

    def _end_line(self) -> None:
        line = self._line
        if self._fence:
            self._code_line(line, self._fence)
        elif self._flow or not self._whole_line(line):
            self._advance(complete=True)
        self._line, self._read = "", 0

    def _whole_line(self, line: str) -> bool:
        """Take a line that is not running text, if this is one."""
        if line.lstrip().startswith("|"):
            self._table.append(line.expandtabs(1))
            return True
        self._end_table()
        if not line.strip():
            self._gap = self._started
        elif fence := _FENCE.fullmatch(line):
            self._fence, self._highlighter = fence, Highlighter(fence[3])
            self._rule(fence[3])
        elif _RULE.fullmatch(line):
            self._rule()
        else:
            return False
        return True

    def _code_line(self, line: str, fence: re.Match[str]) -> None:
        indent, marks = fence[1], fence[2]
        if line.strip().startswith(marks) and not line.strip().strip(marks[0]):
            self._fence = None
            self._rule()
        else:
            # Not wrapped or indented, so that it can be copied from the screen as it is.
            self._emit([to_ansi(self._highlighter.colour(line.removeprefix(indent)))])

    def _advance(self, *, complete: bool) -> None:
        flow = self._flow or self._open_paragraph()
        spans, end = inline.scan(self._line, self._read, self._style, complete=complete)
        flow.add((text.replace("\t", "    "), style) for text, style in spans)
        self._read = min(end, 1)
        self._line = self._line[end - self._read :]
        self._emit([to_ansi(row) for row in (flow.finish() if complete else flow.rows)])
        flow.rows = []
        self._flow = None if complete else flow

    def _open_paragraph(self) -> Flow:
        self._end_table()
        prefix = _PREFIX.match(self._line)
        assert prefix
        margin = [("│ " * prefix["quote"].count(">"), "dim"), (prefix["indent"].expandtabs(4), "")]
        if width_of(margin) > self.width // 2:
            margin = [(" " * (self.width // 2), "")]
        marker = "• " if prefix["bullet"] else f"{prefix['number']} " if prefix["number"] else ""
        self._style = {0: "", 1: "bold underline"}.get(len(prefix["heading"] or ""), "bold")
        self._line = self._line[prefix.end() :]
        return Flow(self.width, [*margin, (marker, "")], [*margin, (" " * len(marker), "")])

    def _end_table(self) -> None:
        lines, self._table = self._table, []
        if lines:
            self._emit(table_layout.render(lines, self.width) or lines)

    def _rule(self, label: str = "") -> None:
        start = f"── {label} " if label else ""
        self._emit([to_ansi([(start.ljust(min(self.width, _RULE_CELLS), "─"), "dim")])])

    def _emit(self, rows: list[str]) -> None:
        """Blank lines are put off until text follows, so an answer never ends in them."""
        self._rows += ["", *rows] if self._gap else rows
        self._started, self._gap = True, False
