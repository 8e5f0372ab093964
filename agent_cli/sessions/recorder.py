"""One process's link to a saved chat: resuming it, and saving each message as it happens."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

from agent_cli.core.errors import ConfigError, StoreError
from agent_cli.core.history import mended, unanswered_calls
from agent_cli.core.labels import label
from agent_cli.core.messages import Message, Summary
from agent_cli.core.turns import Turn
from agent_cli.sessions.records import Entry, Session, Setup, turn_from_json, turn_to_json
from agent_cli.sessions.store import Store, clean_name

_TITLE_LENGTH = 60


class Recorder:
    """A store that fails never stops the chat: the user is warned, and it is tried again later."""

    def __init__(self, store: Store, *, save: bool, warn: Callable[[str], None]) -> None:
        self.store = store
        self.saving = save
        self.setup = Setup()
        self._warn = warn
        self.failing = False
        self.start()

    @classmethod
    def open(
        cls, *, name: str | None, latest: bool, save: bool, warn: Callable[[str], None]
    ) -> Self:
        """Go on with the named chat, or else the latest if asked. A new name starts a new chat."""
        if name is not None and not clean_name(name):
            raise ConfigError("--session needs a name. `agent sessions` lists them.")
        recorder = cls(Store(), save=save, warn=warn)
        recorder.start(name)
        try:
            if name:
                session = recorder.store.find(name)
            else:
                session = next(iter(recorder.store.recent(1)), None) if latest else None
            if session:
                recorder.resume(session)
            elif latest and not name:
                warn(label("nothing to continue"))
        except StoreError as error:
            recorder._failed(error)
        return recorder

    @property
    def history(self) -> list[Message]:
        return [entry.message for entry in self._entries]

    @property
    def entries(self) -> list[Entry]:
        return list(self._entries)

    @property
    def last_entries(self) -> list[Entry]:
        """Those of the last turn."""
        return [each for each in self._entries if each.turn == self._entries[-1].turn]

    @property
    def last_turn(self) -> Turn | None:
        """None where no record was kept of it, as after a kill."""
        latest = reversed(self.last_entries)
        return next((turn_from_json(each.record) for each in latest if each.record), None)

    @property
    def summary(self) -> Summary | None:
        """It is kept on the last message that it covers, so it goes when that turn is undone."""
        for index in reversed(range(len(self._entries))):
            if text := self._entries[index].summary:
                covered = mended(self.history[: index + 1])
                return Summary(len(covered) + len(unanswered_calls(covered)), text)
        return None

    @property
    def is_saved(self) -> bool:
        return self.saving and bool(self._entries) and not self.failing

    @property
    def session(self) -> Session:
        first = self._entries[0].message.content if self._entries else ""
        title = " ".join(first.strip().partition("\n")[0][:_TITLE_LENGTH].split())
        return Session(self.name, title, self._created, time.time(), self.setup)

    def start(self, name: str | None = None) -> None:
        """Begin a new chat with the same setup."""
        self.name = clean_name(name) if name else os.urandom(4).hex()
        self.resumed = False
        self._created = time.time()
        self._entries: list[Entry] = []
        self._saved = self._inherited = 0

    def resume(self, session: Session) -> None:
        self._entries = self.store.entries(session.name)
        self._saved = self._inherited = len(self._entries)
        self.name, self.setup, self._created = session.name, session.setup, session.created
        self.resumed = True

    def update(self, **changes: Any) -> None:
        """Change fields of `setup`."""
        before, self.setup = self.setup, replace(self.setup, **changes)
        if self._entries and self.setup != before:
            self._flush()

    def add(self, message: Message) -> None:
        if message.role == "tool" and len(self._entries) == self._inherited:
            # It stands in for a result that another process owes, and may yet save.
            return
        last = self._entries[-1] if self._entries else None
        if last and message.role != "user":
            entry = Entry(last.turn, last.position + 1, message)
        else:
            # The process id tells two writers apart where the clock is coarse.
            now = time.time_ns() + os.getpid() % 1000
            entry = Entry(max(now, last.turn + 1) if last else now, 0, message)
        self._entries.append(entry)
        self._flush()

    def end_turn(self, turn: Turn | None, warnings: Sequence[str] = ()) -> None:
        """Keep its record, unless it failed before it added a message."""
        if turn and len(self._entries) > self._inherited and not self._entries[-1].record:
            self._annotate(record=turn_to_json(turn, warnings))

    def add_summary(self, text: str) -> None:
        """Of all the messages so far."""
        self._annotate(summary=text)

    def forget_last_turn(self) -> None:
        turn = self._entries[-1].turn
        self._entries = [entry for entry in self._entries if entry.turn != turn]
        self._saved = min(self._saved, len(self._entries))
        self._inherited = min(self._inherited, len(self._entries))
        if self.saving:
            try:
                self.store.delete_turn(self.name, turn)
            except StoreError as error:
                self._failed(error)

    def close(self) -> None:
        if self._saved < len(self._entries):
            self._flush()
        self.store.close()

    def _annotate(self, **notes: Any) -> None:
        self._entries[-1] = replace(self._entries[-1], **notes)
        self._saved = min(self._saved, len(self._entries) - 1)
        self._flush()

    def _flush(self) -> None:
        if not self.saving:
            return
        try:
            self.store.save(self.session, self._entries[self._saved :])
        except StoreError as error:
            self._failed(error)
        else:
            self._saved, self.failing = len(self._entries), False

    def _failed(self, error: StoreError) -> None:
        if not self.failing:
            self.failing = True
            self._warn(label("not being saved", error=error))
