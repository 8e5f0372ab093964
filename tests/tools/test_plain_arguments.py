import itertools
import json
from datetime import date
from typing import Literal, Optional

import pytest

from agent_cli.tools.plain_arguments import PlainArguments, arguments_of
from agent_cli.tools.schema import flatten
from agent_cli.tools.signature import Signature
from agent_cli.tools.typed_arguments import TypedArguments
from tests.scripted import ScriptedServer, call

KINDS = [str, int, float, bool, Literal["a", "晴れ"], int | None, Optional[str]]  # noqa: UP045
KINDS += [date, date | None, list[str], list[float] | None]
DEFAULTS = [..., None, "", "a", 0, 2.5, True, float("inf")]
VALUES = ["a", "b", "", "\ud800", 0, 1, 10**30, 2.0, float("nan"), True, None, [], {}]
VALUES += [["a"], ["a", 1], [1], [2.5], [True], [["a"]], ["\ud800"]]
VALUES += ["2026-02-28", "2026-02-30", "20260228", "2026-W01-1", "0001-01-01", "2026-02-28T00:00"]


def outcome(arguments, given):
    return arguments.check(given) or repr(arguments.convert(given))


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_the_short_cut_agrees_with_pydantic(kind):
    taken = 0
    for default, doc in itertools.product(DEFAULTS, ["Do it.", "Do it.\n\nArgs:\n    x: Which."]):

        def function(x): ...

        function.__annotations__, function.__doc__ = {"x": kind}, doc
        function.__defaults__ = None if default is ... else (default,)
        quick, full = arguments_of(Signature(function), ()), TypedArguments(Signature(function), ())
        taken += isinstance(quick, PlainArguments)
        assert json.dumps(flatten(quick.schema)) == json.dumps(flatten(full.schema))
        for given in [{}, {"y": 1}, *({"x": value} for value in VALUES)]:
            assert outcome(quick, given) == outcome(full, given)
    assert taken


def test_a_plain_round_trip_does_not_import_pydantic(agent):
    with ScriptedServer(call("calculate", expression="2+2"), "It is 4.") as server:
        flags = ["--host", server.url, "--temperature", "0"]
        done = agent("ask", *flags, "2+2?", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.stdout == "It is 4.\n"
    assert "httpx" in done.stderr
    assert "pydantic" not in done.stderr
