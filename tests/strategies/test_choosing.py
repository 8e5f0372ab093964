"""Native calling comes first, and a stricter way only on evidence."""

import json
from itertools import pairwise

import pytest

from agent_cli.core.errors import ConfigError
from agent_cli.core.paths import config_dir
from agent_cli.tools.tool import Tool
from tests.scripted import Fail, Say, call
from tests.talk import TOOLS

REFUSAL = "The query cannot be answered with the provided tools."
ADD = json.dumps({"tool_calls": [{"name": "add", "parameters": {"a": 2, "b": 3}}]})
NONE = '{"tool_calls": []}'


def tagged(name, /, **arguments):
    return f"<tool_call>{json.dumps([{'name': name, 'arguments': arguments}])}</tool_call>"


def with_tools(model):
    return ["tools" in body for body in model.server.chats]


@pytest.fixture
def trained(talk):
    script = {"capabilities": ["completion"]}
    tools = [Tool.from_function(each, read_only=True) for each in TOOLS]
    return lambda *replies: talk(*replies, model="smollm2:1.7b", script=script, tools=tools)


def test_guided_calls_are_constrained_and_the_answer_is_not(talk, api):
    model = talk(ADD, NONE, "5", api=api, calling="guided")
    assert model.ask("2 + 3?").answer == "5"
    key = "format" if api == "ollama" else "response_format"
    assert [key in body for body in model.server.chats] == [True, True, False]
    assert not any(with_tools(model))


@pytest.mark.parametrize("fault", [Fail(400, "m does not support tools"), ""])
def test_a_refusal_of_tools_or_a_swallowed_call_is_remembered(talk, api, fault):
    model = talk(fault, ADD, NONE, "5", NONE, "Bye.", api=api)
    assert [model.ask(text).answer for text in ("2 + 3?", "Bye")] == ["5", "Bye."]
    assert with_tools(model) == [True] + [False] * 5


def test_one_empty_reply_is_no_case_against_a_model_that_has_called(talk):
    model = talk(call("add", a=2, b=3), "5", "", NONE, "Hm.", "Bye.")
    for text in ("2 + 3?", "Well?", "Bye"):
        model.ask(text)
    assert with_tools(model) == [True, True, True, False, False, True]


def test_a_template_that_loses_the_tools_after_a_result_is_guided(talk):
    template = "{{ range .Messages }}{{ if and $.Tools $last }}{{ $.Tools }}{{ end }}{{ end }}"
    model = talk(ADD, NONE, "5", script={"template": template})
    assert model.ask("2 + 3?").answer == "5"
    assert not any(with_tools(model))


def test_a_follow_up_sees_the_calls_and_extends_the_cached_prefix(trained):
    weather = tagged("get_weather", city="Oslo")
    model = trained(weather, "It is foggy.", weather.replace("Oslo", "Rome"), "Foggy too.")
    model.ask("Weather in Oslo?")
    assert model.ask("And in Rome?").answer == model.shown == "Foggy too."
    sent = [model.sent(index) for index in range(4)]
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(sent))
    assert model.server.chats[0]["options"] == {
        "temperature": 0,
        "repeat_penalty": 1,
        "presence_penalty": 0,
    }


def test_a_refusal_to_chat_is_never_shown(trained):
    model = trained(REFUSAL, "Canberra.")
    assert model.ask("What is the capital of Australia?").answer == model.shown == "Canberra."


def test_a_model_that_calls_even_then_is_asked_with_no_tools_in_sight(trained):
    model = trained(REFUSAL, "", "A poem.")
    assert model.ask("Write a poem.").answer == model.shown == "A poem."
    assert model.sent()[1:] == ["Write a poem."]


def test_a_call_that_loops_is_stopped_and_asked_for_again(trained):
    endless = tagged("add", a=2, b=[1] * 900)
    turn = trained(Say(endless, piece=3), ADD, '{"name": "add"}', "It is 5.").ask("2 + 3?")
    assert [result.call.arguments for result in turn.calls] == [{"a": 2, "b": 3}]
    assert 0 < turn.steps[0].output_tokens < len(endless) / 3


def test_a_user_s_family_sets_the_prompt(talk):
    family = 'version = 1\n[families.Scripted]\nprompt = "Use {tools}"\n'
    (path := config_dir() / "families.toml").parent.mkdir(parents=True, exist_ok=True)
    path.write_text(family + 'call_format = "[TOOL_CALLS]{calls}"', encoding="utf-8-sig")
    model = talk('[TOOL_CALLS][{"name": "get_time", "arguments": {}}]', "No more.", "09:30")
    assert model.ask("Time?").answer == "09:30"
    assert 'Use [{"name": "get_weather"' in model.sent()[0]
    assert model.sent()[2].startswith("[TOOL_CALLS]")
    path.write_text(family + "smal = true")
    with pytest.raises(ConfigError, match="no key 'smal'"):
        model.ask("Time?")
