"""What passes between a tool and the model."""

import base64
import dataclasses
import functools
import json
import sqlite3
from contextlib import closing
from typing import NotRequired, TypedDict

import pydantic
import pytest

from agent_cli.core.errors import ConfigError
from agent_cli.core.toolkit import tool
from agent_cli.tools.tool import Tool
from tests.tools.support import result_of

JPEG = b"\xff\xd8\xff\xe0" + bytes(range(256)) * 4
NOTE = "[1,028 bytes of binary data, not shown]"
URL = f"data:image/jpeg;base64,{base64.b64encode(JPEG).decode()}"
URL_NOTE = "[1,028 bytes of image/jpeg data, not shown]"


@dataclasses.dataclass
class Scan:
    file: bytes


class Upload(pydantic.BaseModel):
    file: bytes
    key: pydantic.SecretStr


@pytest.mark.parametrize(
    ("value", "data"),
    [
        (JPEG, NOTE),
        (memoryview(JPEG), NOTE),
        ("晴れ".encode(), "晴れ"),
        ({"file": JPEG, "pages": 3}, {"file": NOTE, "pages": 3}),
        ([Scan(JPEG)], [{"file": NOTE}]),
        (Upload(file=JPEG, key="s3cret"), {"file": NOTE, "key": "**********"}),
        (URL, URL_NOTE),
        ({"images": [URL], "count": 1}, {"images": [URL_NOTE], "count": 1}),
        (f"![chart]({URL}) rose", f"![chart]({URL_NOTE}) rose"),
        ({"name": "a\udcff", "size": 1}, {"name": "a?", "size": 1}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_binary_data_becomes_a_note(value, data):
    assert result_of(lambda: value).value == data


def test_a_blob_in_a_row():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = sqlite3.Row
        rows = connection.execute("SELECT 7 AS id, ? AS photo", [JPEG]).fetchall()
    assert result_of(lambda: rows).value == [{"id": 7, "photo": NOTE}]


def test_data_frames_arrive_whole_with_their_labels():
    pandas = pytest.importorskip("pandas")

    def seen(value):
        return json.loads(result_of(lambda: value).text)

    weeks = [{f"week_{n}": n * row for n in range(1, 31)} for row in (1, 2)]
    assert seen(pandas.DataFrame(weeks)) == weeks
    assert seen(pandas.DataFrame({"id": range(70)})) == [{"id": n} for n in range(70)]
    assert seen({"sold": pandas.Series({"tea": 4, "coffee": 9})}) == {
        "sold": {"tea": 4, "coffee": 9}
    }
    assert seen(pandas.Series([4, 9])) == [4, 9]
    assert seen(pandas.Series([4, 9], index=["a", "a"])) == [["a", 4], ["a", 9]]
    assert seen(pandas.DataFrame({"n": [4]}, index=["tea"])) == [{"index": "tea", "n": 4}]
    sales = pandas.DataFrame({"city": ["東京", "東京"], "year": [1, 2], "yen": [1234.56, None]})
    assert seen(sales.set_index(["city", "year"])) == [
        {"city": "東京", "year": 1, "yen": 1234.56},
        {"city": "東京", "year": 2, "yen": None},
    ]
    days = pandas.DataFrame({"day": pandas.to_datetime(["2030-01-02", None])})
    assert seen(days) == [{"day": "2030-01-02T00:00:00"}, {"day": None}]
    twice = pandas.DataFrame([[1, 2]], columns=["a", "a"])
    assert seen(twice) == {"columns": ["a", "a"], "rows": [[1, 2]]}
    assert seen(sales.groupby(["city", "year"]).size()) == {"東京,1": 1, "東京,2": 1}


class Point(TypedDict):
    x: int
    y: NotRequired[int]


class Route(TypedDict, total=False):
    stops: list[Point]
    then: "Route"


@dataclasses.dataclass
class Trip:
    route: Route


def test_a_typed_dict():
    def move(to: Point, via: list[Point], trip: Trip | None = None):
        return type(to).__name__, to, via, trip

    made = Tool.from_function(move)
    to, via, _ = made.spec.parameters["properties"].values()
    assert list(to["properties"]) == ["x", "y"] and to["required"] == ["x"] and via["items"] == to
    assert 'Missing argument "via.0.x"' in made.fault_in({"to": {"x": 1}, "via": [{}]})
    trip = {"route": {"then": {"stops": [{"x": 3}]}}}
    arguments = {"to": {"x": 1}, "via": [{"x": 2, "y": 0}], "trip": trip}
    assert result_of(move, arguments).value == ["dict", *arguments.values()]


@dataclasses.dataclass
class Rates:
    token: str = "s3cret"

    def __call__(self, currency: "Point | str"):
        """Get an exchange rate.

        Args:
            currency: Its code.
        """


def test_a_callable_object():
    spec = Tool.from_function(Rates()).spec
    assert spec.description == "Get an exchange rate."
    assert spec.parameters["properties"]["currency"]["description"] == "Its code."


def lookup(name: str, token: str):
    """Look a name up."""
    if not name:
        raise OSError(f"401 for /find?token={token}")
    return token[::-1]


@pytest.mark.parametrize(
    "function",
    [
        functools.partial(lookup, token="s3cret"),
        functools.update_wrapper(functools.partial(lookup, token="s3cret"), lookup),
        tool(functools.partial(lookup, token="s3cret")),
        tool(settings={"token": "s3cret"})(lookup),
    ],
)
def test_a_bound_value_is_hidden_and_fixed(function):
    made = Tool.from_function(function)
    assert "s3cret" not in repr(made) and list(made.spec.parameters["properties"]) == ["name"]
    assert "Unknown argument" in made.fault_in({"name": "a", "token": "other"})
    assert result_of(function, {"name": "a"}).value == "terc3s"
    failed = result_of(function, {"name": ""})
    assert failed.error == "OSError: 401 for /find?token=<token>"


def test_the_decorator_gives_options_and_leaves_a_function():
    async def pay(amount: int, *, unit: str = "yen"):
        """Pay."""

    marked = tool(name="send", approval="ask", timeout=5)(tool(read_only=True)(pay))
    made = Tool.from_function(marked)
    assert (made.name, made.approval, made.timeout, made.read_only) == ("send", "ask", 5, True)
    assert Tool.from_function(marked, approval="auto").approval == "auto"
    assert Tool.from_function(pay).approval == "auto"
    assert tool(lookup)("a", "bc") == "cb"
    for wrong in (lambda: tool(approval="always"), lambda: tool(timeout=0), lambda: tool("name")):
        with pytest.raises(ConfigError):
            wrong()


def test_a_mark_holds_on_methods_and_through_other_decorators():
    class Desk:
        @tool(approval="ask")
        def refund(self, order: str):
            return order

        @tool(approval="ask")
        def __call__(self):
            pass

    inner, outer = functools.cache(tool(approval="ask")(lookup)), functools.cache(lookup)
    for function in (Desk().refund, Desk(), inner, tool(approval="ask")(outer)):
        assert Tool.from_function(function).approval == "ask"


@pytest.mark.parametrize("depth", [300, 700, 5000])
@pytest.mark.parametrize("parameters", [None, {"properties": {"items": {}}}])
def test_deep_nesting_is_an_invalid_call(depth, parameters):
    def take(items: list):
        pass

    nested = functools.reduce(lambda inner, _: [inner], range(depth), [])
    fault = Tool.from_function(take, parameters=parameters).fault_in({"items": nested})
    assert "nested too deeply" in fault


def test_a_traceback_is_kept_for_the_person():
    failed = result_of(lookup, {"name": "", "token": "t"})
    assert "in lookup" in failed.traceback and "agent_cli" not in failed.traceback
    assert "Traceback" not in failed.text
