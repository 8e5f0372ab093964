"""Schemas that hold a reply to a valid call or to one of a few choices."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agent_cli.backends.base import ToolSpec

Schema = dict[str, Any]


def record(**fields: Schema) -> Schema:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def one_of(choices: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(choices)}


def holding(tool: ToolSpec, arguments: dict[str, Any]) -> ToolSpec:
    """The tool, with these texts as the only values of their parameters."""
    fixed = {name: {"const": value} for name, value in arguments.items() if isinstance(value, str)}
    fields = tool.parameters.get("properties", {}) | fixed
    return replace(tool, parameters=tool.parameters | {"properties": fields})


def call_to(tools: Sequence[ToolSpec]) -> Schema:
    # A server may sort the keys, and the name has to come first.
    options = [
        record(name=one_of([t.name]), parameters={"additionalProperties": False, **t.parameters})
        for t in tools
    ]
    return options[0] if len(options) == 1 else {"anyOf": options}


def calls_to(tools: Sequence[ToolSpec], *, required: bool) -> Schema:
    return record(tool_calls={"type": "array", "items": call_to(tools), "minItems": int(required)})
