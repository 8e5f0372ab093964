import tracemalloc

import pytest

from agent_cli import CallStarted, Retrying, StepStarted, TextDelta, ToolCall
from agent_cli.core.messages import Message, Source
from agent_cli.serve.error_replies import HttpError
from agent_cli.serve.footer import as_code, footer, without_footer
from agent_cli.serve.streamed_text import LiveText

RETRY, STEP, CALL = Retrying("lost", 0, 1), StepStarted(2, None), CallStarted(ToolCall("add"))
SEND = None


def streamed(script, answer):
    text, sent = LiveText(), ""
    for each in script:
        if each is SEND:
            sent += text.take()
        else:
            text.feed(TextDelta(each) if isinstance(each, str) else each)
    text.end(answer)
    return sent + text.take()


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        (["It ", SEND, "is 5."], "It is 5."),
        ([], "It is 5."),
        (["Wrong", RETRY, SEND, "It is 5."], "It is 5."),
        (["It is", SEND, RETRY, "It", SEND, " is 5", SEND, "."], "It is 5."),
        (["Let me add.", CALL, SEND, STEP, "It is 5."], "It is 5."),
        (["Let me", SEND, " add.", CALL, STEP, "It", SEND, " is 5."], "Let me add.\n\nIt is 5."),
        (["It is 5.\n", SEND], "It is 5.\n"),
    ],
)
def test_void_text_is_not_sent(script, wanted):
    assert streamed(script, "It is 5.") == wanted


@pytest.mark.parametrize("again", ["It was 5.", "It"])
def test_two_answers_are_never_joined(again):
    with pytest.raises(HttpError, match="middle of this answer"):
        streamed(["It is", SEND, RETRY, again], again)


def test_a_long_stream_copies_no_more_than_what_is_new():
    text = LiveText()
    text.feed(TextDelta("a" * 1_000_000))
    text.take()
    tracemalloc.start()
    try:
        for _ in range(2):
            tracemalloc.reset_peak()
            before = tracemalloc.get_traced_memory()[0]
            text.feed(TextDelta("b"))
            assert text.take() == "b"
        assert tracemalloc.get_traced_memory()[1] - before < 10_000
    finally:
        tracemalloc.stop()


def test_a_footer_stays_text_and_comes_off_again():
    lines = footer(["Sent ![x](http://a/b) <img>\n\x1b[2J"], [Source("a.md")], ["Check."])
    assert r"Action: Sent !\[x](http://a/b) \<img> \[2J" in lines
    answer = without_footer(Message("assistant", f"One\n\n---\n\nTwo{lines}"))
    assert (answer.content, answer.outside) == ("One\n\n---\n\nTwo", True)


def test_a_result_cannot_leave_its_code_span():
    assert as_code("a`\n\n![x](y)``") == "``` a` ![x](y)`` ```"
