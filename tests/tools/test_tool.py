import datetime
import enum
import functools
import json
import math
import sqlite3
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from agent_cli.core.errors import ConfigError
from agent_cli.tools.checks import weak_descriptions
from agent_cli.tools.schema import flatten
from agent_cli.tools.tool import Tool


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Line(BaseModel):
    title: str
    count: int = Field(ge=1)


def order(
    lines: list[Line],
    colour: Colour,
    speed: Literal["slow", "fast"] = "slow",
    due: datetime.date | None = None,
):
    """Place an order.

    Args:
        lines: What to buy.
    """
    return lines, colour, speed, due


ORDER = Tool.from_function(order)
VALID = {"lines": [{"title": "pen", "count": 2}], "colour": "red"}


def test_the_schema_is_flat_and_short():
    assert ORDER.spec.description == "Place an order."
    assert ORDER.spec.parameters == {
        "type": "object",
        "properties": {
            "lines": {
                "type": "array",
                "description": "What to buy.",
                "items": {
                    "type": "object",
                    "properties": {
                        "title": {"type": "string"},
                        "count": {"type": "integer", "minimum": 1, "description": "(at least 1)"},
                    },
                    "required": ["title", "count"],
                },
            },
            "colour": {"type": "string", "enum": ["red", "blue"]},
            "speed": {
                "type": "string",
                "enum": ["slow", "fast"],
                "default": "slow",
                "description": "(default slow)",
            },
            "due": {"type": "string", "description": "(format date)"},
        },
        "required": ["lines", "colour"],
    }


def test_the_function_gets_its_own_types():
    assert ORDER.fault_in(VALID | {"due": None}) is None
    assert ORDER.run(VALID | {"due": "2030-01-02"}) == (
        [Line(title="pen", count=2)],
        Colour.RED,
        "slow",
        datetime.date(2030, 1, 2),
    )


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"size": 1}, 'Unknown argument "size"'),
        ({"lines": [{"title": "a", "count": 1, "gift": 1}]}, 'Unknown argument "lines.0.gift"'),
        ({"lines": [{"title": "a"}]}, 'Missing argument "lines.0.count"'),
        ({"lines": [{"title": "a", "count": True}]}, 'Invalid "lines.0.count"'),
        ({"lines": [{"title": "a", "count": "2"}]}, 'Invalid "lines.0.count"'),
        ({"lines": [{"title": 7, "count": 2}]}, 'Invalid "lines.0.title"'),
        ({"colour": "green"}, 'Invalid "colour"'),
    ],
)
def test_faults(change, fault):
    assert ORDER.fault_in(VALID | change).startswith(fault)


def test_feedback_shows_the_right_shape_and_never_the_wrong_one():
    fault = ORDER.fault_in({"arguments": VALID, "colour": {"value": "pen"}})
    assert '{"lines": [{"title": <string>, "count": <integer>}, ...]' in fault
    assert "pen" not in fault


def test_awkward_signatures():
    def odd(a, /, schema: Annotated[str, "A name."], _id: int = Field(4), *rest, ratio=1, **more):
        return a, schema, _id, ratio

    tool = Tool.from_function(odd)
    assert tool.spec.parameters["properties"]["schema"]["description"] == "A name."
    assert tool.run({"a": [1], "schema": "s", "ratio": 0.5}) == ([1], "s", 4, 0.5)
    assert Tool.from_function(math.sqrt).run({"x": 9}) == 3
    assert Tool.from_function(functools.partial(order, speed="fast")).run(VALID)[2] == "fast"


def test_a_return_type_that_cannot_be_read_does_no_harm():
    def late(when: "datetime.date") -> "OnlyForTypeChecking": ...  # noqa: F821

    assert Tool.from_function(late).fault_in({"when": "2030-01-02"}) is None


def test_a_setting_is_neither_seen_nor_overridden(tmp_path):
    def find(name: str, database: Path):
        return database

    tool = Tool.from_function(find, settings={"database": "a.db"}, folder=tmp_path)
    assert "database" not in json.dumps(tool.spec.parameters)
    assert 'Unknown argument "database"' in tool.fault_in({"name": "x", "database": "b.db"})
    assert tool.run({"name": "x", "database": "b.db"}) == tmp_path / "a.db"


def test_an_explicit_schema_allows_any_keywords_but_no_setting():
    schema = {"properties": {"n": {"type": "integer"}}, "required": ["n"]}
    tool = Tool.from_function(lambda **given: given, name="echo", parameters=schema)
    assert tool.run({"n": 1}) == {"n": 1}
    assert tool.fault_in({"n": "x"}).startswith('Invalid "n": must be of type integer')
    assert tool.fault_in({"m": 1}).startswith('Unknown argument "m"; Missing argument "n"')
    anything = Tool.from_function(
        lambda **given: given, name="echo", parameters={"type": "object"}, settings={"key": "k"}
    )
    assert anything.run({"key": "other", "n": 1}) == {"key": "k", "n": 1}


def needs_connection(connection: sqlite3.Connection): ...


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda: 1, {}, "cannot name a tool"),
        (lambda **_: 1, {"name": "t"}, "Give a schema"),
        (needs_connection, {}, "no JSON form"),
        (order, {"settings": {"nope": 1}}, "not a parameter"),
        (order, {"settings": {"speed": 1}}, "`speed` is wrong"),
        (order, {"parameters": {"type": "dict"}}, "no JSON Schema"),
        (order, {"parameters": {"properties": {"nope": {}}}}, "takes no `nope`"),
        (order, {"parameters": {"properties": {"lines": {}}}}, "nothing supplies `colour`"),
        (order, {"approval": "always"}, "approval"),
    ],
)
def test_mistakes(function, options, message):
    with pytest.raises(ConfigError, match=message):
        Tool.from_function(function, **options)


def test_flattening_leaves_nothing_that_a_server_drops_or_refuses():
    node = {"properties": {"next": {"$ref": "#/$defs/node"}}}
    properties = {
        "any": True,
        "tree": {"allOf": [{"$ref": "#/$defs/node"}]},
        "kind": {"oneOf": [{"const": "a"}, {"type": "integer", "maximum": 2**53}]},
        "code": {"type": "string", "pattern": "^(?!x)", "description": 5, "required": True},
    }
    assert flatten({"$defs": {"node": node}, "properties": properties})["properties"] == {
        "any": {},
        "tree": {"type": "object", "properties": {"next": {"type": "object"}}},
        "kind": {"anyOf": [{"enum": ["a"]}, {"type": "integer", "maximum": 2**53}]},
        "code": {"type": "string", "description": "(matching ^(?!x))"},
    }


def test_weak_descriptions():
    assert weak_descriptions(ORDER) == []
    found = " ".join(weak_descriptions(Tool.from_function(lambda x: x, name="ls")))
    assert all(part in found for part in ("no description", "so short", "`x` has no type"))
