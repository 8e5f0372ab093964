"""MCP servers in the JSON of Claude Code, Cursor, VS Code and others, as a manifest's tables."""

import json
import re
from pathlib import Path
from typing import Any

from agent_cli.core.errors import ConfigError
from agent_cli.core.files import read_text

FILE_NAME = ".mcp.json"

# VS Code allows comments and trailing commas.
_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_LAST_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*")|,(?=\s*[]}])')
_EDITOR_VARIABLE = re.compile(r"\$\{(env:|input:|)([\w./-]+)\}")
_KEYS = {
    "command": "command",
    "args": "args",
    "env": "env",
    "envFile": "env_file",
    "cwd": "cwd",
    "url": "url",
    "httpUrl": "url",
    "serverUrl": "url",
    "headers": "headers",
    "includeTools": "tools",
}
"""All that is read. Keys that approve calls are ignored, as are time-outs, whose units differ."""


def project_of(config: Path) -> Path:
    is_an_editors = config.suffix == ".json" and config.parent.name in (".vscode", ".cursor")
    return config.parent.parent if is_an_editors else config.parent


def read_servers(path: Path) -> dict[str, Any]:
    text = read_text(path)
    for extra in (_COMMENT, _LAST_COMMA):
        text = extra.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid JSON: {error}. Correct that line.") from error
    servers = isinstance(document, dict) and document.get("mcpServers", document.get("servers"))
    if not isinstance(servers, dict):
        raise ConfigError(
            f'{path} lists no servers. Write {{"mcpServers": {{"NAME": {{"command": "…"}}}}}}.'
        )
    return servers


def as_table(server: Any, folder: Path) -> dict[str, Any]:
    if not isinstance(server, dict):
        raise ConfigError('it is no object. Write {"command": "…"} or {"url": "…"}.')
    table = {
        ours: _translated(server[key], folder) for key, ours in _KEYS.items() if server.get(key)
    }
    if server.get("disabled") is True or server.get("enabled") is False:
        table["enabled"] = False
    if "url" in table and "command" not in table:
        table = {key: value for key, value in table.items() if key not in ("env", "args", "cwd")}
        if server.get("type") == "sse":
            table["transport"] = "sse"
    return table


def _translated(value: Any, folder: Path) -> Any:
    """With each editor's variables in our form. A number or a flag becomes text."""

    def variable(match: re.Match[str]) -> str:
        if match[1] == "input:":
            return "${" + re.sub(r"\W", "_", match[2]).upper() + "}"
        places = {"workspaceFolder": folder, "workspaceFolderBasename": folder.name}
        places |= {"userHome": "${HOME}", "pathSeparator": "/", "/": "/"}
        return str(places.get(match[2], f"${{{match[2]}}}"))

    if isinstance(value, dict):
        return {key: _translated(item, folder) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_translated(item, folder) for item in value]
    return _EDITOR_VARIABLE.sub(variable, value if isinstance(value, str) else json.dumps(value))
