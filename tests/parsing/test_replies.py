"""Malformed replies, as models send them. The cases are model-labelled."""

import json
from pathlib import Path

import pytest

from agent_cli.parsing.gate import Gate
from tests.parsing.reader import SPECS, on_screen, read
from tests.scripted import Say

LINES = Path(__file__).with_name("replies.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]


@pytest.mark.parametrize("depth", [41, 300, 500, 700, 950, 985, 5000])
@pytest.mark.parametrize("written", [False, True])
def test_the_model_is_told_of_arguments_nested_too_deeply(depth, written, talk):
    arguments = f'{{"title": "x", "tags": {"[" * depth}{"]" * depth}}}'
    text = f'<tool_call>{{"name": "tag_note", "arguments": {arguments}}}</tool_call>'
    reply = Say(text) if written else Say("", [("tag_note", arguments)])
    model = talk(reply, "Done.", api="openai", calling="native")
    assert model.ask("Tag it.").answer == "Done."
    assert not model.ran
    assert model.sent()[-1] != "Tag it."


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_a_reply_shows_the_same_wherever_it_is_cut(case):
    text = case["reply"]["content"]
    prose = read(text).message.content
    for at in range(len(text)):
        gate = Gate(SPECS)
        events = [*gate.feed(text[:at]), *gate.feed(text[at:])]
        assert on_screen(events) + gate.rest_of(prose) == prose


def cuts(text):
    """Whole, in single characters, and in two at each of a spread of places."""
    halves = [[text[:at], text[at:]] for at in range(1, len(text), 19)]
    return [[text], list(text), *halves] if text else ["", ""]


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_a_reply_is_read_as_it_was_meant(case, api, talk):
    reply, expect = case["reply"], case["expect"]
    calls = [(call["name"], call["arguments"]) for call in reply.get("tool_calls", ())]
    model = talk(api=api, calling="native", script={"responder": lambda body: "Done."})
    for number, deltas in enumerate(cuts(reply["content"])):
        model.chat.reset()
        size = number % 5 or None
        model.server.add(
            Say(deltas, calls, reply.get("thinking", ""), piece=size, wire_piece=size and size * 23)
        )
        turn = model.ask(case["user"])
        assert model.ran == [(call["name"], call["arguments"]) for call in expect.get("calls", ())]
        if "answer" in expect:
            answer = reply["content"] if expect["answer"] is True else expect["answer"]
            assert turn.answer == on_screen(model.events) == answer
            assert len(turn.steps) == 1
        else:
            assert (turn.answer, len(turn.steps)) == ("Done.", 2)
            assert not set(on_screen(model.events)) & set("<{[`(")
        if "feedback" in expect:
            assert model.sent()[-1] != case["user"]
