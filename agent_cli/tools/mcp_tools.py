"""The tools of MCP servers, as tools like any other."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from mcp import types

from agent_cli.backends.base import ToolSpec
from agent_cli.core.errors import ConfigError, ToolError
from agent_cli.tools import faults
from agent_cli.tools.entries import Entry
from agent_cli.tools.mcp_connection import Connection
from agent_cli.tools.schema import Schema, flatten
from agent_cli.tools.tool import DEFAULT_TIMEOUT, Tool
from agent_cli.tools.toolbox import Toolbox


def add_servers(toolbox: Toolbox, entries: Sequence[Entry]) -> None:
    """A server that does not start costs only its own tools, and a warning."""
    connections = [Connection(entry) for entry in entries]
    for connection in connections:
        toolbox.resources.callback(connection.close)
    try:
        offered = [(server, tool) for server in connections for tool in _offered(server, toolbox)]
    except BaseException:
        toolbox.close()
        raise
    uses = Counter([*toolbox.spare, *(_safe_name(listed.name) for _, listed in offered)])
    for server, listed in offered:
        name = _safe_name(listed.name)
        # A built-in's name counts as taken, so that `--allow` and `--with` mean one thing.
        if name in toolbox or uses[name] > 1:
            name = _safe_name(f"{server.entry.name}_{listed.name}")
        try:
            toolbox.add(_tool(name, server, listed))
        except ConfigError as error:
            _warn(toolbox, server.entry, f"left out {listed.name}. {error}")


def _offered(server: Connection, toolbox: Toolbox) -> list[types.Tool]:
    try:
        listed = {tool.name: tool for tool in server.tools()}
    except ConfigError as error:
        _warn(toolbox, server.entry, str(error))
        return []
    wanted = dict.fromkeys(server.entry.options.get("tools", listed))
    if absent := [name for name in wanted if name not in listed]:
        _warn(toolbox, server.entry, f"it has no {', '.join(absent)}. It has: {', '.join(listed)}.")
    return [listed[name] for name in wanted if name in listed]


def _warn(toolbox: Toolbox, entry: Entry, text: str) -> None:
    toolbox.warnings.append(f"{entry.manifest}, [mcp.{entry.name}]: {text}")


def _tool(name: str, server: Connection, listed: types.Tool) -> Tool:
    options, schema = server.entry.options, flatten(listed.input_schema)
    return Tool(
        ToolSpec(name, " ".join((listed.description or "").split()), schema),
        run=lambda arguments: _value(server.call(listed.name, arguments)),
        check=_check(listed.input_schema, schema),
        approval=options.get("approval", "ask"),
        timeout=options.get("timeout", DEFAULT_TIMEOUT),
        concurrent=options.get("concurrent", False),
        # The server's own word, which therefore never spares a call its approval.
        read_only=bool(listed.annotations and listed.annotations.read_only_hint),
        source=f"mcp:{server.entry.name}",
    )


def _check(original: Schema, flat: Schema) -> faults.Check:
    try:
        return faults.schema_check(original)
    except ValueError:  # Such as a JavaScript pattern, which the flat form has only in words.
        try:
            return faults.schema_check(flat)
        except ValueError as error:
            raise ConfigError(f"Its schema is not valid: {error}.") from error


def _value(result: types.CallToolResult) -> Any:
    text = "\n".join(map(_block_text, result.content))
    if result.is_error:
        raise ToolError(text or "The server reported a failure, with no reason.")
    return text or result.structured_content


def _block_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink(uri=uri):
            return str(uri)
    return f"[The result holds {block.type} data, which is not shown.]"


def _safe_name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:64]
