"""Mistakes in a manifest, and what makes a tool hard for a small model to use."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from agent_cli.core.errors import ConfigError
from agent_cli.tools.entries import read_manifest
from agent_cli.tools.manifest import start_servers
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox

_MIN_NAME = 4
_MIN_DESCRIPTION_BYTES = 12


@dataclass(frozen=True)
class Report:
    loaded: int
    mistakes: list[str]
    advice: list[str]


def check_manifest(path: Path) -> Report:
    """Unlike loading, this imports the tools that are off too, and goes on after a mistake."""
    manifest = read_manifest(path)
    mistakes = []
    with closing(Toolbox()) as toolbox:
        for entry in manifest.tools:
            try:
                toolbox.add(replace(entry, options=entry.options | {"enabled": True}))
            except ConfigError as error:
                mistakes.append(str(error))
        start_servers(toolbox, manifest)
    tools = toolbox.enabled.values()
    advice = [weakness for tool in tools for weakness in weak_descriptions(tool)]
    return Report(len(tools), mistakes + toolbox.warnings, advice)


def weak_descriptions(tool: Tool) -> list[str]:
    """One sentence for each weakness, with its fix."""
    found = []
    description = tool.spec.description.strip()
    restates_name = description.lower().rstrip(".") == tool.name.replace("_", " ").lower()
    if not description:
        found.append(f"{tool.name} has no description. Give the function a docstring.")
    elif restates_name or len(description.encode()) < _MIN_DESCRIPTION_BYTES:
        found.append(f"{tool.name} has a vague description. Say what it does and returns.")
    if len(tool.name) < _MIN_NAME:
        found.append(f"{tool.name} is so short that Ollama may find it in other words. Rename it.")
    for name, schema in tool.spec.parameters["properties"].items():
        if not {"type", "enum", "anyOf"} & schema.keys():
            found.append(f"{tool.name}: `{name}` has no type. Annotate it.")
        elif len(name) < _MIN_NAME - 1 and "description" not in schema:
            found.append(f"{tool.name}: `{name}` is not explained. Describe it under `Args:`.")
    return found
