"""A server's list of tools. The SDK would refuse the whole list for one faulty entry."""

from collections.abc import Awaitable, Callable
from typing import Any

from mcp import Client, types
from mcp.shared.exceptions import MCPError
from mcp.types.methods import validate_server_result
from pydantic import ValidationError

from agent_cli.core.errors import ConfigError

_MAX_PAGES = 100


async def pages(fetch: Callable[..., Awaitable[Any]], kind: str) -> list[Any]:
    """An empty cursor is valid. A server that means it as the end gives it again, or balks."""
    items: list[Any] = []
    cursors: list[str | None] = [None]
    while len(cursors) <= _MAX_PAGES:
        try:
            page = await fetch(cursor=cursors[-1])
        except MCPError:
            if cursors[-1] == "":
                return items
            raise
        items += [item for item in getattr(page, kind) if cursors[-1] != "" or item not in items]
        if page.next_cursor in cursors:
            return items
        cursors.append(page.next_cursor)
    raise ConfigError(f"its list of {kind} did not end after {_MAX_PAGES} pages.")


class Listing:
    def __init__(self) -> None:
        self.is_stale = False
        self.left_out: dict[str, str] = {}
        """Why, by the tool's name."""

    async def fetch(self, client: Client) -> list[types.Tool]:
        self.is_stale, self.left_out = False, {}
        try:
            return await pages(client.list_tools, "tools")
        except MCPError as error:
            if error.code == types.METHOD_NOT_FOUND and not client.server_capabilities.tools:
                return []  # It has only prompts or resources.
            raise

    def notice(self, notification: Any) -> Any:
        self.is_stale |= notification.method == "notifications/tools/list_changed"
        return notification

    async def screen(self, request: Any, send: Callable[[Any], Awaitable[Any]]) -> Any:
        """Middleware that mends each listed tool, or takes it out."""
        page = await send(request)
        if request.method != "tools/list" or not isinstance(page.get("tools"), list):
            return page
        kept = []
        for tool in page["tools"]:
            mended = _mended(tool if isinstance(tool, dict) else {})
            try:
                version = request.context.protocol_version
                validate_server_result(request.method, version, page | {"tools": [mended]})
                kept.append(mended)
            except ValidationError as error:
                fault = error.errors()[0]
                place = ".".join(map(str, fault["loc"][2:]))
                name = str(mended.get("name", "a tool with no name"))
                self.left_out[name] = f"Its `{place}` is wrong: {fault['msg']}."
        return page | {"tools": kept}


def _mended(tool: dict[str, Any]) -> dict[str, Any]:
    """Only the fields that we use, so that a fault in another costs nothing."""
    used = {key: tool[key] for key in ("name", "description") if tool.get(key)}
    schema = tool.get("inputSchema") or {}
    return used | {
        "inputSchema": {"type": "object"} | schema if isinstance(schema, dict) else schema
    }
