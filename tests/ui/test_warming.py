"""When the chat makes a request that the user did not ask for."""

import queue
import threading
from contextlib import ExitStack
from dataclasses import replace

import pytest

from agent_cli.cli.options import Options
from agent_cli.cli.startup import open_chat
from agent_cli.core.messages import Source, ToolCall, ToolResult
from agent_cli.core.settings import Prices
from agent_cli.core.turns import Step, Turn
from agent_cli.ui import questions
from agent_cli.ui.repl.warming import Warmer, spoils_cache, warming_during_approvals
from tests.scripted import MODEL, Raw, ScriptedServer


@pytest.fixture
def server():
    with ScriptedServer(responder="Fine.") as scripted:
        yield scripted


@pytest.fixture
def chat(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        yield stack.enter_context(open_chat(Options(host=server.url, model=MODEL)))[0]


def watched(chat):
    """A running warmer, and a function that waits for the next words on its toolbar."""
    warmer, words = Warmer(chat), queue.SimpleQueue()
    warmer.on_change = lambda: words.put(warmer.readiness)
    warmer.start()
    return warmer, lambda number: [words.get(timeout=20) for _ in range(number)]


def bodies(server):
    return [seen.body for seen in server.requests if seen.path == "/api/chat"]


def test_the_warm_up_sends_what_the_question_will_start_with(chat, server):
    chat.settings = replace(chat.settings, system="Be brief.")
    warmer, shown = watched(chat)
    warmer.request()
    assert shown(2) == ["loading", "warm"]
    list(chat.send("Why?"))
    warm_up, question = bodies(server)
    assert warm_up["messages"][:-1] == question["messages"][:-1] != []
    assert warm_up["tools"] == question["tools"]
    warmer.request()
    assert shown(2) == ["reading", "warm"]


@pytest.mark.parametrize(
    ("purpose", "tools", "spoilt"),
    [("answer", ("add",), False), ("answer", (), True), ("choice of tool", ("add",), True)],
)
def test_the_chat_is_read_again_only_after_a_request_with_another_start(purpose, tools, spoilt):
    steps = [Step(1, purpose="calls", tools=("add",)), Step(1, purpose=purpose, tools=tools)]
    assert spoils_cache(Turn(calls=[ToolResult(ToolCall("add"), "ok")], steps=steps)) is spoilt


def test_a_lone_request_of_an_aid_spoils_the_cache_unless_it_was_about_the_files():
    assert spoils_cache(Turn(steps=[Step(1, purpose="kind of reply")]))
    assert not spoils_cache(Turn(steps=[Step(1, purpose="query")], sources=[Source("a.csv")]))
    assert not spoils_cache(Turn(steps=[Step(1, purpose="answer")]))


@pytest.mark.parametrize(("purpose", "requests"), [("calls", 0), ("kind of message", 1)])
def test_an_approval_has_the_chat_read_once_after_an_aids_request(chat, server, purpose, requests):
    chat.last_turn = Turn(steps=[Step(1, purpose="calls"), Step(1, purpose=purpose)])
    before = set(threading.enumerate())
    with warming_during_approvals(chat):
        questions.meanwhile.get()()
        questions.meanwhile.get()()
    for thread in set(threading.enumerate()) - before:
        if thread.name == "warm-up":
            thread.join()
    assert len(bodies(server)) == requests


def test_a_paid_server_gets_no_request(chat, server):
    chat.backend.server = replace(chat.backend.server, prices=Prices(1, 2))
    warmer, shown = watched(chat)
    warmer.request()
    assert (shown(1), bodies(server)) == (["cold"], [])


def test_a_failed_warm_up_is_silent_and_leaves_the_model_cold(chat, server, capsys):
    server.routes["/api/chat"] = Raw({"error": "no room"}, 400)
    warmer, shown = watched(chat)
    warmer.request()
    assert shown(2) == ["loading", "cold"]
    assert capsys.readouterr() == ("", "")
