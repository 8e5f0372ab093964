"""JSON Schemas made flat and short, in the keywords that every server keeps."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from agent_cli.core.errors import ConfigError

Schema = dict[str, Any]

_MAX_DEPTH = 8
_MAX_PARTS = 20_000
_KEPT = ("type", "description", "enum", "default", "minimum", "maximum", "minItems", "maxItems")
# Ollama drops these keywords, and patterns and lengths can crash a server's grammar.
_IN_WORDS = {
    "format": "format",
    "pattern": "matching",
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
    "minLength": "min length",
    "maxLength": "max length",
    "minItems": "min items",
    "maxItems": "max items",
    "default": "default",
}
# Generators emit the range of a machine integer for every number, which tells a model nothing.
_NO_REAL_LIMIT = 2**31 - 1


class SchemaSizeError(ConfigError, ValueError):
    """References multiply a schema beyond any use."""


class _Whole(NamedTuple):
    schema: Schema
    room: Iterator[int]
    """One item for each part that may still be read."""


def flatten(schema: Schema) -> Schema:
    """The parameters of a tool, with references inlined and limits stated in descriptions."""
    whole = _Whole(schema, iter(range(_MAX_PARTS)))
    root = _resolve(schema, whole, ())[0]
    flat = _flatten(schema, whole, (), 0)
    parameters: Schema = {"type": "object", "properties": flat.get("properties", {})}
    for branch in flat.get("anyOf", ()):
        parameters["properties"] = branch.get("properties", {}) | parameters["properties"]
    parameters |= {key: flat[key] for key in ("required", "additionalProperties") if key in flat}
    if not {"properties", "anyOf", "oneOf", "additionalProperties"} & root.keys():
        parameters["additionalProperties"] = True
    return parameters


def _flatten(node: object, root: _Whole, open_refs: tuple[str, ...], depth: int) -> Schema:
    if not isinstance(node, dict) or depth > _MAX_DEPTH:
        return {}
    source, open_refs = _resolve(node, root, open_refs)
    flat = {key: source[key] for key in _KEPT if source.get(key) is not None}
    if "const" in source:
        flat["enum"] = [source["const"]]

    def inner(child: object) -> Schema:
        return _flatten(child, root, open_refs, depth + 1)

    if isinstance(source.get("properties"), dict):
        flat["type"] = flat.get("type", "object")
        flat["properties"] = {name: inner(child) for name, child in source["properties"].items()}
        if source.get("required") and isinstance(source["required"], list):
            flat["required"] = source["required"]
    if others := source.get("additionalProperties") or bool(source.get("patternProperties")):
        flat["additionalProperties"] = inner(others) or True
    items = source.get("prefixItems") or source.get("items")
    if items is not None:
        flat["items"] = _union([inner(item) for item in _as_list(items)])
    if branches := source.get("anyOf") or source.get("oneOf"):
        flat = _union([inner(branch) for branch in _as_list(branches)]) | flat
    return _described(flat, source)


def _resolve(node: Schema, root: _Whole, refs: tuple[str, ...]) -> tuple[Schema, tuple[str, ...]]:
    """Merge `$ref` and `allOf` into the node, and unwrap an optional whose default is null."""
    if next(root.room, None) is None:
        raise SchemaSizeError(f"its schema has over {_MAX_PARTS:,} parts. Give it a simpler one.")
    node = dict(node)
    parts = _as_list(node.pop("allOf", []))
    if isinstance(ref := node.pop("$ref", None), str):
        parts.append({"type": "object"} if ref in refs else _follow(ref, root.schema))
        refs = (*refs, ref)
    if node.get("default", ...) is None and isinstance(node.get("anyOf"), list):
        node["anyOf"] = [branch for branch in node["anyOf"] if branch != {"type": "null"}]
        if len(node["anyOf"]) == 1:
            parts += node.pop("anyOf")
    for part in parts:
        if isinstance(part, dict):
            resolved, refs = _resolve(part, root, refs)
            node = _merge(resolved, node)
    return node, refs


def _merge(base: Schema, over: Schema) -> Schema:
    merged = base | over
    if all(isinstance(part.get("properties"), dict) for part in (base, over)):
        merged["properties"] = base["properties"] | over["properties"]
    if all(isinstance(part.get("required"), list) for part in (base, over)):
        merged["required"] = list(dict.fromkeys(base["required"] + over["required"]))
    return merged


def _follow(ref: str, root: Schema) -> object:
    target: object = root if ref.startswith("#") else None
    for step in ref.split("/")[1:]:
        key = step.replace("~1", "/").replace("~0", "~")
        target = target.get(key) if isinstance(target, dict) else None
    return target


def _union(branches: list[Schema]) -> Schema:
    if {"type": "number"} in branches:
        branches = [branch for branch in branches if branch != {"type": "integer"}]
    distinct = [branch for at, branch in enumerate(branches) if branch not in branches[:at]]
    if not distinct or {} in distinct:
        return {}
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def _described(flat: Schema, source: Schema) -> Schema:
    text = flat.pop("description", "")
    text = " ".join(text.split()) if isinstance(text, str) else ""
    notes = [
        f"{words} {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, words in _IN_WORDS.items()
        if _worth_stating(value := source.get(key)) and words not in text.lower()
    ]
    if notes:
        text = f"{text} ({', '.join(notes)})".strip()
    return flat | {"description": text} if text else flat


def _worth_stating(value: object) -> bool:
    if isinstance(value, int | float):
        return abs(value) < _NO_REAL_LIMIT
    return bool(value)


def _as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, list) else [value]
