"""The trace on a terminal. All but the answer is dim, short or folded into a panel's border."""

from typing import TYPE_CHECKING

from rich.cells import cell_len

from agent_cli.core.labels import label
from agent_cli.core.messages import Outcome, ToolCall, ToolResult
from agent_cli.core.turns import Step
from agent_cli.ui.live_row import Spinner
from agent_cli.ui.markdown.flow import wrap
from agent_cli.ui.say import say
from agent_cli.ui.text import columns, format_call, printable
from agent_cli.ui.trace.captions import duration_label, outcome_label, steps_label
from agent_cli.ui.trace.plain_lines import Trace

# Rich is slow to import, and a turn with no call needs no panel.
if TYPE_CHECKING:
    from rich.text import Text

_FOLDED_ROWS = 4
_BORDER_CELLS = 4
_TITLE_MARGIN = 6
_COLOURS: dict[Outcome, str] = {
    "ok": "dim green",
    "planned": "dim cyan",
    "failed": "red",
    "refused": "magenta",
    "rejected": "yellow",
    "interrupted": "yellow",
}


class PanelTrace(Trace):
    _spinner: Spinner | None = None
    _steps: dict[int, Step] | None = None
    """Those not shown yet. They wait for the call that they lead to, or for the turn's end."""
    _width = 0
    """Of the last panel, so that a result lines up with its call."""
    _needs_gap = False

    def __exit__(self, *details: object) -> None:
        super().__exit__(*details)
        self._print_steps()

    def show_step(self, number: int, step: Step) -> None:
        self._steps = {**(self._steps or {}), number: step}

    def show_call(self, call: ToolCall, reason: str = "") -> None:
        body, footer = self._folded(format_call(call))
        footer = footer or reason
        body.stylize("bold", 0, len(call.name))
        marks = [label("added")] * bool(call.added_by) + [label("repaired")] * bool(call.repairs)
        title = self._call_title(marks)
        self._panel(title, body, footer, "dim yellow" if call.repairs else "dim cyan")

    def show_result(self, result: ToolResult) -> None:
        body, footer = self._folded(result.text)
        if result.error is None:
            body.stylize("dim")
        if result.traceback:
            footer = label("see traceback", command="/why" if self.has_commands else "--why")
        parts = [label("tool result"), outcome_label(result), duration_label(result)]
        self._panel(" ".join(filter(None, parts)), body, footer, _COLOURS[result.outcome])

    def show_aside(self, line: str) -> None:
        from rich.text import Text

        from agent_cli.ui.console import make_console

        make_console(self.stream).print(Text(line, "dim"), no_wrap=True, overflow="ellipsis")
        self._needs_gap = True

    def make_way(self) -> None:
        if self._needs_gap:
            self._print("")
        self._needs_gap, self._width = False, 0

    def wait(self, activity: str | None) -> None:
        if self._spinner:
            self._spinner.stop()
        self._spinner = Spinner(self.stream, activity) if activity else None

    def _call_title(self, marks: list[str]) -> str:
        """Figures that no border of this window can hold get a line of their own."""
        for brief in (False, True) if self._steps else ():
            figures = steps_label(self._steps or {}, brief=brief)
            title = f"{label('tool call')} {' · '.join([*marks, figures])}"
            if cell_len(title) + _TITLE_MARGIN <= columns(self.stream):
                self._steps = None
                return title
        self._print_steps()
        return f"{label('tool call')} {' · '.join(marks)}".rstrip()

    def _print_steps(self) -> None:
        if self._steps:
            say(steps_label(self._steps), stream=self.stream)
        self._steps = None

    def _folded(self, content: str) -> tuple["Text", str]:
        """Its first rows, and words for the bottom border if there are more."""
        from rich.text import Text

        width = columns(self.stream) - _BORDER_CELLS
        # A megabyte is not wrapped just to show its first rows.
        head = content[: width * (_FOLDED_ROWS + 1)].replace("\r\n", "\n").rstrip()
        rows = [row for line in printable(head).split("\n") for row in wrap(line, width)]
        footer = ""
        if len(rows) > _FOLDED_ROWS or content[width * (_FOLDED_ROWS + 1) :].strip():
            footer = label("in all", n=len(content))
            footer += label("see last") if self.has_commands else ""
        return Text("\n".join(rows[:_FOLDED_ROWS])), footer

    def _panel(self, title: str, body: "Text", footer: str, colour: str) -> None:
        from rich.panel import Panel
        from rich.text import Text

        from agent_cli.ui.console import make_console

        needs = [cell_len(words) + _TITLE_MARGIN for words in (title, footer)]
        needs += [cell_len(row) + _BORDER_CELLS for row in body.plain.split("\n")]
        self._width = min(max(self._width, *needs), columns(self.stream))
        subtitle = Text(footer)
        subtitle.truncate(max(self._width - _TITLE_MARGIN, 1), overflow="ellipsis")
        panel = Panel(
            body,
            title=Text(title),
            title_align="left",
            subtitle=subtitle if footer else None,
            subtitle_align="left",
            border_style=colour,
            width=self._width,
        )
        make_console(self.stream).print(panel)
        self._needs_gap = True
