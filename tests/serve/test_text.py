import pytest

from agent_cli import CallStarted, Retrying, StepStarted, TextDelta, ToolCall
from agent_cli.serve.error_replies import HttpError
from agent_cli.serve.footer import as_code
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


def test_a_result_cannot_leave_its_code_span():
    assert as_code("a`\n\n![x](y)``") == "``` a` ![x](y)`` ```"
