"""The tools of a chat, each on or off."""

from collections.abc import Iterable
from pathlib import Path

from agent_cli.tools.tool import Tool


class Toolbox:
    def __init__(self, tools: Iterable[Tool] = (), *, manifest: Path | None = None) -> None:
        self.manifest = manifest
        self.all = {tool.name: tool for tool in tools}
        self.warnings: list[str] = []
        """For the user, such as an MCP server that did not start."""

    @property
    def enabled(self) -> dict[str, Tool]:
        """In the manifest's order."""
        raise NotImplementedError

    def switch(self, name: str, *, on: bool) -> None:
        """Also reaches built-in tools that the manifest does not list. Raises `ConfigError`."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError
