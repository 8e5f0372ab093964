"""Where the time and the money of a chat went."""

from collections import deque
from dataclasses import dataclass

from agent_cli.core.events import CallFinished, Event, StepFinished
from agent_cli.core.labels import label
from agent_cli.core.turns import Step
from agent_cli.ui.tables import print_table
from agent_cli.ui.text import format_usd

_STEPS_KEPT = 20
_HEADERS = ["Step", "State", "Load", "Prompt", "Generation", "Tools", "Total", "In", "Out"]


@dataclass
class _Row:
    number: str
    step: Step
    tool_seconds: float | None = None


class Stats:
    def __init__(self) -> None:
        self.cost_usd: float | None = None
        self.rows: deque[_Row] = deque(maxlen=_STEPS_KEPT)
        self._turn = 0

    def start_turn(self) -> None:
        self._turn += 1

    def note(self, event: Event) -> None:
        if isinstance(event, StepFinished):
            self.rows.append(_Row(f"{self._turn}.{event.number}", event.step))
            if event.step.cost_usd is not None:
                self.cost_usd = (self.cost_usd or 0) + event.step.cost_usd
        elif isinstance(event, CallFinished) and self.rows:
            last = self.rows[-1]
            last.tool_seconds = (last.tool_seconds or 0) + event.result.seconds

    def print(self) -> None:
        title = label("stats title")
        headers = list(map(label, _HEADERS))
        print_table(headers, map(_cells, self.rows), right=headers[2:], title=title)
        if self.cost_usd is not None:
            print(label("cost so far", amount=format_usd(self.cost_usd)))


def _cells(row: _Row) -> list[object]:
    step = row.step
    total = step.seconds + (row.tool_seconds or 0)
    times = [step.load_seconds, step.prompt_seconds, step.generation_seconds, row.tool_seconds]
    seconds = [None if each is None else f"{each:.2f}" for each in (*times, total)]
    return [
        row.number,
        step.load and label(step.load),
        *seconds,
        step.input_tokens,
        step.output_tokens,
    ]
