"""A message that names two people gets the same reads for each, or says what is left."""

import pytest

from agent_cli.tools.tool import Tool
from tests.scripted import Say, call

GUESTS = {
    "marta kowal": "BK-7",
    "ben ito": "BK-8",
    "eva lund": "BK-9",
    "山田": "BK-7",
    "佐藤": "BK-8",
}


def find_guest(name: str):
    """Find a guest's booking."""
    if name == "Jo Slow":
        raise ConnectionError("the database is away")
    return {"booking_id": GUESTS[name.lower()]} if name.lower() in GUESTS else None


def get_booking(booking_id: str):
    """Get what is left to pay."""
    return {"BK-7": {"balance": 412}, "BK-8": {"balance": 935}}.get(booking_id)


def check_out(booking_id: str):
    """Close a booking."""


TOOLS = [Tool.from_function(read, read_only=True) for read in (find_guest, get_booking)]
GOAL = {"name": "get_booking"}


def twice(tool, parameter, *values):
    return Say(calls=[(tool, {parameter: value}) for value in values])


@pytest.mark.parametrize(
    ("question", "replies"),
    [
        (
            "marta kowal and ben ito owe?",
            [twice("get_booking", "booking_id", "marta kowal", "ben ito")],
        ),
        ("Do Marta Kowal and Ben Ito owe?", [twice("get_booking", "booking_id", "BK-1", "BK-2")]),
        ("Do Marta Kowal and Ben Ito owe?", [call("get_booking", booking_id="Marta Kowal")]),
        ("山田さんと佐藤さんはいくら？", [call("get_booking", booking_id="山田")]),
        (
            "marta kowal and ben ito owe?",
            [twice("find_guest", "name", "marta kowal", "ben ito"), "BK-7 and BK-8.", GOAL],
        ),
    ],
)
def test_each_gets_the_whole_chain(small, question, replies):
    model = small(*replies, "412 and 935.", tools=TOOLS)
    assert model.ask(question).answer == model.shown == "412 and 935."


def test_a_name_that_stands_apart_is_not_looked_up(small):
    model = small(call("get_booking", booking_id="Marta Kowal"), "412.", tools=TOOLS)
    assert model.ask("Does Marta Kowal owe more than she told Ben Ito?").answer == "412."
    assert ("find_guest", {"name": "Ben Ito"}) not in model.ran


@pytest.mark.parametrize(
    ("other", "ids", "ending"),
    [
        ("Al Nobody", ("Marta Kowal", "Al Nobody"), "I found nothing for Al Nobody."),
        ("Al Nobody", ("Al Nobody", "Marta Kowal"), "I found nothing for Al Nobody."),
        ("Jo Slow", ("Marta Kowal", "Jo Slow"), "one at a time."),
        ("Eva Lund", ("Marta Kowal", "Eva Lund"), "one at a time."),
        ("her friend", ("BK-1", "BK-2"), "one at a time."),
        ("her friend", ("Marta Kowal", "BK-2"), "one at a time."),
    ],
)
def test_one_figure_is_never_given_for_both(small, other, ids, ending):
    model = small(twice("get_booking", "booking_id", *ids), *["Both owe 412."] * 3, tools=TOOLS)
    answer = model.ask(f"What do Marta Kowal and {other} owe?").answer
    assert "Balance: 412" in answer and answer.endswith(ending)
    assert "Both" not in model.shown


def test_an_answer_to_long_results_also_says_who_was_not_found(small):
    def get_booking(booking_id: str):
        """Get what is left to pay."""
        return {"BK-7": {"balance": 412, "notes": "a quiet room " * 150}}.get(booking_id)

    tools = [TOOLS[0], Tool.from_function(get_booking, read_only=True)]
    first = twice("get_booking", "booking_id", "Marta Kowal", "Al Nobody")
    model = small(first, "It is 412.", tools=tools)
    answer = model.ask("What do Marta Kowal and Al Nobody owe?").answer
    assert answer == model.shown == "It is 412.\n\nI found nothing for Al Nobody."


def test_results_that_replace_an_answer_show_which_is_whose(small):
    model = small(call("get_booking", booking_id="Marta Kowal"), "Both owe 77.", tools=TOOLS)
    assert model.ask("What do Marta Kowal and Ben Ito owe?").answer.split("\n\n") == [
        *("Here is what I found for Marta Kowal, BK-7:", "- Balance: 412"),
        *("Here is what I found for Ben Ito, BK-8:", "- Balance: 935"),
    ]


def test_an_action_is_not_repeated_and_the_answer_says_so(small):
    again = {"name": "check_out", "parameters": {"booking_id": "BK-7"}}
    replies = twice("check_out", "booking_id", "BK-1", "BK-2"), again, "Both are checked out."
    model = small(*replies, tools=[TOOLS[0], Tool.from_function(check_out)], intent="order")
    answer = model.ask("Please check Marta Kowal and Ben Ito out.").answer
    assert [each for each in model.ran if each[0] == "check_out"] == [
        ("check_out", again["parameters"])
    ]
    assert "Both" not in answer and answer.endswith("one at a time.")
