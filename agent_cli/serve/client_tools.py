"""The tools and schemas that a request brings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from agent_cli.backends.base import ToolSpec
from agent_cli.core.message_json import FieldError, Json
from agent_cli.serve.request import Function
from agent_cli.tools.argument_faults import Check, schema_check
from agent_cli.tools.schema import flatten
from agent_cli.tools.tool import Tool


def declared(function: Function, index: int) -> Tool:
    schema = function.parameters or {"type": "object", "properties": {}}
    blame = f"tools[{index}].function.parameters", f"The schema of {function.name}"
    check = checker(schema, *blame)
    with _blaming(*blame):
        spec = ToolSpec(function.name, function.description or "", flatten(schema))
    return Tool(spec, run=_never, check=check, source="client")


def checker(schema: Json, field: str, subject: str) -> Check:
    with _blaming(field, subject):
        check = schema_check(schema)
        # A reference that leads only to itself is valid, until a value is checked against it.
        if probes := {f"\0{target}": {"$ref": target} for target in _references(schema)}:
            probed = schema | {"properties": schema.get("properties", {}) | probes}
            schema_check(probed)({name: {} for name in probes})

    def checked(arguments: Json) -> list[str]:
        with _blaming(field, subject):
            return check(arguments)

    return checked


def _references(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and isinstance(node.get("$ref"), str):
        yield node["$ref"]
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _references(child)


@contextmanager
def _blaming(field: str, subject: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise FieldError(field, f"{subject} refers to itself or nests without end.") from None
    except Exception as error:  # A validator fails in many ways on what is no schema.
        raise FieldError(field, f"{subject} is no valid JSON Schema: {error}.") from None


def _never(arguments: Json) -> NoReturn:
    raise AssertionError("a call to the client's tool goes back to the client")
