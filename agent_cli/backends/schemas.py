"""JSON Schemas in a form that servers take without dropping parts of them or crashing.

These only loosen a schema. Arguments and answers are validated against the original.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from agent_cli.backends.base import ToolSpec

Schema = dict[str, Any]

TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
MAPS = ("properties", "$defs", "definitions", "patternProperties")
LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
LARGEST_COUNT = 500
"""A grammar spells out each repetition, and a few thousand crash the server."""
CLASSES = {"d": "0-9", "w": "A-Za-z0-9_", "s": " "}
IN_A_CLASS = CLASSES | {character: character for character in ".()|{}*+?$/"}


def tool_entry(tool: ToolSpec) -> Schema:
    """An item of `tools`, which is the same on both protocols."""
    parameters = _rewrite(tool.parameters, _grammar_node)
    parameters = {**parameters, "type": "object", "properties": parameters.get("properties", {})}
    function = {"name": tool.name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": function}


def for_grammar(schema: Schema) -> Schema:
    """A schema for constrained output."""

    def change(node: Schema) -> Schema:
        if "$ref" in node and not _resolves(schema, node["$ref"]):
            del node["$ref"]
        return _grammar_node(node)

    # An empty schema would switch the constraint off.
    return _rewrite(schema, change) or {"anyOf": [{"type": name} for name in TYPES]}


def safe_pattern(pattern: str) -> str | None:
    """The pattern as llama.cpp's grammars can take it, or None where they cannot."""
    if not (pattern.startswith("^") and pattern.endswith("$")):
        return None
    tokens = re.findall(r"\(\?:|\[(?:\\.|[^\]\\])*\]|\\.|.", pattern[1:-1], re.DOTALL)
    tokens = ["(" if token == "(?:" else token for token in tokens]
    shape = "".join("x" if len(token) > 1 else token for token in tokens)
    # Look-arounds, lazy repeats, inner anchors and very long repeats.
    if re.search(r"\(\?|[*+?}][?+]|[\^$\[\\]|[{,][0-9]{3}", shape):
        return None
    spelled = [_spell_out(token) for token in tokens]
    return None if None in spelled else f"^{''.join(filter(None, spelled))}$"


def _spell_out(token: str) -> str | None:
    """One character, escape or class, without the escapes that grammars lack."""
    if token.startswith("["):
        token = re.sub(r"\\(.)", lambda escape: IN_A_CLASS.get(escape[1], escape[0]), token)
        return None if "\\" in token or '"' in token else token
    if not token.startswith("\\"):
        return None if token == '"' else token
    if token[1] in CLASSES:
        return f"[{CLASSES[token[1]]}]"
    if token[1] in ".[]()|{}*+?":
        return token
    return token[1] if token[1] in "-/:@_ " else None


def _rewrite(node: Any, change: Callable[[Schema], Schema]) -> Schema:
    """Apply `change` to a copy of each subschema, innermost first. A boolean one becomes `{}`."""
    node = dict(node) if isinstance(node, dict) else {}
    for key, value in node.items():
        if key in MAPS and isinstance(value, dict):
            node[key] = {name: _rewrite(child, change) for name, child in value.items()}
        elif key in (*LISTS, "items") and isinstance(value, list):
            node[key] = [_rewrite(child, change) for child in value]
        elif key == "items" or (key == "additionalProperties" and isinstance(value, dict)):
            node[key] = _rewrite(value, change)
    for key, kind in (("required", list), ("description", str), ("enum", list)):
        if not isinstance(node.get(key, kind()), kind):
            del node[key]
    types = node.get("type", [])
    if not all(name in TYPES for name in (types if isinstance(types, list) else [types])):
        del node["type"]
    return change(node)


def _grammar_node(node: Schema) -> Schema:
    for key in COUNTS:
        if isinstance(node.get(key), int) and node[key] > LARGEST_COUNT:
            del node[key]
    if "pattern" in node and (pattern := safe_pattern(str(node.pop("pattern")))):
        node["pattern"] = pattern
    return node


def _resolves(root: Schema, reference: Any) -> bool:
    if not isinstance(reference, str) or not reference.startswith("#/"):
        return False
    node: Any = root
    for step in reference.split("/")[1:]:
        node = node.get(step) if isinstance(node, dict) else None
    return node is not None


def fits(text: str, schema: dict[str, Any]) -> bool:
    """Whether the text is JSON of that schema."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return False
    from jsonschema import Draft202012Validator
    from referencing import Registry

    try:
        # An empty registry keeps a `$ref` from fetching a URL.
        return Draft202012Validator(schema, registry=Registry()).is_valid(value)
    except Exception:  # A client's schema may be wrong in any way.
        return False
