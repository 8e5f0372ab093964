import json
from contextlib import suppress

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from agent_cli.backends.base import Request
from agent_cli.context.trimming import trim
from agent_cli.context.window import Context, last_turn_start
from agent_cli.core.errors import ContextError
from agent_cli.core.history import mended, unanswered_calls
from agent_cli.core.messages import Message, ToolCall
from tests.scripted import call

SYSTEM = Message("system", "Be brief.")
SMALL_WINDOW = {"context_length": 2048, "loaded": True}


def texts(most):
    words = st.sampled_from(["word ", "日本語の文。", '{"k": 12}\n'])
    return st.builds(lambda word, times: word * times, words, st.integers(1, most))


ROUNDS = st.lists(st.lists(texts(3000), min_size=1, max_size=3), max_size=2)
TURNS = st.lists(st.tuples(texts(40), ROUNDS, texts(100)), min_size=1, max_size=8)


def build(messages):
    return Request("m", [SYSTEM, *messages])


def fit(context, history, window):
    steps = context.fit(history, build, window)
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


@seed(5)
@settings(max_examples=120, deadline=None, database=None)
@given(TURNS, st.sampled_from([512, 2048, 8192]))
def test_every_request_fits_and_keeps_calls_with_their_results(turns, window):
    context, history = Context(), []

    def check():
        before = list(history)
        # Only a turn that is itself too long may be refused, and these fit 2,048 tokens.
        with suppress(*[ContextError] * (window < 2048)):
            request = fit(context, history, window)
            sent = list(request.messages[1:])
            assert context.counter.request(request) <= window * 0.8
            assert (request.messages[0], sent[0].role) == (SYSTEM, "user")
            assert sent[last_turn_start(sent)] == history[last_turn_start(history)]
            assert mended(sent) == sent
            assert not unanswered_calls(sent)
        assert history == before

    for question, rounds, answer in turns:
        history.append(Message("user", question))
        check()
        for results in rounds:
            calls = tuple(ToolCall("tool") for _ in results)
            history.append(Message("assistant", tool_calls=calls))
            history += [
                Message("tool", text, tool_call_id=made.id)
                for made, text in zip(calls, results, strict=True)
            ]
            check()
        history.append(Message("assistant", answer))


def test_trimmed_json_stays_json_and_says_what_was_cut():
    rows = [{"id": n, "name": "名前" * 5} for n in range(500)]
    kept = json.loads(trim(json.dumps({"rows": rows}), 600, len))["rows"]
    assert kept[:-1] == rows[: len(kept) - 1]
    assert kept[-1] == f"[{501 - len(kept)} of 500 items cut to fit]"


def test_a_huge_result_is_cut_for_the_model_and_whole_in_the_record(talk):
    def dump():
        """Dump it all."""
        return "line\n" * 20_000

    model = talk(call("dump"), "Lines.", tools=[dump], script=SMALL_WINDOW)
    model.ask("Dump.")
    assert len(model.sent()[-1]) < 5000
    assert "cut to fit" in model.sent()[-1]
    assert len(model.chat.history[2].content) >= 99_999


def test_old_turns_leave_in_a_few_large_steps(talk):
    model = talk(tools=[], script={**SMALL_WINDOW, "responder": lambda body: "word " * 80})
    told = 0
    for number in range(40):
        model.ask(f"Question {number}")
        told += "window is full" in model.notices
    assert 1 <= told == len({model.sent(n)[0] for n in range(40)}) - 1 <= 4
    assert len(model.chat.history) == 80


def test_a_refused_input_costs_no_request_and_no_memory(talk):
    model = talk("Hi, Aiko.", "Aiko.", tools=[], script=SMALL_WINDOW)
    model.ask("I am Aiko.")
    with pytest.raises(ContextError, match=r"2,048.*--num-ctx"):
        model.ask("word " * 9000)
    model.ask("Who am I?")
    assert len(model.server.chats) == 2
    assert model.sent()[0] == "I am Aiko."
