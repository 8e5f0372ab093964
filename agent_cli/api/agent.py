"""The agent for ordinary, blocking code."""

import inspect
import threading
import weakref
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any, Self, TypeVar, overload

from pydantic import BaseModel

from agent_cli.api.base import BaseAgent, FilePath, run
from agent_cli.api.parsed import ParsedTurn, Schema
from agent_cli.core.errors import ConfigError
from agent_cli.core.events import Event, TurnFinished
from agent_cli.core.turns import Turn

M = TypeVar("M", bound=BaseModel)

_BUSY = "This Agent is in the middle of a turn. Use one Agent for each chat that runs at once."


class Agent(BaseAgent):
    """A chat in which a model calls your functions. Use each in one thread at a time.

    It uses a server that already runs; it starts and downloads nothing.

    `approve` is asked about a call that needs approval: one that a file may have prompted, or any
    to a tool marked `@tool(approval="ask")`. Without it, they run only if in `allow`.
    """

    def _created(self) -> None:
        if inspect.iscoroutinefunction(self._approve):
            raise ConfigError("`approve` is async. Use AsyncAgent, or a plain function.")
        # Weak, so that a stream which its reader drops ends at once.
        self._stream: weakref.ref[Generator[Event, None, None]] | None = None
        self._in_use = threading.Lock()
        self._open()

    @overload
    def ask(self, prompt: str, *, files: Iterable[FilePath] = ()) -> Turn: ...

    @overload
    def ask(
        self, prompt: str, *, files: Iterable[FilePath] = (), schema: type[M]
    ) -> ParsedTurn[M]: ...

    @overload
    def ask(
        self, prompt: str, *, files: Iterable[FilePath] = (), schema: dict[str, Any]
    ) -> ParsedTurn[Any]: ...

    def ask(
        self, prompt: str, *, files: Iterable[FilePath] = (), schema: Schema | None = None
    ) -> Turn:
        """Run one turn, with `files` attached. The model remembers the earlier ones.

        With `schema`, a pydantic model or a JSON Schema, the answer is also in `turn.parsed`.
        """
        with self._alone(), closing(self._start(prompt, files, schema)) as events:
            (last,) = (event for event in events if isinstance(event, TurnFinished))
        return last.turn

    def stream(
        self, prompt: str, *, files: Iterable[FilePath] = (), schema: Schema | None = None
    ) -> Generator[Event, None, None]:
        """As `ask`, step by step. Closing the generator, or a new turn, ends this one."""
        with self._alone():
            events = self._start(prompt, files, schema)
            self._stream = weakref.ref(events)
        return events

    def clear(self) -> None:
        """Start a new chat."""
        with self._alone():
            self._end_stream()
            self._forget()

    def close(self) -> None:
        """Close the connection, and stop any MCP servers. `history` can still be read."""
        self._closed = True
        with self._resources:
            self._end_stream()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _start(
        self, prompt: str, files: Iterable[FilePath], schema: Schema | None
    ) -> Generator[Event, None, None]:
        self._require_open()
        self._end_stream()
        assert self._chat is not None
        return run(self._chat, prompt, files, schema)

    def _end_stream(self) -> None:
        if events := self._stream and self._stream():
            if inspect.getgeneratorstate(events) == inspect.GEN_RUNNING:
                raise ConfigError(_BUSY)
            events.close()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        # Waiting would hang a tool that asks its own agent.
        if not self._in_use.acquire(blocking=False):
            raise ConfigError(_BUSY)
        try:
            yield
        finally:
            self._in_use.release()
