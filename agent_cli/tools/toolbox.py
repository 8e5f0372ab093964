"""The tools of a chat, each on or off."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from agent_cli.core.errors import ConfigError
from agent_cli.tools.entries import Entry, default_manifest, read_manifest
from agent_cli.tools.lane import Lane
from agent_cli.tools.loading import load_tool
from agent_cli.tools.tool import Tool
from agent_cli.tools.waiting import Person


class Offers(Protocol):
    """What an MCP server has for the person to pick. Its methods raise `ConfigError`."""

    is_outside_text: bool

    @property
    def prompts(self) -> Sequence[Any]: ...

    @property
    def resources(self) -> dict[str, str]: ...

    def get_prompt(self, name: str, arguments: dict[str, str]) -> str: ...

    def read_resource(self, uri: str) -> str: ...


class Toolbox:
    """Chats in several threads may share one."""

    def __init__(self, tools: Iterable[Tool] = (), *, manifest: Path | None = None) -> None:
        self.manifest = manifest
        self.warnings: list[str] = []
        """For the user, such as an MCP server that did not start."""
        self.switched: dict[str, bool] = {}
        """What the user has turned on or off since the manifest was read."""
        self.resources = ExitStack()
        """What `close` closes."""
        self.servers_off: list[str] = []
        """The MCP servers that the manifest lists and does not start."""
        self.servers: dict[str, Offers] = {}
        """The prompts and resources of those that started, by the server's name."""
        self.person: Person | None = None
        self.refresh: Callable[[Toolbox], object] = lambda _: None
        """Called before the tools are listed, since an MCP server's may have changed."""
        self._lock = threading.RLock()
        self._lanes: defaultdict[str, Lane] = defaultdict(Lane)
        self._tools: dict[str, Tool | Entry] = {}
        self._off: set[str] = set()
        for tool in tools:
            self.add(tool)

    def __contains__(self, name: str) -> bool:
        return name in self._tools

    def add(self, tool: Tool | Entry) -> None:
        """An entry that is off is imported only when it is wanted."""
        if tool.name in self:
            raise ConfigError(f"Two tools are named `{tool.name}`. Rename one.")
        if isinstance(tool, Entry) and not tool.enabled:
            self._off.add(tool.name)
        else:
            tool = self._ready(tool)
        with self._lock:
            self._tools[tool.name] = tool

    def replace_source(self, source: str, tools: Iterable[Tool]) -> None:
        """Put these in place of all that came from one source. What is off stays off."""
        new = {tool.name: self._ready(tool) for tool in tools}
        with self._lock:
            self._tools = {
                name: tool
                for name, tool in self._tools.items()
                if name in new or isinstance(tool, Entry) or tool.source != source
            } | new

    @property
    def enabled(self) -> dict[str, Tool]:
        """In the manifest's order."""
        with self._lock:
            self.refresh(self)
            return {name: self.get(name) for name in self._tools if name not in self._off}

    @property
    def all(self) -> dict[str, Tool]:
        """On or off. One that is off and cannot be imported is left out, with a warning."""
        with self._lock:
            self.refresh(self)
            names = list(self._tools)
        tools = {}
        for name in names:
            try:
                tools[name] = self.get(name)
            except ConfigError as error:
                if str(error) not in self.warnings:
                    self.warnings.append(str(error))
        return tools

    @property
    def spare(self) -> dict[str, Entry]:
        """The built-in tools that the manifest does not list."""
        built_in = read_manifest(default_manifest()).tools
        return {entry.name: entry for entry in built_in if entry.name not in self}

    def get(self, name: str) -> Tool:
        """Any tool that `switch` could turn on. Raises `ConfigError`."""
        tool = self._tools.get(name) or self.spare.get(name)
        if tool is None and name in self.servers_off:
            raise ConfigError(
                f"`{name}` is an MCP server that is off. "
                f"Set enabled = true under [mcp.{name}] in {self.manifest}."
            )
        if tool is None:
            raise ConfigError(_no_such_tool(name, [*self._tools, *self.spare]))
        if isinstance(tool, Entry):
            tool = self._ready(tool)
            if name in self:
                self._tools[name] = tool
        return tool

    def switch(self, name: str, *, on: bool) -> None:
        """Also reaches built-in tools that the manifest does not list. Raises `ConfigError`."""
        tool = self.get(name)
        with self._lock:
            self._tools[name] = tool
            self._off = self._off - {name} if on else self._off | {name}
            self.switched[name] = on

    def close(self) -> None:
        self.resources.close()

    def _ready(self, tool: Tool | Entry) -> Tool:
        """Loaded, and in a lane. The functions of one module may share what it holds."""
        tool = load_tool(tool) if isinstance(tool, Entry) else tool
        return tool if tool.lane else replace(tool, lane=self._lanes[tool.source.partition(":")[0]])


def _no_such_tool(name: str, known: list[str]) -> str:
    from difflib import get_close_matches

    wanted = name.strip().lower()
    close = [other for other in known if wanted in other] or get_close_matches(wanted, known, 1)
    guess = f" Did you mean {' or '.join(close)}?" if close else ""
    return f"There is no tool named `{name}`.{guess} The tools are: {', '.join(known)}."
