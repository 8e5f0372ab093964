"""Answers that fit the user's JSON Schema."""

import json
from collections.abc import Sequence
from typing import Any

from agent_cli.backends.base import Request
from agent_cli.core.errors import ConfigError, ModelError
from agent_cli.core.events import Notice
from agent_cli.core.messages import Message
from agent_cli.model import prompts
from agent_cli.model.client import Client, Work
from agent_cli.model.transcript import without_calls

_ATTEMPTS = 2


def structured_answer(client: Client, draft: Message | None = None) -> Work[Message]:
    """The answer as JSON that fits the user's schema. A draft that already fits is kept."""
    schema = client.settings.answer_schema or {}
    notes = [prompts.answer_as_json(schema)]

    def build(messages: Sequence[Message]) -> Request:
        return client.request(without_calls(messages, "\n".join(notes)), schema=schema)

    fault = _answer_fault(draft.content, schema) if draft else None
    for _ in range(_ATTEMPTS):
        if draft and not fault:
            break
        draft = client.whole_answer((yield from client.ask(build, show=False, calls=False)))
        if fault := _answer_fault(draft.content, schema):
            notes[1:] = [prompts.answer_misfit(fault)]
            yield Notice(f"The answer does not fit the schema: {fault}", "warning")
    if fault or not draft:
        raise ModelError(
            f"The model's answer does not fit the schema: {fault}. "
            "Simplify the schema, or choose a larger model."
        )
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
