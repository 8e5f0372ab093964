"""Constrained output: calls that are valid by construction, and answers that fit a schema."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agent_cli.backends.base import Request, ToolSpec
from agent_cli.calling.strategy import MAX_FEEDBACK, Move
from agent_cli.core.errors import ConfigError, ModelError
from agent_cli.core.events import Notice, TextDelta
from agent_cli.core.messages import Message
from agent_cli.model import prompts
from agent_cli.model.client import Client
from agent_cli.model.transcript import without_calls


def with_parameter(tool: ToolSpec, name: str, schema: dict[str, Any]) -> ToolSpec:
    properties = tool.parameters.get("properties", {}) | {name: schema}
    return replace(tool, parameters=tool.parameters | {"properties": properties})


def call_schema(tools: Sequence[ToolSpec]) -> dict[str, Any]:
    options = [
        {
            "type": "object",
            "properties": {
                "name": {"type": "string", "enum": [tool.name]},
                # A server may sort the keys, and the name has to come first.
                "parameters": {"additionalProperties": False, **tool.parameters},
            },
            "required": ["name", "parameters"],
            "additionalProperties": False,
        }
        for tool in tools
    ]
    return options[0] if len(options) == 1 else {"anyOf": options}


def call_list_schema(tools: Sequence[ToolSpec], *, required: bool) -> dict[str, Any]:
    calls = {"type": "array", "items": call_schema(tools), "minItems": int(required)}
    return {
        "type": "object",
        "properties": {"tool_calls": calls},
        "required": ["tool_calls"],
        "additionalProperties": False,
    }


def structured_answer(exchange: Client, draft: Message | None = None) -> Move:
    """The answer as JSON that fits the user's schema. A draft that already fits is kept."""
    schema = exchange.settings.answer_schema or {}
    notes = [prompts.answer_as_json(schema)]

    def build(messages: Sequence[Message]) -> Request:
        return exchange.request(without_calls(messages, "\n".join(notes)), schema=schema)

    fault = _answer_fault(draft.content, schema) if draft else None
    for _ in range(MAX_FEEDBACK):
        if draft and not fault:
            break
        draft = exchange.whole_answer((yield from exchange.ask(build, show=False, calls=False)))
        if fault := _answer_fault(draft.content, schema):
            notes[1:] = [prompts.answer_misfit(fault)]
            yield Notice(f"The answer does not fit the schema: {fault}", "warning")
    if fault or not draft:
        raise ModelError(
            f"The model's answer does not fit the schema: {fault}. "
            "Simplify the schema, or choose a larger model."
        )
    yield TextDelta(draft.content)
    return draft


def _answer_fault(text: str, schema: dict[str, Any]) -> str | None:
    import jsonschema
    import referencing

    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return "it is not JSON"
    kind = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    try:
        kind.check_schema(schema)
        # An empty registry keeps a $ref from fetching anything.
        errors = kind(schema, registry=referencing.Registry()).iter_errors(value)
        error = jsonschema.exceptions.best_match(errors)
    except (jsonschema.SchemaError, referencing.exceptions.Unresolvable) as problem:
        reason = str(problem).partition("\n")[0]
        raise ConfigError(f"The answer's schema is not valid: {reason}. Correct it.") from problem
    return f"{error.message[:200]} at {error.json_path}" if error else None
