"""Requests that bring tools of their own."""

import json

import pytest

from tests.labels import label_for
from tests.scripted import Say, call


def declared(name, /, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


TOOLS = [declared("stock", item={"type": "integer"})]
QUESTION = [{"role": "user", "content": "Is item 5 or 6 in stock? Add 2 and 3."}]


def named(choice):
    calls = choice.message.tool_calls
    return [(each.function.name, json.loads(each.function.arguments)) for each in calls]


def answered(messages, choice, text="26"):
    calls = [
        each.model_dump(include={"id", "type", "function"}) for each in choice.message.tool_calls
    ]
    results = [{"role": "tool", "tool_call_id": each["id"], "content": text} for each in calls]
    return [*messages, {"role": "assistant", "tool_calls": calls}, *results]


def offered(body):
    return [tool["function"]["name"] for tool in body.get("tools", ())]


@pytest.mark.parametrize(
    "replies",
    [
        [call("stock", item=5)],
        ['<tool_call>{"name": "stock", "arguments": {"item": "5"}}</tool_call>'],
        [call("stock"), call("stock", item=5)],
    ],
    ids=["native", "in text", "after feedback"],
)
def test_calls_come_back_valid(serve, stream, replies):
    site = serve(*replies, "There are 26.")
    choice = site.ask(QUESTION, tools=TOOLS, stream=stream)
    assert (named(choice), choice.finish_reason) == ([("stock", {"item": 5})], "tool_calls")
    assert not choice.message.content
    assert len(choice.message.tool_calls[0].id) == 9
    done = site.ask(answered(QUESTION, choice), tools=TOOLS, stream=stream)
    assert done.message.content == "There are 26."
    assert site.model.chats[-1]["messages"][-1]["content"] == "26"


def test_our_tool_is_remembered_across_the_client_s_round(serve, stream):
    site = serve(call("add", a=2, b=3), call("stock", item=5), "5, and 26.")
    choice = site.ask(QUESTION, tools=TOOLS, stream=stream)
    done = site.create(answered(QUESTION, choice), tools=TOOLS)
    sent = site.model.chats[2]["messages"]
    assert [message["content"] for message in sent if message["role"] == "tool"] == ["5", "26"]
    assert len(sent[-1]["tool_call_id"]) == 9
    assert (done.choices[0].message.content, done.agent["calls"]) == ("5, and 26.", [])


def test_the_client_s_tool_wins_a_name(serve):
    site = serve(call("add", item=5))
    choice = site.ask(QUESTION, tools=[declared("add", item={"type": "integer"})])
    assert named(choice) == [("add", {"item": 5})]


@pytest.mark.parametrize(("parallel", "count"), [(True, 2), (False, 1)])
def test_parallel_tool_calls(serve, parallel, count):
    site = serve(Say(calls=[("stock", {"item": 5}), ("stock", {"item": 6})]))
    assert len(named(site.ask(QUESTION, tools=TOOLS, parallel_tool_calls=parallel))) == count


@pytest.mark.parametrize(
    "choice", ["required", {"type": "function", "function": {"name": "stock"}}]
)
def test_a_required_call_is_one_of_the_client_s_on_every_step(serve, choice):
    site = serve(call("stock", item=5), call("stock", item=6), api="openai")
    first = site.ask(QUESTION, tools=TOOLS, tool_choice=choice)
    site.ask(answered(QUESTION, first), tools=TOOLS, tool_choice=choice)
    sent = [(offered(body), body.get("tool_choice")) for body in site.model.chats]
    assert sent == [(["stock"], "required")] * 2


def test_tool_choice_none(serve):
    site = serve("I cannot say.")
    assert site.ask(QUESTION, tools=TOOLS, tool_choice="none").finish_reason == "stop"
    assert offered(site.model.chats[0]) == []


def test_the_client_s_loop_may_pass_our_step_limit(serve):
    site = serve(call("stock", item=5), call("stock", item=6), max_steps=1)
    first = site.ask(QUESTION, tools=TOOLS)
    assert named(site.ask(answered(QUESTION, first), tools=TOOLS)) == [("stock", {"item": 6})]


def test_a_client_s_tool_is_not_taken_for_an_action_beside_our_reads(serve):
    def respond(body):
        label = label_for(body, kind="question", intent="lookup", reads={"stock"})
        return label or call("stock", item=5)

    site = serve(script={"size": "1B", "responder": respond}, calling="auto")
    assert named(site.ask("Is item 5 in stock?", tools=TOOLS)) == [("stock", {"item": 5})]


DESK = [
    declared("find_guest", name={"type": "string"}),
    declared("get_booking", booking_id={"type": "string"}),
    declared("check_out", booking_id={"type": "string"}),
]
GUEST = '{"booking_id": "BK-7"}'


def small_site(serve, *replies, kind="question"):
    waiting = list(replies)

    def respond(body):
        return label_for(body, kind=kind, reads={"find_guest", "get_booking"}) or waiting.pop(0)

    return serve(script={"size": "3B", "responder": respond}, calling="auto")


@pytest.mark.parametrize(
    "failure",
    ["Error: no such id", "KeyError: 'Marta'", "An error occurred while running the tool.", "null"],
)
def test_a_client_s_failed_call_leads_to_the_read_that_it_needed(serve, failure):
    site = small_site(serve, call("get_booking", booking_id="Marta"))
    asked = [{"role": "user", "content": "What does Marta owe?"}]
    again = site.ask(answered(asked, site.ask(asked, tools=DESK), failure), tools=DESK)
    assert named(again) == [("find_guest", {"name": "Marta"})]


def test_an_action_that_waits_for_an_id_outlasts_the_client_s_round(serve):
    retried = json.dumps({"name": "check_out", "parameters": {"booking_id": "BK-7"}})
    site = small_site(serve, call("check_out", booking_id="BK-1"), retried, kind="command")
    asked = [{"role": "user", "content": "Please check Marta out."}]
    lookup = site.ask(asked, tools=DESK)
    assert named(lookup) == [("find_guest", {"name": "Marta"})]
    action = site.ask(answered(asked, lookup, GUEST), tools=DESK)
    assert named(action) == [("check_out", {"booking_id": "BK-7"})]


def test_a_model_that_needed_help_makes_no_further_call_after_the_client_s_round(serve):
    guess, wild = call("get_booking", booking_id="BK-1"), call("check_out", booking_id="BK-7")
    site = small_site(serve, guess, wild, "She owes 412.")
    messages = [{"role": "user", "content": "What does Marta owe?"}]
    for result in (GUEST, '{"balance": 412}'):
        messages = answered(messages, site.ask(messages, tools=DESK), result)
    assert site.ask(messages, tools=DESK).message.content == "She owes 412."
