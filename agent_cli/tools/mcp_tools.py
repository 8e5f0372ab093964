"""The tools of MCP servers, as tools like any other."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from mcp import types

from agent_cli.backends.base import ToolSpec
from agent_cli.core.errors import ConfigError
from agent_cli.tools import argument_faults
from agent_cli.tools.entries import Entry, server_place
from agent_cli.tools.mcp_connection import Connection
from agent_cli.tools.mcp_offers import Offers
from agent_cli.tools.mcp_results import value_of
from agent_cli.tools.schema import Schema, flatten
from agent_cli.tools.tool import DEFAULT_TIMEOUT, Tool
from agent_cli.tools.toolbox import Toolbox


def add_servers(toolbox: Toolbox, entries: Sequence[Entry]) -> None:
    """A server that does not start costs only its own tools, and a warning."""
    servers = [Connection(entry, toolbox.person) for entry in entries]
    for server in servers:
        toolbox.resources.callback(server.close)
    lists = _ToolLists(servers)
    try:
        started = lists.update(toolbox, Connection.tools)
    except BaseException:
        toolbox.close()
        raise
    toolbox.servers = {server.entry.name: Offers(server) for server in started}
    toolbox.refresh = partial(lists.update, fetch=Connection.changed_tools)


class _ToolLists:
    def __init__(self, servers: list[Connection]) -> None:
        self._servers = servers
        self._names: dict[tuple[Connection, str], str] = {}
        """A name is given for good, so that no approval of it passes to another server's tool."""

    def update(
        self, toolbox: Toolbox, fetch: Callable[[Connection], list[types.Tool] | None]
    ) -> list[Connection]:
        """Returns the servers that gave a list."""
        lists = {}
        for server in self._servers:
            try:
                if (listed := fetch(server)) is not None:
                    lists[server] = _wanted(server, listed, toolbox)
            except ConfigError as error:
                _warn(toolbox, server.entry, str(error))
        self._name([(server, tool.name) for server in lists for tool in lists[server]], toolbox)
        for server, listed in lists.items():
            toolbox.replace_source(f"mcp:{server.entry.name}", self._tools(server, listed, toolbox))
        return list(lists)

    def _name(self, offered: list[tuple[Connection, str]], toolbox: Toolbox) -> None:
        if not (new := [key for key in offered if key not in self._names]):
            return
        # A built-in's name counts as taken, so that `--allow` and `--with` mean one thing.
        uses = Counter([*toolbox.spare, *self._names.values(), *(_safe_name(n) for _, n in new)])
        for server, own_name in new:
            name = _safe_name(own_name)
            if name in toolbox or uses[name] > 1:
                name = _safe_name(f"{server.entry.name}_{own_name}")
            if name in toolbox or name in self._names.values():
                _warn(toolbox, server.entry, f"left out {own_name}. Another tool is named {name}.")
            else:
                self._names[server, own_name] = name

    def _tools(self, server: Connection, listed: list[types.Tool], toolbox: Toolbox) -> list[Tool]:
        tools = []
        for each in listed:
            try:
                if name := self._names.get((server, each.name)):
                    tools.append(_tool(name, server, each))
            except ConfigError as error:
                _warn(toolbox, server.entry, f"left out {each.name}. {error}")
            except Exception:  # A stranger's schema may be wrong in any way.
                _warn(toolbox, server.entry, f"left out {each.name}. Its schema cannot be read.")
        return tools


def _wanted(server: Connection, tools: list[types.Tool], toolbox: Toolbox) -> list[types.Tool]:
    listed, left_out = {tool.name: tool for tool in tools}, server.listing.left_out
    wanted = dict.fromkeys(server.entry.options.get("tools", [*listed, *left_out]))
    for name in wanted:
        if name in left_out:
            _warn(toolbox, server.entry, f"left out {name}. {left_out[name]}")
    if absent := [name for name in wanted if name not in listed and name not in left_out]:
        _warn(toolbox, server.entry, f"it has no {', '.join(absent)}. It has: {', '.join(listed)}.")
    return [listed[name] for name in wanted if name in listed]


def _warn(toolbox: Toolbox, entry: Entry, text: str) -> None:
    place = server_place(entry.manifest, entry.name)
    if (warning := f"{entry.manifest}, {place}: {text}") not in toolbox.warnings:
        toolbox.warnings.append(warning)


def _tool(name: str, server: Connection, listed: types.Tool) -> Tool:
    options, schema = server.entry.options, flatten(listed.input_schema)
    reads = options.get("read_only", False)
    return Tool(
        ToolSpec(name, " ".join((listed.description or "").split()), schema),
        run=lambda arguments: value_of(server.call(listed.name, arguments)),
        check=_check(listed.input_schema, schema),
        approval=options.get("approval", "ask"),
        timeout=options.get("timeout", DEFAULT_TIMEOUT),
        concurrent=options.get("concurrent", False),
        # Never the server's own hint, which would exempt a tool from the rule for actions.
        read_only=listed.name in reads if isinstance(reads, list) else reads,
        sends_out=options.get("sends_out", "url" in options),
        outside_text=options.get("outside_text", True),
        source=f"mcp:{server.entry.name}",
        lane=server.lane,
        bound_texts=server.secrets,
    )


def _check(original: Schema, flat: Schema) -> argument_faults.Check:
    try:
        return argument_faults.schema_check(original)
    except ValueError:  # Such as a JavaScript pattern, which the flat form has only in words.
        try:
            return argument_faults.schema_check(flat)
        except ValueError as error:
            raise ConfigError(f"Its schema is not valid: {error}.") from error


def _safe_name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:64]
