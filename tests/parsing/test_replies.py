"""Malformed replies, as models send them. The cases are model-labelled."""

import json
from pathlib import Path

import pytest

from tests.scripted import Say

LINES = Path(__file__).with_name("replies.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]


def cuts(text):
    """Whole, in single characters, and in two at each of a spread of places."""
    halves = [[text[:at], text[at:]] for at in range(1, len(text), 7)]
    return [[text], list(text), *halves] if text else [""]


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_a_reply_is_read_as_it_was_meant(case, api, talk):
    reply, expect = case["reply"], case["expect"]
    calls = [(call["name"], call["arguments"]) for call in reply.get("tool_calls", ())]
    model = talk(api=api, calling="native", script={"responder": lambda body: "Done."})
    for number, deltas in enumerate(cuts(reply["content"]) * 2):
        model.chat.reset()
        size = number % 5 or None
        model.server.add(
            Say(deltas, calls, reply.get("thinking", ""), piece=size, wire_piece=size and size * 23)
        )
        turn = model.ask(case["user"])
        assert model.ran == [(call["name"], call["arguments"]) for call in expect.get("calls", ())]
        if "answer" in expect:
            assert turn.answer == model.shown == reply["content"]
            assert len(turn.steps) == 1
        else:
            assert (turn.answer, len(turn.steps)) == ("Done.", 2)
            assert not set(model.shown) & set("<{[`(")
        if "feedback" in expect:
            assert model.sent()[-1] != case["user"]
