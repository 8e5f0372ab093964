"""Answers that fit a JSON Schema or a pydantic model."""

import json
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, PydanticUserError, ValidationError

from agent_cli.core.errors import ConfigError, ModelError
from agent_cli.core.turns import Turn
from agent_cli.tools.argument_faults import schema_check

T = TypeVar("T")
Schema = type[BaseModel] | dict[str, Any]


@dataclass
class ParsedTurn(Turn, Generic[T]):
    """A turn that was given a schema."""

    parsed: T = field(kw_only=True)
    """An instance of the pydantic model, or else JSON data. None with `needs_input`."""


def json_schema_of(schema: object) -> dict[str, Any] | None:
    """A wrong schema comes to light here, before any tool has run."""
    try:
        if isinstance(schema, type) and issubclass(schema, BaseModel):
            return schema.model_json_schema()
        if isinstance(schema, dict):
            schema_check(schema)
            return schema
    except (ValueError, PydanticUserError) as error:
        raise ConfigError(f"`schema` is not valid: {error}. Correct it.") from error
    if schema is not None:
        raise ConfigError("`schema` takes a pydantic model class, or a JSON Schema as a dict.")
    return None


def parsed(turn: Turn, schema: Schema) -> ParsedTurn[Any]:
    if turn.status == "needs_input":
        return ParsedTurn(**vars(turn), parsed=None)
    if isinstance(schema, dict):
        return ParsedTurn(**vars(turn), parsed=json.loads(turn.answer))
    try:
        return ParsedTurn(**vars(turn), parsed=schema.model_validate_json(turn.answer))
    except ValidationError as error:
        # The loop holds the answer to the JSON Schema, which knows nothing of validators.
        raise ModelError(f"The model's answer does not fit the schema: {error}") from error
