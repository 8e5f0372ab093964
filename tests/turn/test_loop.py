"""A turn with a model that takes tools."""

import pytest

from agent_cli.core.errors import IncompleteReplyError, ModelError
from agent_cli.core.events import CallStarted, TextDelta
from agent_cli.core.history import unanswered_calls
from agent_cli.tools.tool import Tool
from tests.scripted import Fail, Say, call
from tests.talk import TOOLS, get_order_status

ADD = call("add", a=2, b=3)


def outcomes(turn):
    return [result.outcome for result in turn.calls]


def test_a_model_that_behaves_pays_nothing_and_is_left_alone(talk, api):
    both = Say(calls=[("get_order_status", {"order_id": "K-310"}), ("get_time", {})])
    model = talk(both, call("get_weather", city="Bergen"), "It is 17 and foggy.", api=api)
    turn = model.ask("What is the weather where order K-310 is going?")
    assert (turn.status, turn.answer, model.notices) == ("answered", "It is 17 and foggy.", "")
    assert outcomes(turn) == ["ok"] * 3
    assert [len(body["tools"]) for body in model.server.chats] == [len(TOOLS)] * 3
    assert model.sent()[:5] == model.sent(1)


def test_a_repeated_call_runs_once_and_the_limit_still_gives_an_answer(talk):
    model = talk(script={"responder": lambda body: ADD if body.get("tools") else "It is 5."})
    turn = model.ask("2 + 3?")
    assert (turn.status, turn.answer) == ("step_limit", "It is 5.")
    assert model.ran == [("add", {"a": 2, "b": 3})]


def test_at_the_limit_a_model_that_only_calls_gets_its_results_shown(talk):
    model = talk(ADD, call("add", a=5, b=3), ADD, max_steps=1)
    turn = model.ask("2 + 3?")
    assert (turn.status, turn.answer) == ("step_limit", "Add (2, 3): 5")


def test_two_rolls_in_one_reply_and_a_read_after_a_change_are_no_repeats(talk):
    tag = call("tag_note", title="a", tags=[])
    model = talk(Say(calls=ADD.calls * 2), call("get_time"), tag, call("get_time"), "Done.")
    assert outcomes(model.ask("2 + 3, twice.")) == ["ok"] * 5


@pytest.mark.parametrize(("calling", "first"), [("auto", "rejected"), ("native", "ok")])
def test_an_identifier_from_nowhere_is_challenged_in_auto_only(talk, calling, first):
    tools = [Tool.from_function(get_order_status, read_only=True)]
    guess = call("get_order_status", order_id="A1001")
    model = talk(guess, "Which order?", calling=calling, tools=tools)
    assert outcomes(model.ask("Where is my order?")) == [first]


def test_feedback_is_bounded(talk):
    model = talk(script={"responder": lambda body: ""})
    with pytest.raises(ModelError, match="empty"):
        model.ask("Hello?")
    assert len(model.server.chats) == 4


def test_a_server_error_over_a_malformed_call_is_fed_back(talk):
    model = talk(Fail(500, "error parsing tool call: raw='{a', err=invalid character"), ADD, "5")
    assert model.ask("2 + 3?").answer == "5"
    assert "malformed" in model.sent(1)[-1]


def test_an_answer_at_the_token_limit_is_not_passed_off_as_whole(talk, api):
    model = talk(Say("It was a dark", end="length"), api=api)
    with pytest.raises(IncompleteReplyError):
        model.ask("A story?")
    assert model.chat.last_turn.status == "error"


def test_stopping_midway_leaves_every_call_a_result(talk):
    model = talk(Say(calls=[*ADD.calls, ("get_time", {})]))
    events = model.chat.send("Go.")
    next(event for event in events if isinstance(event, CallStarted))
    events.close()
    assert [message.role for message in model.chat.history] == ["user", "assistant", "tool", "tool"]
    assert not unanswered_calls(model.chat.history)
    assert model.chat.last_turn.status == "interrupted"


def test_an_interrupted_reply_still_counts_its_tokens(talk):
    model = talk("One two three four five six seven.")
    events = model.chat.send("hi")
    next(event for event in events if isinstance(event, TextDelta))
    events.close()
    assert model.chat.last_turn.steps[-1].output_tokens
