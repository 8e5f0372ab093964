"""Running a batch: worker threads answer rows, and the caller's thread writes the results."""

import queue
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from agent_cli.backends.base import Backend
from agent_cli.batch.backlog import Backlog
from agent_cli.batch.journal import BatchJournal
from agent_cli.batch.output_file import FINISHED
from agent_cli.batch.replay import Round, Scribe, replay
from agent_cli.batch.rows import BatchRow
from agent_cli.batch.tally import CutOff, Report, RowFinished, ends_batch
from agent_cli.chat import Chat
from agent_cli.core.errors import AgentError
from agent_cli.core.events import Notice, Retrying, StepFinished, StepStarted
from agent_cli.core.messages import Message, ToolResult
from agent_cli.core.settings import Settings
from agent_cli.core.turns import Turn
from agent_cli.tools.job import any_running
from agent_cli.tools.toolbox import Toolbox

POLL_SECONDS = 0.1


class _StoppedError(Exception):
    """The batch is stopping, so the row goes no further."""


@dataclass
class Batch:
    backlog: Backlog
    journal: BatchJournal
    backend: Backend
    toolbox: Toolbox
    settings: Settings
    allow: Collection[str] = ()
    allow_all: bool = False
    _stopping: threading.Event = field(default_factory=threading.Event)
    _reports: queue.Queue[tuple[BatchRow, Report] | None] = field(
        default_factory=lambda: queue.Queue(maxsize=1000)
    )

    def run(self, write: Callable[[dict[str, Any]], None]) -> Iterator[tuple[BatchRow, Report]]:
        """Report until every row has ended, or after `stop` until those under way have."""
        workers = self.backend.server.concurrency or 1
        for _ in range(workers):
            # Daemon threads, so that one which waits on the server cannot hold up Ctrl-C.
            threading.Thread(target=self._work, daemon=True).start()
        while workers:
            try:
                # Windows cannot interrupt a wait that has no time-out.
                item = self._reports.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            if item is None:
                workers -= 1
                continue
            row, report = item
            if isinstance(report, RowFinished):
                write({"id": row.id, "prompt": row.prompt, **report.turn.to_json()})
                if report.turn.status in FINISHED:
                    self.journal.forget(row)
            yield item

    def stop(self) -> None:
        """Start no further row, request or tool."""
        self._stopping.set()

    def let_tools_finish(self, seconds: float) -> None:
        """Give running tools a chance to reach the journal."""
        deadline = time.monotonic() + seconds
        while any_running() and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS / 5)

    def _work(self) -> None:
        try:
            while not self._stopping.is_set() and (row := self.backlog.take()):
                if report := self._answer(row):
                    self._reports.put((row, report))
        finally:
            self._reports.put(None)

    def _answer(self, row: BatchRow) -> Report | None:
        def note(kind: str, data: Any) -> None:
            if kind == "started" and self._stopping.is_set():
                raise _StoppedError
            self.journal.add(row, kind, data)

        scribe = Scribe(self.toolbox, note, allow=self.allow, allow_all=self.allow_all)
        chat = Chat(self.backend, scribe, self.settings, on_message=scribe.note_message)
        earlier = Turn(model=self.settings.model)
        failure = None
        try:
            self._converse(row, chat, scribe, earlier)
        except _StoppedError:
            return None
        except Exception as error:
            if isinstance(error, AgentError) and ends_batch(error):
                self.stop()
                return error
            failure = error
        return RowFinished(_joined(earlier, chat.last_turn, failure), failure)

    def _converse(self, row: BatchRow, chat: Chat, scribe: Scribe, earlier: Turn) -> None:
        """Fills in `earlier` with what the journal holds, and goes on from there."""
        rounds, earlier.steps = replay(self.journal.entries(row))
        history = [Message("user", row.prompt)]
        for each in rounds:
            results = self._complete(row, each, scribe, is_last=each is rounds[-1])
            earlier.calls += results
            history += [each.message, *map(Message.from_result, results)]
        if rounds:
            chat.reset(history)
        with closing(chat.resume() if rounds else chat.send(row.prompt)) as events:
            for event in events:
                if isinstance(event, StepStarted | Retrying) and self._stopping.is_set():
                    raise _StoppedError
                if isinstance(event, StepFinished):
                    scribe.note_step(event.step)
                # Attempt 0 only takes back text that was shown.
                if isinstance(event, StepFinished | Notice) or (
                    isinstance(event, Retrying) and event.attempt
                ):
                    self._reports.put((row, event))

    def _complete(
        self, row: BatchRow, each: Round, scribe: Scribe, is_last: bool
    ) -> list[ToolResult]:
        """Name the calls that were cut off, and run those that had not started."""
        for call in each.cut_off:
            self._reports.put((row, CutOff(call)))
        calls = [call for call in each.waiting if is_last and call.name in self.toolbox.enabled]
        if calls:
            remote = not self.backend.is_local or self.backend.describe(self.settings.model).remote
            results: list[ToolResult] = []
            for _ in scribe.run(calls, results, remote=remote):
                pass
            each.results |= {result.call.id: result for result in results}
        return each.in_order()


def _joined(earlier: Turn, turn: Turn | None, failure: Exception | None) -> Turn:
    """The whole row, with what earlier runs did."""
    turn = turn or Turn(model=earlier.model)
    turn.steps[:0] = earlier.steps
    # The journal has the exact values and timings, which messages lose.
    turn.calls[: len(earlier.calls)] = earlier.calls
    if failure:
        is_ours = isinstance(failure, AgentError)
        turn.status = "error"
        turn.error = str(failure) if is_ours else f"Unexpected {type(failure).__name__}: {failure}"
    return turn
