"""One MCP server, driven from plain threads through the SDK's async client."""

import logging
import math
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import anyio
from anyio.abc import TaskStatus
from anyio.from_thread import BlockingPortal
from mcp import Client, types
from mcp.client import NotificationFilter
from mcp.client.subscriptions import ListenNotSupportedError
from mcp.shared.exceptions import (
    ConnectionClosedError,
    MCPError,
    SessionNotFoundError,
    UrlElicitationRequiredError,
)

from agent_cli.core.errors import ConfigError, ToolError
from agent_cli.core.toolkit import POLL_SECONDS, stop_requested
from agent_cli.tools.entries import Entry
from agent_cli.tools.failures import texts_in, without
from agent_cli.tools.lane import Lane
from agent_cli.tools.mcp_listing import Listing
from agent_cli.tools.mcp_transports import START_TIMEOUT, Transport
from agent_cli.tools.waiting import Person, Reply, clock

T = TypeVar("T")
Request = Callable[[Client], Awaitable[T]]

_CLOSE_SECONDS = 6.0
_RELIST_SECONDS = 5.0
_RESUBSCRIBE_SECONDS = 5.0

# With no handler, the SDK's tracebacks would land on the user's prompt.
for _logger in ("mcp", "client"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


class Connection:
    """It starts connecting at once, in a daemon thread, so that several servers start together."""

    def __init__(self, entry: Entry, person: Person | None = None) -> None:
        self.entry = entry
        self.listing = Listing()
        self.lane = Lane()
        self.secrets = texts_in({name: os.environ.get(name) for name in entry.variables})
        self._person, self._transport = person, Transport(entry, person)
        self._questions: SimpleQueue[tuple[Callable[[], Reply], Future[Reply]]] = SimpleQueue()
        self._callers: list[object] = []
        self._listed: Future[list[types.Tool]] = Future()
        self._portal: Future[BlockingPortal] = Future()
        self._client: Client | None = None
        self._thread = threading.Thread(target=anyio.run, args=[self._serve], daemon=True)
        self._thread.start()

    def tools(self) -> list[types.Tool]:
        """Raises `ConfigError` if the server did not start."""
        timeout = self.entry.options.get("start_timeout", START_TIMEOUT)
        try:
            return self._result(self._listed, timeout)
        except TimeoutError:
            reason = f"it did not answer in {timeout:g} s. Raise `start_timeout` if it is slow."
        except ConfigError as error:
            reason = str(error)
        except Exception as error:
            reason = f"{self._cause(error)}. Check its entry."
        self.hang_up()
        raise ConfigError(f"the server did not start: {reason}{self._transport.hint}")

    def changed_tools(self) -> list[types.Tool] | None:
        """The new list, if the server has said that there is one. Raises `ConfigError`."""
        if not self.listing.is_stale or self._client is None:
            return None
        try:
            return self.request(self.listing.fetch, _RELIST_SECONDS)
        except ToolError as error:
            raise ConfigError(f"its tools changed, and it did not list them. {error}") from error

    def call(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        return self.request(lambda client: client.call_tool(name, arguments))

    def request(self, request: Request[T], seconds: float = math.inf) -> T:
        """Raises `ToolError`."""
        future: Future[T] = Future()
        self._callers.append(request)
        try:
            if not self._thread.is_alive():
                raise ConnectionError("the connection is closed")
            future = self._portal.result().start_task_soon(self._send, request)
            return self._result(future, seconds)
        except Exception as error:
            failure = f"The MCP server {self.entry.name} failed: {self._cause(error)}."
            raise ToolError(failure + self._transport.hint) from error
        finally:
            self._callers.remove(request)
            future.cancel()

    def hang_up(self) -> None:
        with suppress(RuntimeError):  # The portal has stopped already.
            self._portal.result().call(self._tasks.cancel_scope.cancel)

    def close(self) -> None:
        self.hang_up()
        self._thread.join(_CLOSE_SECONDS)

    def _result(self, future: Future[T], seconds: float) -> T:
        """Meanwhile the server's questions are put to the person, from the caller's thread."""
        deadline = clock() + seconds
        while not wait([future], POLL_SECONDS).done:
            if stop_requested() or clock() > deadline:
                raise TimeoutError("it did not answer in time")
            with suppress(Empty):
                ask, answer = self._questions.get_nowait()
                reply: Reply = "cancel"
                try:
                    with clock.stopped():
                        reply = reply if answer.cancelled() else ask()
                finally:
                    if answer.set_running_or_notify_cancel():
                        answer.set_result(reply)
        return future.result()

    def _cause(self, error: BaseException) -> str:
        error = _innermost(error)
        if isinstance(error, UrlElicitationRequiredError):
            pages = ", ".join(each.url for each in error.elicitations)
            return f"it needs the user to visit {pages} first"
        lacking = isinstance(error, MCPError) and (
            error.code == types.MISSING_REQUIRED_CLIENT_CAPABILITY
        )
        if lacking and self._person is None and "elicit" in str(vars(error)).lower():
            return "it has a question for the user, which needs a chat on a terminal"
        text = (str(error).partition("\n")[0] or type(error).__name__).rstrip(".")
        return without(self.secrets, text)

    async def _serve(self) -> None:
        async with BlockingPortal() as portal:
            async with anyio.create_task_group() as self._tasks:
                self._connecting = anyio.Lock()
                self._portal.set_result(portal)
                try:
                    self._listed.set_result(await self._connect())
                except Exception as error:
                    self._listed.set_exception(_innermost(error))
                else:
                    await anyio.sleep_forever()
            await portal.stop(cancel_remaining=True)

    async def _connect(self) -> list[types.Tool]:
        try:
            listed: list[types.Tool] = await self._tasks.start(self._hold_session)
        except Exception as error:
            if self._listed.done() or self._transport.uses_sse or not self._transport.may_be_sse:
                raise
            self._transport.uses_sse = True
            try:
                listed = await self._tasks.start(self._hold_session)
            except Exception:
                raise error from None
        return listed

    async def _send(self, request: Request[T]) -> T:
        """A request that was refused for its lost session never ran, so it is safe to repeat."""
        client = await self._connected()
        try:
            return await request(client)
        except SessionNotFoundError:
            return await request(await self._connected(but=client))
        except ConnectionClosedError:
            self._client = None if self._client is client else self._client
            raise

    async def _connected(self, but: Client | None = None) -> Client:
        async with self._connecting:
            if self._client in (None, but) and "url" in self.entry.options:
                self._client = None
                self._session.cancel()
                await self._connect()
                self.listing.is_stale = True
            if self._client is None:
                raise ConnectionError("the connection is closed")
            return self._client

    async def _hold_session(self, task_status: TaskStatus[list[types.Tool]]) -> None:
        client, listed = None, None
        middleware: list[Any] = [self.listing.screen, NotificationFilter(self.listing.notice)]
        try:
            with anyio.CancelScope() as self._session:
                async with AsyncExitStack() as stack:
                    client = Client(
                        await self._transport.open(stack),
                        middleware=middleware,
                        elicitation_callback=self._elicit if self._person else None,
                    )
                    await stack.enter_async_context(client)
                    listed = await self.listing.fetch(client)
                    self._client = client
                    task_status.started(listed)
                    await self._subscribe(client)
                    await anyio.sleep_forever()
        except Exception:
            if listed is None:
                raise
        finally:
            self._client = None if self._client is client else self._client

    async def _elicit(self, context: Any, params: Any) -> types.ElicitResult:
        person, name = self._person, self.entry.name
        if person is None or not self._callers:  # Nobody asked, so the keyboard is not ours.
            return types.ElicitResult(action="cancel")
        if isinstance(params, types.ElicitRequestURLParams):
            ask = partial(person.visit, name, params.message, params.url)
        else:
            ask = partial(person.fill_in, name, params.message, params.requested_schema)
        answer: Future[Reply] = Future()
        self._questions.put((ask, answer))
        try:
            while not answer.done() and self._callers:
                await anyio.sleep(POLL_SECONDS)
        finally:
            answer.cancel()
        reply: Reply = "cancel" if answer.cancelled() else answer.result()
        if isinstance(reply, str):
            return types.ElicitResult(action=reply)
        return types.ElicitResult(action="accept", content=None if params.mode == "url" else reply)

    async def _subscribe(self, client: Client) -> None:
        """From the 2026 protocol on, a server tells of changes only to those who ask."""
        able = client.server_capabilities.tools
        while able and able.list_changed:
            try:
                async with client.listen(tools_list_changed=True) as changes:
                    self.listing.is_stale = True  # What came before is not replayed.
                    async for _ in changes:
                        self.listing.is_stale = True
            except ListenNotSupportedError:
                return
            except Exception:
                logging.getLogger("mcp").debug("The subscription ended.", exc_info=True)
            await anyio.sleep(_RESUBSCRIBE_SECONDS)


def _innermost(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
