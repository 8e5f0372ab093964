"""The backends under the real loop, through `agent ask`."""

import json

import pytest

from tests.scripted import MODEL, Fail, Say, ScriptedServer, call

TOOLS = '''
def add(a: int, b: int) -> int:
    """Add two numbers."""
    with open("ran.txt", "a") as file:
        file.write("x")
    return a + b
'''
ADD = call("add", a=2, b=3)


@pytest.fixture
def ask(agent, tmp_path):
    (tmp_path / "sums.py").write_text(TOOLS)
    (tmp_path / "t.toml").write_text('[tools]\nadd = "sums:add"')

    def run(host, *flags):
        args = ["--host", host, "-m", MODEL, "--tools", "t.toml", "--json", *flags]
        return json.loads(agent("ask", *args, "What is 2 + 3?").stdout)

    return run


def test_a_call_in_a_cut_stream_does_not_run(ask, api, tmp_path):
    busy = Fail(429, headers={"Retry-After": 0})
    with ScriptedServer(Say(calls=ADD.calls, end="drop"), ADD, busy, "5") as server:
        turn = ask(server.host(api))
    assert (turn["answer"], (tmp_path / "ran.txt").read_text()) == ("5", "x")
    assert [len(step["failed_request_ids"]) for step in turn["steps"]] == [1, 1]


def test_every_kind_of_request_has_one_connection_and_the_same_load_options(ask):
    forced = '{"tool_calls": [{"name": "add", "arguments": {"a": 2, "b": 3}}]}'
    flags = ["--num-ctx", 2048, "--keep-alive", "30m", "--tool-choice", "required", "--json-answer"]
    with ScriptedServer("No call.", forced, "It is 5.", '{"sum": 5}') as server:
        turn = ask(server.url, *flags)
    assert (json.loads(turn["answer"]), turn["calls"][0]["result"]) == ({"sum": 5}, 5)
    assert len({seen.port for seen in server.requests}) == 1
    assert [seen.path for seen in server.requests].count("/api/show") == 1
    for body in server.chats:
        assert (body["options"]["num_ctx"], body["keep_alive"], body["shift"]) == (
            2048,
            "30m",
            False,
        )
        assert not ("tools" in body and "format" in body)
