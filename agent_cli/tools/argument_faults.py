"""What is wrong with a call's arguments, in words that a small model can act on.

The feedback shows the right shape and never the wrong one: a model that sees its badly nested
arguments quoted nests them deeper.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from agent_cli.tools.schema import Schema

Location = Sequence[str | int]
Check = Callable[[dict[str, Any]], list[str]]

_MAX_FAULTS = 4
_MAX_DEPTH = 50


def feedback(name: str, schema: Schema, faults: Sequence[str]) -> str:
    listed = "; ".join(list(dict.fromkeys(faults))[:_MAX_FAULTS])
    if not schema["properties"] and not schema.get("additionalProperties"):
        return f"{listed}. {name} takes no arguments."
    return f"{listed}. Call {name} with {shape(schema)}"


def shape(schema: Schema) -> str:
    """A template with no example values, since small models copy them."""
    if "enum" in schema:
        return " | ".join(json.dumps(value, ensure_ascii=False) for value in schema["enum"])
    if schema.get("properties"):
        required = schema.get("required", ())
        fields = (
            f'"{name}": {shape(field)}{"" if name in required else " (optional)"}'
            for name, field in schema["properties"].items()
        )
        return f"{{{', '.join(fields)}}}"
    if "anyOf" in schema:
        return " | ".join(map(shape, schema["anyOf"]))
    kind = schema.get("type", "value")
    if kind == "array":
        return f"[{shape(schema.get('items', {}))}, ...]"
    return f"<{' or '.join(kind) if isinstance(kind, list) else kind}>"


def missing(location: Location) -> str:
    return f'Missing argument "{_dotted(location)}"'


def invalid(location: Location, reason: str) -> str:
    return f'Invalid "{_dotted(location)}": {reason}' if location else f"Invalid call: {reason}"


def too_deep(arguments: dict[str, Any]) -> list[str]:
    """It comes before the other checks, which recurse."""
    level: list[Any] = [arguments]
    for _ in range(_MAX_DEPTH):
        inside = (item.values() if isinstance(item, dict) else item for item in level)
        level = [item for items in inside for item in items if isinstance(item, dict | list)]
    return [invalid((), "the arguments are nested too deeply")] if level else []


def invented(schema: Schema, value: object, location: Location = ()) -> Iterator[str]:
    """Arguments that the schema does not name. Dropping one could lose the user's meaning."""
    if "anyOf" in schema:
        kind = "object" if isinstance(value, dict) else "array"
        fitting = (branch for branch in schema["anyOf"] if branch.get("type") == kind)
        found = [list(invented(branch, value, location)) for branch in fitting]
        yield from min(found, key=len, default=[])
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from invented(schema.get("items", {}), item, (*location, index))
    elif isinstance(value, dict):
        others = schema.get("additionalProperties", "properties" not in schema)
        for name, item in value.items():
            field = schema.get("properties", {}).get(name, others)
            if field is False:
                yield f'Unknown argument "{_dotted((*location, name))}"'
            elif field is not True:
                yield from invented(field, item, (*location, name))


def schema_check(schema: Schema) -> Check:
    """Validate by a JSON Schema. Raises `ValueError` if the schema itself is wrong."""
    import jsonschema
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    dialect = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    try:
        dialect.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise ValueError(f"{error.message}, at {error.json_path}") from error
    # An empty registry keeps a `$ref` from fetching a URL.
    validator = dialect(schema, registry=Registry())

    def check(arguments: dict[str, Any]) -> list[str]:
        try:
            return [fault for error in validator.iter_errors(arguments) for fault in _worded(error)]
        except Unresolvable as error:
            return [invalid((), f"the tool's schema refers to {error.ref}, which it lacks")]

    return check


def _worded(error: Any) -> list[str]:
    location, rule, limit = tuple(error.absolute_path), error.validator, error.validator_value
    if rule == "required":
        return [missing((*location, name)) for name in limit if name not in error.instance]
    if rule == "type":
        kinds = limit if isinstance(limit, list) else [limit]
        return [invalid(location, f"must be of type {' or '.join(kinds)}")]
    if rule in ("anyOf", "oneOf", "not", "additionalProperties"):
        return [invalid(location, "it has the wrong shape")]
    return [invalid(location, f"must meet {rule} {json.dumps(limit, ensure_ascii=False)}")]


def _dotted(location: Location) -> str:
    return ".".join(str(step)[:60] for step in location)
