"""A small model's answer to a result is shown by checked sentence."""

from agent_cli.core.events import StepFinished, TextDelta
from tests.scripted import call

BALANCE = call("get_booking", booking_id="BK-8")


def shown_before_the_end(model):
    last = max(at for at, event in enumerate(model.events) if isinstance(event, StepFinished))
    return "".join(event.text for event in model.events[:last] if isinstance(event, TextDelta))


def test_each_sound_sentence_is_shown_while_the_next_is_written(small):
    answer = "The balance is 935. It is due on leaving. Do ask if you need more."
    model = small(BALANCE, answer)
    assert model.ask("What is the balance of BK-8?").answer == model.shown == answer
    assert shown_before_the_end(model) == "The balance is 935. It is due on leaving."


def test_japanese_sentences_are_shown_so_too(small):
    model = small(BALANCE, "残高は935です。お帰りの際にお支払いください。")
    model.ask("BK-8 の残高は？")
    assert shown_before_the_end(model) == "残高は935です。"


def test_an_opening_waits_until_the_result_has_been_told(small):
    model = small(BALANCE, "I cannot say. Sorry about that.", "The balance is 935.")
    assert model.ask("What is the balance of BK-8?").answer == model.shown == "The balance is 935."


def test_a_later_sentence_with_an_invented_figure_is_never_shown(small, desk):
    answer = "The balance is 935. The deposit was 270. Thank you."
    model = small(BALANCE, answer, answer, tools=desk[1:2])
    turn = model.ask("What is the balance of BK-8?")
    assert turn.answer == model.shown
    assert turn.answer.startswith("The balance is 935.\n\n")
    assert "270" not in turn.answer


def test_nothing_is_shown_of_an_answer_to_a_lookup_that_failed(small):
    model = small(call("get_room", room="R-999"), "It has a sea view. It is lovely. Enjoy it.")
    assert model.ask("The view of R-999?").answer == model.shown == "I found nothing for R-999."


def test_an_answer_after_a_dropped_call_streams(small):
    model = small(call("get_room", room="R-204"), "Glad to hear it.", intent="remark")
    model.ask("R-204 was lovely")
    assert not model.ran
    assert shown_before_the_end(model) == "Glad to hear it."
