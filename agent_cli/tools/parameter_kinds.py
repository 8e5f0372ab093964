"""What kind of value a parameter takes, judged from its schema and its name."""

from agent_cli.backends.base import ToolSpec
from agent_cli.core.spoken import SECONDS
from agent_cli.core.values import names_an_id, stems
from agent_cli.tools.schema import Schema


def unit_of(name: str, schema: Schema) -> int | None:
    """In seconds, where a number's name or description says what it counts."""
    for text in (name, str(schema.get("description", ""))):
        units = [size for unit, size in SECONDS.items() if stems(unit) <= stems(text)]
        if len(units) == 1 and is_numeric(schema):
            return units[0]
    return None


def is_numeric(schema: Schema) -> bool:
    return any(each.get("type") in ("integer", "number") for each in branches(schema))


def is_dated(schema: Schema) -> bool:
    is_formatted = any(str(each.get("format")).startswith("date") for each in branches(schema))
    return is_formatted or "YYYY-MM-DD" in str(schema.get("description")).upper()


def is_identifier(spec: ToolSpec, name: str) -> bool:
    """Whether it may say what a call is about, and is no amount, date or choice."""
    fields = spec.parameters.get("properties", {})
    schema = fields.get(name, {})
    # A docstring of one line tells of its function's only parameter too.
    if len(fields) == 1 and is_dated({"description": spec.description.partition("\n")[0]}):
        return False
    if (
        not isinstance(schema, dict)
        or is_dated(schema)
        or "enum" in schema
        or unit_of(name, schema)
    ):
        return False
    is_first = list(spec.parameters.get("required", ()))[:1] == [name]
    return not is_numeric(schema) or (
        schema.get("type") == "integer" and (is_first or names_an_id(name))
    )


def branches(schema: Schema) -> list[Schema]:
    return [each for each in (schema, *schema.get("anyOf", ())) if isinstance(each, dict)]
