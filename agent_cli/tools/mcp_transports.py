"""The ways to reach an MCP server: a process, streamable HTTP or SSE, with OAuth sign-in."""

import os
import shutil
import sys
import threading
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from agent_cli.backends.http import proxy_for
from agent_cli.builtin.processes import supervised
from agent_cli.core.errors import ConfigError
from agent_cli.core.files import read_data
from agent_cli.core.log import log_path, open_log
from agent_cli.core.paths import cache_dir, data_dir
from agent_cli.tools import own_code
from agent_cli.tools.entries import Entry, expand_variables
from agent_cli.tools.waiting import Person, clock

START_TIMEOUT = 30.0
_LOG = "mcp.log"


class Transport:
    def __init__(self, entry: Entry, person: Person | None) -> None:
        self._entry, self._person = entry, person
        self._status: int | None = None
        """Of the last POST, which the SDK does not pass on."""
        self._has_log = False
        self._has_own_key = "authorization" in map(str.lower, entry.options.get("headers", {}))
        self.uses_sse = entry.options.get("transport") == "sse"

    @property
    def may_be_sse(self) -> bool:
        """An older server refuses a POST to its address."""
        return self._status in (400, 404, 405) and "transport" not in self._entry.options

    @property
    def hint(self) -> str:
        """What follows the cause of a failure."""
        if self._status not in (401, 403):
            return f" Its own messages are in {log_path(_LOG)}." if self._has_log else ""
        fix = "Check the key in its `headers`."
        if not self._has_own_key:
            fix = "Give its key in `headers`, or run `agent tools` on a terminal to sign in."
        return f" It refused access (HTTP {self._status}). {fix}"

    async def open(self, stack: AsyncExitStack) -> Any:
        options = expand_variables(self._entry.options)
        self._status = None
        return await self._http(options, stack) if "url" in options else self._stdio(options, stack)

    def _stdio(self, options: dict[str, Any], stack: AsyncExitStack) -> Any:
        entry, env = self._entry, _without_planted_bytecode(self._entry)
        if "env_file" in options:
            env |= _read_env(entry.folder / options["env_file"])
        env |= options.get("env", {})
        program = _find_program(options["command"], entry.folder, env)
        command, *args = supervised([program, *options.get("args", [])])
        log = stack.enter_context(open_log(_LOG))
        self._has_log = True
        server = StdioServerParameters(
            command=command, args=args, env=env, cwd=entry.working_folder
        )
        return stdio_client(server, errlog=log)

    async def _http(self, options: dict[str, Any], stack: AsyncExitStack) -> Any:
        url = options["url"]
        if not url.lower().startswith(("http://", "https://")):
            raise ConfigError("its `url` must start with http:// or https://.")

        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST" or self.uses_sse:
                self._status = response.status_code

        def make_client(**_: Any) -> httpx2.AsyncClient:
            return httpx2.AsyncClient(
                headers={name: text.strip() for name, text in options.get("headers", {}).items()},
                auth=None if self._has_own_key else self._oauth(url),
                # Each call has our own time-out, so reading needs none.
                timeout=httpx2.Timeout(START_TIMEOUT, read=None),
                transport=httpx2.AsyncHTTPTransport(proxy=proxy_for(url)),
                event_hooks={"response": [note]},
            )

        if self.uses_sse:
            from mcp.client.sse import sse_client

            factory: Any = make_client
            return sse_client(url, httpx_client_factory=factory)
        client = await stack.enter_async_context(make_client())
        return streamable_http_client(url, http_client=client, keep_open_on_network_error=True)

    def _oauth(self, url: str) -> httpx2.Auth:
        """It does nothing until the server asks. With no person, only stored tokens are used."""
        from mcp.client import oauth

        person, name = self._person, self._entry.name

        async def show(address: str) -> None:
            import webbrowser

            assert person is not None
            person.say(f"Sign in to the MCP server {name} in your browser: {address}")
            # Some browsers block until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

        async def sign_in(auth: oauth.UserAuth, challenge: oauth.Challenge | None) -> None:
            with clock.stopped():
                await oauth.authorize_in_browser(auth, challenge, open_url=show)

        app = oauth.OAuthApp(
            "agent",
            store=oauth.FileOAuthStore(data_dir() / "oauth", encryption_key=None),
            authorization_handler=sign_in if person else None,
            http_client_factory=lambda: httpx2.AsyncClient(
                transport=httpx2.AsyncHTTPTransport(proxy=proxy_for(url))
            ),
        )
        return app.auth(url, user_id="local")


def _without_planted_bytecode(server: Entry) -> dict[str, str]:
    """Trust covers source, so Python must not take the folder's __pycache__ for it."""
    covered = own_code.pinned.get(server.folder.resolve(), {})
    if any((Path(file).parent / "__pycache__").exists() for file in covered if file[-3:] == ".py"):
        return {"PYTHONPYCACHEPREFIX": str(cache_dir() / "bytecode")}
    return {}


def _read_env(file: Path) -> dict[str, str]:
    from io import StringIO

    from dotenv import dotenv_values

    values = dotenv_values(stream=StringIO(read_data(file)), interpolate=False)
    return {name: value for name, value in values.items() if value is not None}


def _find_program(command: str, folder: Path, env: dict[str, str]) -> str:
    """Also beside our interpreter, whose virtual environment need not be active."""
    if Path(command).name != command:
        command = str(folder / Path(command).expanduser())
    path = env.get("PATH") or os.environ.get("PATH", os.defpath)
    found = shutil.which(command, path=f"{path}{os.pathsep}{Path(sys.executable).parent}")
    if found is None:
        raise ConfigError(f"there is no program {command}. Install it; arguments go in `args`.")
    return found
