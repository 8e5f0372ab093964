"""Progress on stderr: a bar on a terminal, and a line now and then elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Literal

from agent_cli.core.labels import label
from agent_cli.core.units import format_size
from agent_cli.engine.dialogue import Update
from agent_cli.ui.text import one_line

Unit = Literal["bytes", "items"]
SECONDS_BETWEEN_LINES = 10


def progress_bar(
    stage: str, total: int | None = None, *, unit: Unit = "bytes"
) -> AbstractContextManager[Update]:
    return (_bar if sys.stderr.isatty() else _lines)(_State(stage, total, unit))


class _State:
    def __init__(self, stage: str, total: int | None, unit: Unit) -> None:
        self.stage = one_line(stage)
        self.total = total
        self.done = 0
        self.format = format_size if unit == "bytes" else "{:,}".format

    def move(self, done: int, total: int | None, stage: str | None) -> bool:
        """Returns whether a new stage began."""
        is_new = stage is not None and one_line(stage) != self.stage
        if stage is not None and is_new:
            self.stage, self.total = one_line(stage), None
        self.done, self.total = done, total or self.total
        return is_new

    @property
    def amount(self) -> str:
        if not self.total:
            return ""
        return label("amount", done=self.format(self.done), total=self.format(self.total))


@contextmanager
def _lines(state: _State) -> Iterator[Update]:
    shown_at = time.monotonic()

    def update(done: int, total: int | None = None, label: str | None = None) -> None:
        nonlocal shown_at
        if state.move(done, total, label) or time.monotonic() - shown_at > SECONDS_BETWEEN_LINES:
            shown_at = time.monotonic()
            print(f"{state.stage} {state.amount}".rstrip(), file=sys.stderr, flush=True)

    yield update


@contextmanager
def _bar(state: _State) -> Iterator[Update]:
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[amount]}"),
        progress.TimeRemainingColumn(compact=True),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(state.stage, total=state.total, amount=state.amount)

        def update(done: int, total: int | None = None, label: str | None = None) -> None:
            nonlocal task
            if state.move(done, total, label):
                bar.remove_task(task)
                task = bar.add_task(state.stage, total=None, amount="")
            bar.update(task, completed=done, total=state.total, amount=state.amount)

        yield update
