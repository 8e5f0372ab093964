"""Carrying the values of one call's result into the next call."""

from collections.abc import Sequence
from typing import Any

from agent_cli.backends.base import ToolSpec
from agent_cli.calling.outcomes import is_fruitless, named_values
from agent_cli.calling.schemas import with_parameter
from agent_cli.calling.words import identifiers_in, is_calculator, shows_identifier_like, stems
from agent_cli.core.messages import ToolResult

_MAX_FIELDS = 12


def found_numbers(tool: ToolSpec, results: Sequence[ToolResult]) -> list[tuple[str, Any]]:
    """What a calculator may need. Unless it is told, a small model copies the tool's example."""
    fields = _fields(results) if is_calculator(tool) else []
    return [*dict.fromkeys(field for field in fields if type(field[1]) in (int, float))]


def narrowed(tool: ToolSpec, results: Sequence[ToolResult]) -> ToolSpec:
    """The tool, held to the identifiers that results offer it."""
    codes = [(k, v) for k, v in _fields(results) if isinstance(v, str) and identifiers_in(v) == [v]]
    properties = tool.parameters.get("properties", {})
    required = tool.parameters.get("required", ())
    for name in required:
        fitting = [value for key, value in codes if stems(key) & stems(name)]
        if not fitting and len(required) == 1:
            fitting = [value for _, value in codes if shows_identifier_like(tool, value)]
        schema = properties.get(name)
        if fitting and isinstance(schema, dict) and schema.get("type") == "string":
            tool = with_parameter(tool, name, {"type": "string", "enum": [*dict.fromkeys(fitting)]})
    return tool


def _fields(results: Sequence[ToolResult]) -> list[tuple[str, Any]]:
    """Empty where there are too many to point at."""
    fruitful = [result for result in results if not is_fruitless(result)]
    fields = [
        (key, value)
        for result in fruitful
        for key, value in named_values(result.call.name, result.value)
        if value not in result.call.arguments.values()
    ]
    return fields if len(fields) <= _MAX_FIELDS else []
