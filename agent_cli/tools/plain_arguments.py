"""Parameters that are only text, numbers, dates, choices and plain lists, which most tools have.

Importing pydantic is a quarter of our start-up, so it is left until a call is not exactly right.
"""

from collections.abc import Collection
from copy import copy
from datetime import date
from functools import cached_property
from types import UnionType
from typing import TYPE_CHECKING, Any, Literal, Union, get_args, get_origin

from agent_cli.tools.failures import encodable
from agent_cli.tools.schema import Schema
from agent_cli.tools.signature import Signature

if TYPE_CHECKING:
    from agent_cli.tools.typed_arguments import TypedArguments

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def arguments_of(
    signature: Signature, hidden: Collection[str]
) -> "PlainArguments | TypedArguments":
    properties = {n: _property(signature, n) for n in signature.parameters if n not in hidden}
    if all(properties.values()):
        return PlainArguments(signature, hidden, properties)
    return _full(signature, hidden)


class PlainArguments:
    """It acts as `TypedArguments` does."""

    def __init__(self, signature: Signature, hidden: Collection[str], properties: Schema) -> None:
        self._signature, self._hidden = signature, hidden
        declared = (signature.parameters[name] for name in properties)
        required = [each.name for each in declared if each.default is each.empty]
        schema = {"type": "object", "properties": properties, "required": required}
        self.schema: Schema = signature.defaults.screened(schema)

    def convert(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if not self._is_exact(arguments):
            return self._strict.convert(arguments)
        properties = self.schema["properties"]
        # A list is copied, since the tool may change it and the chat keeps the call.
        return {
            name: date.fromisoformat(value) if "format" in properties[name] else copy(value)
            for name, value in arguments.items()
        }

    def check(self, arguments: dict[str, Any]) -> list[str]:
        return [] if self._is_exact(arguments) else self._strict.check(arguments)

    @cached_property
    def _strict(self) -> "TypedArguments":
        return _full(self._signature, self._hidden)

    def _is_exact(self, arguments: dict[str, Any]) -> bool:
        properties = self.schema["properties"]
        return set(self.schema["required"]) <= arguments.keys() <= properties.keys() and all(
            _fits(value, properties[name]) for name, value in arguments.items()
        )


def _fits(value: Any, schema: Schema) -> bool:
    if isinstance(value, str) and value != encodable(value):
        return False
    if "items" in schema:
        return type(value) is list and all(_fits(item, schema["items"]) for item in value)
    if schema.get("format") == "date":
        try:
            return date.fromisoformat(value).isoformat() == str(value)
        except (TypeError, ValueError):
            return False
    return _TYPES.get(type(value)) == schema["type"] and value in schema.get("enum", [value])


def _property(signature: Signature, name: str) -> Schema:
    """Empty for a parameter that is not plain."""
    kind, parameter = signature.annotation(name), signature.parameters[name]
    members = get_args(kind)
    is_optional = get_origin(kind) in (Union, UnionType) and members[1:] == (type(None),)
    if is_optional and parameter.default is None:
        kind, members = members[0], get_args(members[0])
    if get_origin(kind) is Literal and len(members) > 1 and {*map(type, members)} == {str}:
        schema: Schema = {"type": "string", "enum": list(members)}
    elif type(kind) is type and kind in _TYPES:
        schema = {"type": _TYPES[kind]}
    elif get_origin(kind) is list and len(members) == 1 and members[0] in tuple(_TYPES):
        schema = {"type": "array", "items": {"type": _TYPES[members[0]]}}
    elif kind is date:
        schema = {"type": "string", "format": "date"}
    else:
        return {}
    if type(parameter.default) in _TYPES:
        schema["default"] = parameter.default
    elif parameter.default is not None and parameter.default is not parameter.empty:
        return {}
    return schema | {"description": signature.note(name)}


def _full(signature: Signature, hidden: Collection[str]) -> "TypedArguments":
    from agent_cli.tools.typed_arguments import TypedArguments

    return TypedArguments(signature, hidden)
