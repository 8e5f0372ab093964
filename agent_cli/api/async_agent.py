"""The agent for asyncio. It drives the same blocking loop, on a thread."""

import asyncio
import inspect
import threading
from collections.abc import AsyncGenerator, Awaitable, Iterable
from concurrent.futures import wait
from contextlib import aclosing
from typing import Any, Self, TypeVar, overload

from pydantic import BaseModel

from agent_cli.api.base import BaseAgent, FilePath, decision_from, run
from agent_cli.api.parsed import ParsedTurn, Schema
from agent_cli.api.relay import Relay
from agent_cli.chat import Chat
from agent_cli.core.errors import CancelledError
from agent_cli.core.events import Event, TurnFinished
from agent_cli.core.toolkit import POLL_SECONDS
from agent_cli.core.turns import Turn
from agent_cli.tools.approval import ApprovalRequest, Decision

M = TypeVar("M", bound=BaseModel)


class AsyncAgent(BaseAgent):
    """`Agent`, for asyncio. It connects on `async with`, or else at the first turn.

    Async tools, and `approve` if it is async, run on the caller's loop. Cancelling a turn ends its
    request and its tools, and leaves the agent usable.
    """

    def _created(self) -> None:
        self._relay: Relay[Event] | None = None
        self._turns = asyncio.Lock()
        self._opening = threading.Lock()
        self._cancelled = threading.Event()

    @overload
    async def ask(self, prompt: str, *, files: Iterable[FilePath] = ()) -> Turn: ...

    @overload
    async def ask(
        self, prompt: str, *, files: Iterable[FilePath] = (), schema: type[M]
    ) -> ParsedTurn[M]: ...

    @overload
    async def ask(
        self, prompt: str, *, files: Iterable[FilePath] = (), schema: dict[str, Any]
    ) -> ParsedTurn[Any]: ...

    async def ask(
        self, prompt: str, *, files: Iterable[FilePath] = (), schema: Schema | None = None
    ) -> Turn:
        """As `Agent.ask`. Questions that are asked at once take turns."""
        async with self._turns:
            events = _read(await self._start(prompt, files, schema))
            turns = [event.turn async for event in events if isinstance(event, TurnFinished)]
        if not turns:
            raise CancelledError("The agent was cleared or closed in the middle of this turn.")
        return turns[0]

    async def stream(
        self, prompt: str, *, files: Iterable[FilePath] = (), schema: Schema | None = None
    ) -> AsyncGenerator[Event, None]:
        """As `ask`, step by step. Closing the generator, or a new turn, ends this one."""
        async with self._turns:
            relay = await self._start(prompt, files, schema)
        async with aclosing(_read(relay)) as events:
            async for event in events:
                yield event

    def clear(self) -> None:
        """Start a new chat."""
        if self._relay:
            self._relay.stop()
        self._forget()

    async def aclose(self) -> None:
        """Close the connection, and stop any MCP servers. `history` can still be read."""
        self._closed = True
        try:
            await self._end_turn()
        finally:
            # Handed to the thread at once, so that it happens even in a cancelled task.
            await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, self._release))

    async def __aenter__(self) -> Self:
        try:
            await self._connected()
        except asyncio.CancelledError:
            self._closed = True
            asyncio.get_running_loop().run_in_executor(None, self._release)
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def _connected(self) -> Chat:
        self._require_open()
        return self._chat or await asyncio.to_thread(self._open_once)

    def _open_once(self) -> Chat:
        with self._opening:
            self._require_open()
            return self._chat or self._open()

    def _release(self) -> None:
        with self._opening:
            self._resources.close()

    async def _start(
        self, prompt: str, files: Iterable[FilePath], schema: Schema | None
    ) -> Relay[Event]:
        await self._end_turn()
        chat = await self._connected()
        # A cancelled view stays cancelled, so each turn has its own.
        view = chat.backend = self._backend.for_chat(share_budget=True)
        chat.runner.resume()
        chat.runner.loop = asyncio.get_running_loop()
        self._cancelled.clear()

        def interrupt() -> None:
            self._cancelled.set()
            view.cancel()
            chat.runner.cancel()

        self._relay = Relay(run(chat, prompt, files, schema), interrupt)
        return self._relay

    async def _end_turn(self) -> None:
        if self._relay:
            await self._relay.aclose()

    def _decide(self, request: ApprovalRequest) -> Decision:
        assert self._approve and self._chat and self._chat.runner.loop
        reply = self._approve(request)
        if not inspect.isawaitable(reply):
            return decision_from(reply)
        pending = asyncio.run_coroutine_threadsafe(_awaited(reply), self._chat.runner.loop)
        while not wait([pending], POLL_SECONDS).done:
            if self._cancelled.is_set():
                pending.cancel()
                raise CancelledError("The turn was cancelled.")
        return decision_from(pending.result())


async def _read(relay: Relay[Event]) -> AsyncGenerator[Event, None]:
    try:
        while event := await relay.next():
            yield event
    finally:
        await relay.aclose()


async def _awaited(reply: Awaitable[Decision]) -> Decision:
    return await reply
