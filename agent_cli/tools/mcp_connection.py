"""One MCP server, driven from plain threads through the SDK's async client."""

import logging
import os
import shutil
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

import anyio
import httpx2
from anyio.from_thread import BlockingPortal
from mcp import Client, types
from mcp.client import NotificationFilter
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import ListenNotSupportedError

from agent_cli.backends.http import proxy_for
from agent_cli.builtin.processes import supervised
from agent_cli.core.errors import ConfigError, ToolError
from agent_cli.core.log import log_path, open_log
from agent_cli.core.paths import cache_dir
from agent_cli.core.toolkit import POLL_SECONDS, stop_requested
from agent_cli.tools import own_code
from agent_cli.tools.entries import Entry, expand_variables
from agent_cli.tools.failures import texts_in, without
from agent_cli.tools.lane import Lane
from agent_cli.tools.mcp_listing import Listing

T = TypeVar("T")

START_TIMEOUT = 30.0
_CLOSE_SECONDS = 6.0
_RELIST_SECONDS = 5.0
_RESUBSCRIBE_SECONDS = 5.0
_LOG = "mcp.log"

# With no handler, the SDK's tracebacks would land on the user's prompt.
for _logger in ("mcp", "client"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


class Connection:
    """It starts connecting at once, in a daemon thread, so that several servers start together."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.listing = Listing()
        self.lane = Lane()
        self.secrets = texts_in({name: os.environ.get(name) for name in entry.variables})
        self._log_hint = ""
        self._listed: Future[list[types.Tool]] = Future()
        self._portal: Future[tuple[BlockingPortal, anyio.CancelScope]] = Future()
        self._client: Client | None = None
        self._thread = threading.Thread(target=anyio.run, args=[self._serve], daemon=True)
        self._thread.start()

    def tools(self) -> list[types.Tool]:
        """Raises `ConfigError` if the server did not start."""
        timeout = self.entry.options.get("start_timeout", START_TIMEOUT)
        try:
            return self._listed.result(timeout)
        except TimeoutError:
            reason = f"it did not answer in {timeout:g} s. Raise `start_timeout` if it is slow."
        except ConfigError as error:
            reason = str(error)
        except Exception as error:
            reason = f"{without(self.secrets, _cause(error))}. Check its entry."
        self.hang_up()
        raise ConfigError(f"the server did not start: {reason}{self._log_hint}")

    def changed_tools(self) -> list[types.Tool] | None:
        """The new list, if the server has said that there is one. Raises `ConfigError`."""
        if not self.listing.is_stale or self._client is None:
            return None

        async def fetch(client: Client) -> list[types.Tool]:
            with anyio.fail_after(_RELIST_SECONDS):
                return await self.listing.fetch(client)

        try:
            return self._wait_for(fetch)
        except Exception as error:
            cause = without(self.secrets, _cause(error))
            raise ConfigError(f"its tools changed, and it did not list them: {cause}.") from error

    def call(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        try:
            return self._wait_for(lambda client: client.call_tool(name, arguments))
        except Exception as error:
            raise ToolError(
                f"The MCP server {self.entry.name} failed: {_cause(error)}.{self._log_hint}"
            ) from error

    def hang_up(self) -> None:
        portal, scope = self._portal.result()
        with suppress(RuntimeError):  # The portal has stopped already.
            portal.call(scope.cancel)

    def close(self) -> None:
        self.hang_up()
        self._thread.join(_CLOSE_SECONDS)

    def _wait_for(self, request: Callable[[Client], Awaitable[T]]) -> T:
        client = self._client
        if client is None:
            raise ConnectionError("the connection is closed")
        future = self._portal.result()[0].start_task_soon(request, client)
        while not future.done():
            wait([future], POLL_SECONDS)
            if stop_requested():
                future.cancel()
        return future.result()

    async def _serve(self) -> None:
        async with BlockingPortal() as portal:
            with anyio.CancelScope() as scope:
                self._portal.set_result((portal, scope))
                try:
                    await self._stay_connected()
                except Exception as error:
                    if not self._listed.done():
                        self._listed.set_exception(_innermost(error))
            self._client = None
            await portal.stop(cancel_remaining=True)

    async def _stay_connected(self) -> None:
        async with AsyncExitStack() as stack:
            options = expand_variables(self.entry.options)
            transport = await (self._http if "url" in options else self._stdio)(options, stack)
            middleware: list[Any] = [self.listing.screen, NotificationFilter(self.listing.notice)]
            self._client = await stack.enter_async_context(Client(transport, middleware=middleware))
            self._listed.set_result(await self.listing.fetch(self._client))
            await self._subscribe(self._client)
            await anyio.sleep_forever()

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

    async def _stdio(self, options: dict[str, Any], stack: AsyncExitStack) -> Any:
        program = _find_program(options["command"], self.entry.folder, options.get("env", {}))
        command, *args = supervised([program, *options.get("args", [])])
        log = stack.enter_context(open_log(_LOG))
        self._log_hint = f" Its own messages are in {log_path(_LOG)}."
        env = _without_planted_bytecode(self.entry) | options.get("env", {})
        server = StdioServerParameters(
            command=command, args=args, env=env, cwd=self.entry.working_folder
        )
        return stdio_client(server, errlog=log)

    async def _http(self, options: dict[str, Any], stack: AsyncExitStack) -> Any:
        url = options["url"]
        if not url.lower().startswith(("http://", "https://")):
            raise ConfigError("its `url` must start with http:// or https://.")
        # Each call has our own time-out, so reading needs none.
        client = httpx2.AsyncClient(
            headers={name: value.strip() for name, value in options.get("headers", {}).items()},
            timeout=httpx2.Timeout(START_TIMEOUT, read=None),
            transport=httpx2.AsyncHTTPTransport(proxy=proxy_for(url)),
        )
        await stack.enter_async_context(client)
        return streamable_http_client(url, http_client=client, keep_open_on_network_error=True)


def _without_planted_bytecode(server: Entry) -> dict[str, str]:
    """Trust covers source, so Python must not take the folder's __pycache__ for it."""
    covered = own_code.pinned.get(server.folder.resolve(), {})
    if any((Path(file).parent / "__pycache__").exists() for file in covered if file[-3:] == ".py"):
        return {"PYTHONPYCACHEPREFIX": str(cache_dir() / "bytecode")}
    return {}


def _find_program(command: str, folder: Path, env: dict[str, str]) -> str:
    """Also beside our interpreter, whose virtual environment need not be active."""
    if Path(command).name != command:
        command = str(folder / Path(command).expanduser())
    path = env.get("PATH") or os.environ.get("PATH", os.defpath)
    found = shutil.which(command, path=f"{path}{os.pathsep}{Path(sys.executable).parent}")
    if found is None:
        raise ConfigError(f"there is no program {command}. Install it; arguments go in `args`.")
    return found


def _innermost(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def _cause(error: BaseException) -> str:
    error = _innermost(error)
    return (str(error).partition("\n")[0] or type(error).__name__).rstrip(".")
