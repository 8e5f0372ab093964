"""Mending a call by its tool's schema, only where the meaning is certain."""

import json
import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from types import NoneType
from typing import Any

from agent_cli.core.messages import ToolCall
from agent_cli.parsing.literals import MAX_DEPTH, NoValueError, is_too_deep, read_whole
from agent_cli.parsing.markup import bare_name, bare_value, folded
from agent_cli.parsing.syntaxes import ARGUMENT_KEYS, Specs

Object = dict[str, Any]

_INTEGER = re.compile(r"[+-]?(?:0|[1-9][0-9]{0,30})(?:\.0+)?")
_NUMBER = re.compile(r"[+-]?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?")
_NULL_WORDS = ("null", "none", "")
_SCHEMA_KEYS = {"type", "description", "title", "enum", "required", "default"}
_SCALARS = {"string": [str], "integer": [int], "number": [int, float], "boolean": [bool]}
_PYTHON_TYPES: dict[str, Any] = {**_SCALARS, "array": [list], "object": [dict], "null": [NoneType]}


def bounded(call: ToolCall) -> ToolCall:
    """Arguments too deep for whatever walks them later become ones that validation rejects."""
    note = f"(nested more than {MAX_DEPTH} levels deep)"
    return replace(call, arguments={}, unparsed=note) if is_too_deep(call.arguments) else call


def mend_call(call: ToolCall, specs: Specs) -> ToolCall:
    """Whatever is still wrong afterwards is left for validation to report."""
    call, repairs = bounded(call), list(call.repairs)
    name = call.name if call.name in specs else _spelling(bare_name(call.name), specs) or call.name
    if name != call.name:
        repairs.append(f"name {call.name!r} read as {name}")
    arguments, unparsed = call.arguments, call.unparsed
    if unparsed is not None and (decoded := _decode_arguments(unparsed)) is not None:
        if unparsed.strip():
            repairs.append("arguments read from malformed JSON")
        arguments, unparsed = decoded, None
    if name in specs and unparsed is None:
        schema = specs[name].parameters
        arguments = _mend_object(_unwrap(arguments, schema, repairs), schema, "", repairs)
    return replace(call, name=name, arguments=arguments, unparsed=unparsed, repairs=tuple(repairs))


def _spelling(word: str, choices: Any) -> str | None:
    """The one choice that differs from `word` only by case and separators."""
    matches = [item for item in choices if isinstance(item, str) and folded(item) == folded(word)]
    return matches[0] if len(matches) == 1 else None


def _decode_arguments(value: Any) -> Object | None:
    with suppress(NoValueError):
        for _ in range(3):
            if isinstance(value, str):
                value = read_whole(value) if value.strip() else None
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return {} if value in (None, []) else value if isinstance(value, dict) else None


def _unwrap(arguments: Object, schema: Object, repairs: list[str]) -> Object:
    properties = schema.get("properties", {})
    for key in ("properties", *ARGUMENT_KEYS):
        inner = arguments.get(key)
        if isinstance(inner, str) and inner.lstrip().startswith(("{", '"')):
            inner = _decode_arguments(inner)
        if key in properties or not isinstance(inner, dict):
            continue
        others = set(arguments) - {key}
        if others <= _SCHEMA_KEYS | {"name"} and not others & set(properties):
            repairs.append(f"arguments taken out of {key!r}")
            return _unwrap(inner, schema, repairs)
    return arguments


def _mend_object(value: Object, schema: Object, path: str, repairs: list[str]) -> Object:
    properties = schema.get("properties", {})
    mended: Object = {}
    for given, item in value.items():
        key = given if given in properties else _spelling(bare_name(given), properties)
        if key is None or (key != given and (key in value or key in mended)):
            mended[given] = item
            continue
        if key != given:
            repairs.append(f"{path}{given} read as {key}")
        inner = _decode_arguments(item) if isinstance(item, str) and item[:1] == "{" else None
        if inner and list(inner) == [key] and f"{{'{key}'" in item:
            repairs.append(f"{path}{key} taken out of its own name")
            item = inner[key]
        if key not in schema.get("required", ()) and _means_absent(item, properties[key]):
            repairs.append(f"{path}{key}={item!r} read as not given")
        else:
            mended[key] = _mend(item, properties[key], path + key, repairs)
    return mended


def _means_absent(value: Any, schema: Any) -> bool:
    if not (value is None or (isinstance(value, str) and value.strip().lower() in _NULL_WORDS)):
        return False
    options = _options(schema)
    spelled = any(_spelling(value or "null", option.get("enum", ())) for option in options)
    return not spelled and not any(_fits(value, option) for option in options)


def _options(schema: Any) -> list[Object]:
    """The alternatives that a schema allows, each with at most one type."""
    if not isinstance(schema, dict):
        return [{}]
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        return [option for branch in branches for option in _options(branch)]
    if isinstance(kinds := schema.get("type"), list):
        return [{**schema, "type": kind} for kind in kinds]
    return [schema]


def _fits(value: Any, option: Object) -> bool:
    types = _PYTHON_TYPES.get(option.get("type", ""))
    return (types is None or type(value) in types) and value in option.get("enum", [value])


def _mend(value: Any, schema: Any, path: str, repairs: list[str]) -> Any:
    if isinstance(value, str) and (bare := bare_value(value)) != value:
        repairs.append(f"{path}={value!r:.40} read as {bare!r:.40}")
        value = bare
    options = _options(schema)
    fitting = [option for option in options if _fits(value, option)]
    if not fitting:
        if isinstance(value, dict) and "value" in value and set(value) - {"value"} <= _SCHEMA_KEYS:
            repairs.append(f"{path} taken out of its schema")
            return _mend(value["value"], schema, path, repairs)
        readings = [(_convert(value, option), option) for option in options]
        readings = [(new, option) for new, option in readings if _fits(new, option)]
        if not readings or any(new != readings[0][0] for new, _ in readings):
            return value
        repairs.append(f"{path}={value!r:.40} read as {readings[0][0]!r:.40}")
        value, fitting = readings[0][0], [readings[0][1]]
    if len(fitting) == 1 and isinstance(value, dict):
        return _mend_object(value, fitting[0], f"{path}.", repairs)
    if len(fitting) == 1 and isinstance(value, list):
        return [_mend(item, fitting[0].get("items"), path, repairs) for item in value]
    return value


def _convert(value: Any, option: Object) -> Any:
    """The value as the option's type, or unchanged where that would be a guess."""
    kind = option.get("type")
    if isinstance(value, str):
        with suppress(ValueError):
            while value.lstrip().startswith('"'):  # Encoded more than once.
                value = json.loads(value)
        return _spelling(value, option.get("enum", ())) or _convert_text(value, kind)
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    # A float is not turned into text: 1.10 has already lost its last digit.
    if kind == "string" and type(value) is int:
        return str(value)
    return [value] if kind == "array" and value is not None else value


def _convert_text(value: str, kind: str | None) -> Any:
    text = unicodedata.normalize("NFKC", value).strip()
    if kind in ("integer", "number") and _INTEGER.fullmatch(text):
        return int(text.partition(".")[0])
    if kind == "number" and _NUMBER.fullmatch(text):
        return float(text)
    if kind == "boolean" and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if kind in ("array", "object") and text.startswith(("[", "{")):
        with suppress(NoValueError):
            return read_whole(value)
        return value
    # "a, b" could be one item or two.
    is_one = text.lower() not in _NULL_WORDS and not re.search("[,、\n]", text)
    return [value] if kind == "array" and is_one else value
