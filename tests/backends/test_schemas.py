import copy

import pytest

from agent_cli.backends.base import ToolSpec
from agent_cli.backends.schemas import for_grammar, safe_pattern, tool_entry


@pytest.mark.parametrize(
    ("pattern", "safe"),
    [
        (r"^A\d{4}$", "^A[0-9]{4}$"),
        (r"^[\w.]+\.(?:jp|com)$", r"^[A-Za-z0-9_.]+\.(jp|com)$"),
        (r"^\d+\-\d+$", "^[0-9]+-[0-9]+$"),
        (r"A\d", None),
        (r"^(?!x).*$", None),
        (r"^a+?$", None),
        (r"^a$|^b$", None),
        (r"^(a)\1$", None),
        (r"^[\p{L}]$", None),
        (r"^a{5000}$", None),
        (r"^a\$", None),
    ],
)
def test_patterns(pattern, safe):
    assert safe_pattern(pattern) == safe


def test_a_grammar_loses_only_what_would_crash_it():
    schema = {
        "properties": {
            "pattern": {"type": "string", "maxLength": 5000, "minLength": 1, "pattern": "x"},
            "list": {"items": {"anyOf": [{"$ref": "#/$defs/gone"}, {"$ref": "#/$defs/here"}]}},
        },
        "$defs": {"here": {"type": "text", "const": {"maxLength": 5000}}},
    }
    before = copy.deepcopy(schema)
    assert for_grammar(schema) == {
        "properties": {
            "pattern": {"type": "string", "minLength": 1},
            "list": {"items": {"anyOf": [{}, {"$ref": "#/$defs/here"}]}},
        },
        "$defs": {"here": {"const": {"maxLength": 5000}}},
    }
    assert schema == before


def test_a_tool_loses_what_ollama_cannot_decode():
    properties = {"a": True, "b": {"type": "string", "required": True, "description": 7}}
    entry = tool_entry(ToolSpec("t", "", {"type": ["object", "null"], "properties": properties}))
    assert entry["function"]["parameters"] == {
        "type": "object",
        "properties": {"a": {}, "b": {"type": "string"}},
    }
