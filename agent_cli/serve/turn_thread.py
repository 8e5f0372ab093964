"""A blocking turn on a thread of its own, read from the server's loop."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress

from agent_cli.core.events import Event
from agent_cli.serve.reply import ReplyBuilder
from agent_cli.serve.served_turn import Exchange


class Running:
    def __init__(self, exchange: Exchange) -> None:
        self.reply = ReplyBuilder(exchange)
        self.ended = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._events: list[Event] = []
        self._error: BaseException | None = None
        self._changed = asyncio.Event()
        threading.Thread(target=self._work, args=[exchange], daemon=True).start()

    async def wait(self, seconds: float | None) -> bool:
        """Whether there is news, or the turn has ended, within that time."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()
        return self._changed.is_set()

    def catch_up(self) -> bool:
        """Bring `reply` up to date, and say whether it is complete. Raises the turn's error."""
        self._changed.clear()
        events, self._events = self._events, []
        for event in events:
            self.reply.feed(event)
        if self._error:
            self.reply.fail(self._error)
        return self.ended.is_set()

    def _work(self, exchange: Exchange) -> None:
        failure = None
        try:
            with closing(exchange.events()) as events:
                for event in events:
                    self._loop.call_soon_threadsafe(self._add, event)
        except BaseException as error:
            failure = error
        with suppress(RuntimeError):  # The loop is gone after a forced exit.
            self._loop.call_soon_threadsafe(self._end, failure)

    def _add(self, event: Event) -> None:
        self._events.append(event)
        self._changed.set()

    def _end(self, error: BaseException | None) -> None:
        self._error = error
        self.ended.set()
        self._changed.set()


@asynccontextmanager
async def running(exchange: Exchange) -> AsyncIterator[Running]:
    """Leaving early cancels the turn, and waits for its thread."""
    turn = Running(exchange)
    try:
        yield turn
    finally:
        if not turn.ended.is_set():
            exchange.cancel()
            await turn.ended.wait()
