"""JSON that is no call, and replies of a great length."""

import sys

import pytest

from agent_cli.parsing.gate import Gate
from agent_cli.parsing.looping import LoopWatch
from agent_cli.parsing.thinking import split_thinking
from tests.parsing.reader import SPECS, on_screen, outcome, read, stream


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "get_weather", "version": "1.2", "licence": "MIT"}',
        '{"name": "get_time", "id": 7}',
        '```json\n{"action": "get_weather", "user": "Ann", "at": "09:00", "city": "Oslo"}\n```',
        '[{"name": "get_weather", "calls": 12}, {"name": "get_time", "calls": 3}]',
        '{"id": 1, "note": "get_weather is slow"}',
    ],
)
def test_data_that_names_a_tool_is_the_answer(text):
    assert outcome(text) == (text, [])


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "get_weather", "City": "Oslo"}',
        '{"name": "get_weather", "arguments": {"town": "Oslo"}, "why": "asked", "step": 1}',
        '<tool_call>{"name": "get_weather", "town": "Oslo"}</tool_call>',
        '{"name": "get_weather"}',
    ],
)
def test_a_faulty_call_is_still_a_call(text):
    assert [call.name for call in read(text).message.tool_calls] == ["get_weather"]


def test_a_long_reply_costs_few_steps_for_each_token():
    text = "".join(f"Line {number} has <b>bold</b> and [a link]. " for number in range(8000))
    gate, watch, events, steps = Gate(SPECS), LoopWatch([]), [], []
    pieces = [text[at : at + 4] for at in range(0, len(text), 4)]
    sys.setprofile(lambda _frame, event, _: event == "c_call" and steps.append(None))
    try:
        for piece in pieces:
            events += gate.feed(piece)
            watch.is_stuck_after(piece)
    finally:
        sys.setprofile(None)
    assert len(steps) < 9 * len(pieces)
    assert on_screen(events) + gate.rest_of(text) == watch.text == text


def test_a_long_reply_still_hides_its_call_and_is_watched():
    prose = " ".join(map(str, range(20_000))) + "."
    call = '\n<tool_call>{"name": "get_time", "arguments": {}}</tool_call>' + " " * 200
    assert on_screen(stream(Gate(SPECS), prose + call, 4)) == prose
    watch = LoopWatch([])
    assert not watch.is_stuck_after(prose)
    assert any(watch.is_stuck_after("and so on, ") for _ in range(50))


def test_a_flood_of_quotation_marks_is_not_followed_one_by_one():
    marks, steps = '"\n`' * 100_000, []
    sys.setprofile(lambda _frame, event, _: event == "call" and steps.append(None))
    try:
        parts = split_thinking(marks)
    finally:
        sys.setprofile(None)
    assert parts == ("", marks)
    assert len(steps) < 60_000
    assert split_thinking(f"<think>{marks}.</think>{marks}") == (f"{marks}.", marks)
