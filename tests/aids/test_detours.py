"""Reads that work, and are not what the message is about."""

import pytest

from agent_cli.core.values import subject_stems
from agent_cli.tools.tool import Tool
from tests.scripted import call

VIEW = "What view has Marta Kowal?"
CHAIN = ["find_guest", "get_booking", "get_room"]


def get_stock(product: str):
    """Count the units of a product in stock."""
    return {"soap": 26}.get(product, 0)


@pytest.fixture
def tools(desk):
    return [Tool.from_function(get_stock, read_only=True), *desk]


def worked(turn):
    return [result.call.name for result in turn.calls if not result.is_fruitless]


def test_a_zero_from_the_wrong_read_gives_way_to_the_right_chain(small, tools):
    first, goal = call("get_stock", product="Marta Kowal"), {"name": "get_room"}
    model = small(first, "It is 0.", goal, goal, "The harbour.", tools=tools)
    turn = model.ask(VIEW)
    assert turn.answer == model.shown == "The harbour."
    assert worked(turn) == ["get_stock", *CHAIN]
    assert not any(text == "0" for text in model.sent())


@pytest.mark.parametrize(
    ("question", "opening"),
    [("What view has Zed?", "I could not look up"), ("Zed の view は？", "ご質問の内容は調べられ")],
)
def test_where_the_right_read_is_not_reached_the_answer_says_so(small, tools, question, opening):
    first = call("get_stock", product="Zed")
    model = small(first, "It is 0.", {"name": "get_room"}, *["It is 0."] * 3, tools=tools)
    answer = model.ask(question).answer
    assert answer.startswith(opening)
    assert answer.endswith("Get stock (Zed): 0")
    assert model.shown == answer


def test_a_later_question_of_a_chat_gets_the_same_help(small, tools):
    soap, wrong = (call("get_stock", product=each) for each in ("soap", "Marta Kowal"))
    goal = {"name": "get_room"}
    earlier = soap, "26.", {"name": "get_stock"}
    model = small(*earlier, wrong, "It is 0.", goal, goal, "The harbour.", tools=tools)
    assert model.ask("Is soap in stock?").answer == "26."
    assert model.ask(VIEW).answer == "The harbour."


def test_a_result_stands_where_the_model_names_its_read_again(small, tools):
    first = call("get_stock", product="soap")
    model = small(first, "We have 26.", {"name": "get_stock"}, {"name": "get_stock"}, tools=tools)
    assert model.ask("Is there soap left for a nice view?").answer == "We have 26."
    assert model.ran == [("get_stock", {"product": "soap"})]


def test_a_zero_that_was_asked_for_is_the_answer(small, tools):
    model = small(call("get_stock", product="towels"), "There are 0.", tools=tools)
    assert model.ask("Are towels in stock for the view?").answer == "There are 0."
    assert model.ran == [("get_stock", {"product": "towels"})]


@pytest.mark.parametrize(
    ("value", "is_blank"),
    [
        *[(blank, True) for blank in (0, 0.0, False, "0 spaces for Zed", {"cars": [], "n": 0})],
        ({"plate": "Zed", "spaces": 0, "paid": False}, True),
        *[(fact, False) for fact in (True, 2, "10 spaces", {"n": 0, "paid": True})],
    ],
)
def test_zeros_and_falses_from_our_own_try_are_no_finding(small, desk, value, is_blank):
    def parking(plate: str):
        """Get a car's spaces."""
        return value

    tools = [Tool.from_function(parking, read_only=True), *desk]
    model = small(call("get_room", room="Zed"), *["It is so."] * 4, tools=tools)
    answer = model.ask("What can Zed see?").answer
    assert ("parking", {"plate": "Zed"}) in model.ran
    assert (answer == "I found nothing for Zed.") == is_blank


def test_a_record_of_zeros_that_we_fetched_by_its_id_is_found(small, desk):
    def get_booking(booking_id: str):
        """Get a booking's balance."""
        return {"balance": 0}

    tools = [desk[0], Tool.from_function(get_booking, read_only=True)]
    model = small(call("find_guest", name="BK-9"), "It is 0.", "It is 0.", tools=tools)
    assert model.ask("What does BK-9 owe?").answer == "It is 0."


def test_our_own_try_of_a_tool_that_always_answers_is_set_aside(small, desk):
    def forecast(place: str):
        """Get the weather."""
        return {"celsius": 12}

    tools = [Tool.from_function(forecast, read_only=True), *desk]
    model = small(call("get_booking", booking_id="Marta Kowal"), *["R-204."] * 3, tools=tools)
    # Two descriptions have the word, so the model's own call decides.
    turn = model.ask("Which room has Marta Kowal?")
    assert turn.answer == "R-204."
    assert worked(turn) == ["forecast", *CHAIN[:2]]


def test_our_own_try_may_find_the_zero_that_was_asked_for(small, tools):
    first = call("get_room", room="Towels")
    model = small(first, "There are 0.", "There are 0.", tools=tools)
    assert model.ask("Are Towels in stock?").answer == "There are 0."


def test_a_bare_zero_is_not_tried_as_an_id(small, tools):
    first, goal = call("get_stock", product="Marta Kowal"), {"name": "get_booking"}
    model = small(first, "It is 7.", goal, *["It is 0."] * 3, tools=tools, off=["detours"])
    model.ask("How much does Marta Kowal owe?")
    assert model.ran == [("get_stock", {"product": "Marta Kowal"})]


def test_a_chain_goes_on_to_the_read_that_describes_what_is_lacking(small):
    first = call("get_booking", booking_id="BK-7")
    model = small(first, "It is R-204.", {"name": "get_booking"}, "The harbour.")
    assert model.ask("What view has BK-7?").answer == model.shown == "The harbour."
    assert model.ran[-1] == ("get_room", {"room": "R-204"})


@pytest.mark.parametrize(("shelves", "count"), [({"椅子": 35}, 35), ({"chair": 0}, 0)])
def test_a_translated_name_that_gives_zero_is_tried_as_typed(small, shelves, count):
    def get_stock(product: str):
        """Count the units of a product in stock."""
        return shelves.get(product, 0)

    tools = [Tool.from_function(get_stock, read_only=True)]
    model = small(call("get_stock", product="chair"), f"{count} 脚です。", tools=tools)
    assert model.ask("倉庫に椅子はいくつ？").answer == model.shown == f"{count} 脚です。"
    assert [given["product"] for _, given in model.ran] == ["chair", "倉庫", "椅子"]


def test_grammar_points_to_no_tool():
    assert subject_stems("How many of those are there that we have?") == set()
    assert subject_stems("在庫はいくつありますか") == {"在庫"}
