import json
import re
from pathlib import Path

import pytest

from agent_cli import Agent, AsyncAgent, ConfigError
from tests.scripted import ScriptedServer, call
from tests.talk import add

# As the first release to store one wrote it. Never change this file.
STORED = json.loads((Path(__file__).parent / "history-v1.json").read_text(encoding="utf-8"))
USER = {"role": "user", "content": "Hi"}


def test_a_stored_history_opens_whole():
    assert AsyncAgent(history=STORED).history == STORED


def test_a_restored_chat_sends_what_the_first_would(api):
    with ScriptedServer(call("add", a=2, b=3), "5", "Yes.", "Yes.") as server:
        options = {"host": server.host(api), "calling": "native"}
        with Agent([add], **options) as first:
            first.ask("2 + 3?")
            stored = json.dumps(first.history)
            first.history[1]["tool_calls"].clear()
            first.ask("Sure?")
        with Agent([add], history=json.loads(stored), **options) as second:
            second.ask("Sure?")
    assert server.chats[2] == server.chats[3]
    assert len(server.chats[3]["messages"]) == 5


def test_results_find_their_calls_and_none_is_lost():
    question, calls, first, second, answer = STORED
    assert AsyncAgent(history=[question, calls, second, first, answer]).history == STORED
    restored = AsyncAgent(history=[question, calls, second]).history
    assert [message["outcome"] for message in restored[2:]] == ["interrupted", "rejected"]


def test_a_later_release_s_keys_are_skipped():
    assert AsyncAgent(history=[USER | {"mood": "calm"}]).history == [USER]


@pytest.mark.parametrize(
    ("history", "words"),
    [
        (json.dumps([USER]), "json.loads"),
        (USER, "history: Input should be a valid list"),
        (["Hi"], "history[0]: Input should be an object"),
        ([USER, {"role": "robot", "content": ""}], "history[1].role"),
        ([{"role": "user"}], "history[0].content: Field required"),
        ([{"role": "user", "content": 3}], "history[0].content"),
        ([{"role": "system", "content": "Be brief."}], "system="),
        (STORED[2:], "cut just before a user message"),
        ([USER | {"version": 2}], "Upgrade"),
    ],
)
def test_a_wrong_history_is_named(history, words):
    with pytest.raises(ConfigError, match=re.escape(words)):
        Agent(history=history)
