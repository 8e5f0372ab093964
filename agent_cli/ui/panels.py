"""The trace on a terminal: calls and results in panels, and a spinner while waiting."""

from rich.panel import Panel
from rich.text import Text

from agent_cli.core.messages import Outcome, ToolCall, ToolResult
from agent_cli.ui.console import make_console
from agent_cli.ui.live import Spinner
from agent_cli.ui.markdown.flow import wrap
from agent_cli.ui.text import columns, count, format_call, one_line, printable
from agent_cli.ui.trace import Trace, duration_label, outcome_label

_FOLDED_ROWS = 8
_BORDER_CELLS = 4
_COLOURS: dict[Outcome, str] = {
    "ok": "green",
    "planned": "cyan",
    "failed": "red",
    "refused": "magenta",
    "rejected": "yellow",
    "interrupted": "yellow",
}


class PanelTrace(Trace):
    _spinner: Spinner | None = None

    def show_call(self, call: ToolCall) -> None:
        body = self._folded(format_call(call))
        body.stylize("bold", 0, len(call.name))
        for repair in call.repairs:
            body.append(f"\nrepaired: {one_line(repair)}", "italic")
        self._panel(["[Tool Call]"], body, "yellow" if call.repairs else "cyan")

    def show_result(self, result: ToolResult) -> None:
        title = ["[Tool Result]", outcome_label(result), duration_label(result)]
        self._panel(title, self._folded(result.text), _COLOURS[result.outcome])

    def wait(self, activity: str | None) -> None:
        if self._spinner:
            self._spinner.stop()
        self._spinner = Spinner(self.stream, activity) if activity else None

    def _folded(self, content: str) -> Text:
        width = columns(self.stream) - _BORDER_CELLS
        # A megabyte is not wrapped just to show its first rows.
        head = content[: width * (_FOLDED_ROWS + 1)].replace("\r\n", "\n").rstrip()
        rows = [row for line in printable(head).split("\n") for row in wrap(line, width)]
        body = Text("\n".join(rows[:_FOLDED_ROWS]))
        if len(rows) > _FOLDED_ROWS or content[width * (_FOLDED_ROWS + 1) :].strip():
            body.append(f"\n… {count(len(content), 'character')} in all", "dim")
            body.append("; /last shows it whole" if self.has_commands else "", "dim")
        return body

    def _panel(self, title: list[str], body: Text, colour: str) -> None:
        heading = Text(" ".join(filter(None, title)))
        panel = Panel(body, title=heading, title_align="left", border_style=colour, expand=False)
        make_console(self.stream).print(panel)
