"""An MCP server's prompts and resources. The person picks them, so they are listed on demand."""

from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any, TypeVar

from mcp import Client, types

from agent_cli.core.errors import ConfigError, ToolError
from agent_cli.tools.mcp_connection import Connection
from agent_cli.tools.mcp_listing import pages
from agent_cli.tools.mcp_results import block_text
from agent_cli.tools.tool import DEFAULT_TIMEOUT

T = TypeVar("T")


class Offers:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.is_outside_text: bool = connection.entry.options.get("outside_text", True)

    @cached_property
    def prompts(self) -> list[types.Prompt]:
        return self._listed("prompts", "prompts")

    @cached_property
    def resources(self) -> dict[str, str]:
        """What each is, by its URI or the template of one."""
        fixed = {str(each.uri): each for each in self._listed("resources", "resources")}
        open_ = {
            each.uri_template: each for each in self._listed("resources", "resource_templates")
        }
        return {uri: each.description or each.name for uri, each in (fixed | open_).items()}

    def get_prompt(self, name: str, arguments: dict[str, str]) -> str:
        messages = self._ask(lambda client: client.get_prompt(name, arguments)).messages
        is_dialogue = any(message.role != "user" for message in messages)
        return "\n\n".join(
            f"{message.role}: " * is_dialogue + block_text(message.content) for message in messages
        )

    def read_resource(self, uri: str) -> str:
        from base64 import b64decode

        from agent_cli.core.files import decode

        contents = self._ask(lambda client: client.read_resource(uri)).contents
        return "\n\n".join(
            each.text
            if isinstance(each, types.TextResourceContents)
            else decode(b64decode(each.blob), uri).text
            for each in contents
        )

    def _listed(self, capability: str, kind: str) -> list[Any]:
        async def fetch(client: Client) -> list[Any]:
            if not getattr(client.server_capabilities, capability):
                return []
            return await pages(getattr(client, f"list_{kind}"), kind)

        try:
            return self._ask(fetch, seconds=5)
        except ConfigError:
            return []  # Many servers declare a list that they do not answer for.

    def _ask(self, request: Callable[[Client], Awaitable[T]], seconds: float | None = None) -> T:
        seconds = seconds or self._connection.entry.options.get("timeout", DEFAULT_TIMEOUT)
        try:
            return self._connection.request(request, seconds)
        except ToolError as error:
            raise ConfigError(str(error)) from error
