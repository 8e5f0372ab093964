"""Reads that a small model skips, and values that it guesses."""

from datetime import date, timedelta

import pytest

from agent_cli.core.messages import ToolCall, ToolResult
from agent_cli.core.values import names_in
from agent_cli.tools.tool import Tool
from tests.scripted import Say, call

OWES = "How much does Marta Kowal owe?"
FIND = ("find_guest", {"name": "Marta Kowal"})
BOOKING = ("get_booking", {"booking_id": "BK-7"})
ROOM = ("get_room", {"room": "R-204"})


def forced(name, /, **arguments):
    return {"name": name, "parameters": arguments}


@pytest.mark.parametrize("value", ["Marta Kowal", "MartaKowal", "BK-1234", "123456"])
def test_a_name_or_a_guess_in_place_of_an_id_is_looked_up(small, value):
    model = small(call("get_booking", booking_id=value), {"name": "get_booking"}, "She owes 412.")
    assert model.ask(OWES).answer == model.shown == "She owes 412."
    assert model.ran[-2:] == [FIND, BOOKING]
    assert "Error" not in model.sent()[-1]


def test_with_binding_off_the_failure_is_owned_up(small):
    model = small(call("get_booking", booking_id="Marta Kowal"), "20.", off=["binding", "retry"])
    assert model.ask(OWES).answer.startswith("I found nothing for Marta Kowal")


def test_three_links_are_walked_from_the_last(small):
    model = small(call("get_room", room="R-101"), "A harbour view.")
    assert model.ask("What view has Marta Kowal?").answer == "A harbour view."
    assert model.ran == [FIND, BOOKING, ROOM]


@pytest.mark.parametrize(("goal", "ran"), [("get_room", [ROOM]), ("get_booking", [])])
def test_a_chain_goes_on_only_to_the_tool_that_the_model_names(small, goal, ran):
    first = call("get_booking", booking_id="BK-7")
    model = small(first, "It is R-204.", {"name": goal}, "The harbour.")
    model.ask("What can BK-7 see?")
    assert model.ran == [BOOKING, *ran]
    assert model.sent(2)[-1] == "What can X see?"


@pytest.mark.parametrize(
    ("question", "ran"), [("What is the balance of BK-7?", [BOOKING]), ("How big is A4?", [])]
)
def test_a_code_with_a_tools_word_is_read_whatever_the_label(small, question, ran):
    read = forced("get_booking", booking_id="BK-7")
    replies = ["It is 90.", {"name": "get_booking"}, read] * bool(ran)
    model = small(*replies, "It is 412.", "It is 412.", intent="general")
    assert model.ask(question).answer == "It is 412."
    assert model.ran == ran


def test_a_second_code_of_the_same_series_is_read_too(small):
    model = small(call("get_booking", booking_id="BK-7"), "412.", "412 and 935.")
    assert model.ask("The balance of BK-7 and BK-8?").answer == "412 and 935."


def test_an_unmarked_read_is_proposed_and_never_run_unasked(small, desk):
    tools = [Tool(t.spec, t.run, t.check) for t in desk]
    model = small(call("get_booking", booking_id="BK-1"), *["20."] * 4, tools=tools)
    turn = model.ask(OWES)
    assert model.ran == []
    assert (turn.calls[0].call.name, turn.calls[0].outcome) == ("find_guest", "refused")
    assert "mark it read_only" in turn.calls[0].error


def get_status(job_no: int):
    """How far a job has got."""
    return {5081: "painting"}[job_no]


def count(email: str):
    """Count the days of leave."""


@pytest.mark.parametrize("guess", [call("get_status", job_no=1), call("count", email="m@x.org")])
def test_a_made_up_number_or_address_leads_to_an_unmarked_read(small, desk, guess):
    find = Tool(desk[0].spec, desk[0].run, desk[0].check)
    model = small(guess, *["20."] * 4, tools=[find, get_status, count])
    asked = model.ask(OWES).calls[0]
    assert (asked.call.arguments, asked.outcome) == ({"name": "Marta Kowal"}, "refused")


def test_a_name_is_looked_up_without_its_possessive(small, desk):
    named = forced("search", name="marta kowal's bill")
    model = small(call("get_booking", booking_id="BK-1"), named, *["20."] * 4, tools=desk[:2])
    model.ask("what is marta kowal's bill?")
    assert ("find_guest", {"name": "marta kowal"}) in model.ran


def test_no_answer_is_asked_for_where_every_read_found_nothing(small, desk):
    model = small(call("get_booking", booking_id="BK-9"), "It is 20.", tools=desk[:2])
    turn = model.ask("The balance of BK-9?")
    assert turn.answer == "I found nothing for BK-9."
    assert "answer" not in [step.purpose for step in turn.steps]


def test_after_help_the_answer_is_asked_for_behind_the_same_tools(small):
    model = small(call("get_booking", booking_id="Marta Kowal"), *["It is 412."] * 3)
    assert model.ask(OWES).answer == "It is 412."
    assert model.server.chats[-1]["tools"] == model.server.chats[0]["tools"]


def test_an_action_is_asked_for_again_once_its_id_is_found(small):
    guess, again = call("check_out", booking_id="BK-1"), forced("check_out", booking_id="BK-7")
    model = small(guess, again, "Done.", intent="order")
    model.ask("Please check Marta Kowal out.")
    assert model.ran == [FIND, ("check_out", {"booking_id": "BK-7"})]


def test_an_error_gets_one_retry(small):
    def convert(amount: float, currency: str):
        """Convert money."""
        raise ValueError("give a code, such as JPY")

    first, again = (
        call("convert", amount=5, currency="yen"),
        forced("convert", amount=5, currency="JPY"),
    )
    model = small(
        first, again, *["It is 3."] * 2, tools=[Tool.from_function(convert, read_only=True)]
    )
    assert "give a code" in model.ask("What is 5 yen?").answer
    assert [arguments["currency"] for _, arguments in model.ran] == ["yen", "JPY"]
    assert "give a code" in model.sent(1)[-1]


def test_an_invalid_argument_is_asked_for_under_its_schema(small):
    bad = call("check_out", booking_id="BK-7", late="at noon")
    model = small(bad, forced("check_out", booking_id="BK-7", late=True), "Done.", intent="order")
    model.ask("Check BK-7 out late.")
    assert model.ran == [("check_out", {"booking_id": "BK-7", "late": True})]
    held = model.server.chats[1]["format"]["properties"]["parameters"]["properties"]
    assert held["booking_id"] == {"const": "BK-7"}


def test_an_invented_follow_up_is_read_instead(small):
    model = small(call("get_booking", booking_id="BK-7"), "412.", "It is 380.", "935.")
    model.ask("The balance of BK-7?")
    assert model.ask("And BK-8?").answer == model.shown == "935."


def test_a_refusal_is_cut_short_and_the_read_is_asked_for(small):
    refusal = Say("".join(f"I have no access to that, {n}. " for n in range(30)), piece=5)
    replies = [{"name": "get_booking"}, forced("get_booking", booking_id="BK-8"), "935."]
    model = small(refusal, *replies)
    turn = model.ask("The balance of BK-8?")
    assert (model.shown, turn.calls[0].value) == ("935.", {"balance": 935})
    assert len(turn.steps[0].reply) < 200


def test_a_long_answer_that_needs_no_read_streams_whole(small):
    essay = Say(" ".join(f"Word{chr(97 + n)}." for n in range(26)), piece=5)
    model = small(essay, essay, intent="remark")
    assert model.ask("How are you?").answer == model.shown == essay.content


def test_general_knowledge_is_answered_with_no_tools_in_sight(small):
    model = small("I can only use my tools.", "Lisbon.", intent="general")
    assert model.ask("Portugal's capital?").answer == model.shown == "Lisbon."
    assert "tools" not in model.server.chats[-1]


def test_a_value_wrapped_in_its_own_name_is_taken_out(small):
    model = small(call("get_room", room="{'room': 'R-204'}"), "The harbour.")
    model.ask("The view of R-204?")
    assert model.ran == [ROOM]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Text Lena Fischer a reminder. Thanks.", ["Lena Fischer"]),
        ("鈴木さんのチケットは？", ["鈴木", "チケット"]),
        ("「こころ」は？", ["こころ"]),
    ],
)
def test_what_may_be_a_name(text, names):
    assert names_in(text) == names


@pytest.mark.parametrize(
    ("value", "is_empty"),
    [
        ({"matches": []}, True),
        ({"query": "Rex", "count": 0, "rows": []}, True),
        ({"found": False}, True),
        ({"status": "error", "message": "no card"}, True),
        ({"status": "error", "build": 7}, False),
        ({"paid": False}, False),
        ({"units": 0}, False),
        ({"name": "Ana", "fines": []}, False),
    ],
)
def test_which_results_hold_nothing(value, is_empty):
    result = ToolResult(ToolCall("search", {"query": "Rex"}), "ok", value=value)
    assert result.is_fruitless == is_empty


@pytest.mark.parametrize("record", [{"vet": "v-berg"}, {"own_handle": "berg"}])
def test_a_slug_or_a_longer_field_name_is_carried_across(small, record):
    def pet_record(pet: str):
        """A pet."""
        return record

    def vet_details(handle: str):
        """A vet."""
        return {"extension": 2274} if "berg" in handle else None

    tools = [Tool.from_function(read, read_only=True) for read in (pet_record, vet_details)]
    model = small(call("vet_details", handle="p_rex"), "2274.", tools=tools)
    assert model.ask("The extension of the vet of p_rex?").calls[-1].value == {"extension": 2274}


def test_a_failed_query_is_retried_beside_a_read_that_worked(small):
    def describe():
        """List the tables."""
        return "orders(city)"

    def query(sql: str):
        """Run SQL."""
        return {"SELECT count(*) FROM orders": 12}[sql]

    both = Say(calls=[("describe", {}), ("query", {"sql": "SELECT count(*) FROM sales"})])
    again = forced("query", sql="SELECT count(*) FROM orders")
    tools = [Tool.from_function(read, read_only=True) for read in (describe, query)]
    model = small(both, again, "12 orders.", "12 orders.", tools=tools)
    assert model.ask("How many sales?").calls[-1].value == 12


def find_car(owner: str):
    """Find a customer's car."""
    return {"owner": owner, "plate": "LD68 WRA"} if owner == "Tom Becker" else {"error": owner}


def jobs(plate: str):
    """List the jobs on a car."""
    return [{"state": "ready"}] if plate == "LD68 WRA" else []


def parts(part: str):
    """Count a part."""
    return {"oil filter": 14}[part]


GARAGE = [Tool.from_function(read, read_only=True) for read in (find_car, jobs, parts)]
CAR, JOBS = ("find_car", {"owner": "Tom Becker"}), ("jobs", {"plate": "LD68 WRA"})


@pytest.mark.parametrize(
    ("question", "ran"),
    [("Is Tom Becker's car done?", [CAR, JOBS]), ("What is Tom Becker's plate?", [CAR])],
)
def test_a_result_that_is_only_a_key_is_followed_unless_it_was_asked_for(small, question, ran):
    first = call("find_car", owner="Tom Becker")
    model = small(first, "It is LD68 WRA.", {"name": "find_car"}, "It is ready.", tools=GARAGE)
    model.ask(question)
    assert model.ran == ran


@pytest.mark.parametrize(
    ("first", "question", "whole"),
    [
        (call("jobs", plate="LD68"), "Which jobs has LD68 WRA?", JOBS),
        (call("find_car", owner="Tom"), "What plate has Tom Becker?", CAR),
    ],
)
def test_a_part_of_a_name_is_tried_whole(small, first, question, whole):
    model = small(first, "LD68 WRA is ready.", "LD68 WRA is ready.", tools=GARAGE)
    model.ask(question)
    assert model.ran[1:] == [whole]


def test_a_read_that_needed_a_made_up_value_gives_way_to_another(small):
    wrong, right = call("find_car", owner="customer"), forced("parts", part="oil filter")
    replies = [wrong, forced("search", name="x"), {"name": "parts"}, right, {"name": "parts"}]
    model = small(*replies, "We have 14.", tools=GARAGE)
    assert model.ask("Have we any oil filters?").answer == "We have 14."
    assert model.ran == [("find_car", {"owner": "customer"}), ("parts", {"part": "oil filter"})]


def test_a_found_id_is_passed_without_the_quotes_that_the_model_adds(small):
    again = forced("check_out", booking_id="'BK-7'")
    model = small(call("check_out", booking_id="BK-1"), again, "Done.", intent="order")
    model.ask("Check out Marta Kowal.")
    assert model.ran == [FIND, ("check_out", {"booking_id": "BK-7"})]


def test_a_text_keeps_its_wording_when_its_call_is_asked_for_again(small):
    def send(plate: str, text: str):
        """Text a car's owner."""

    first = call("send", plate="AB12", text="Your car is ready.")
    again = forced("send", plate="LD68 WRA", text="my car is ready")
    model = small(first, again, "Sent.", tools=[*GARAGE, send], intent="order")
    model.ask("Tell Tom Becker that it is ready.")
    assert model.ran[-1] == ("send", {"plate": "LD68 WRA", "text": "Your car is ready."})


def test_a_code_is_tried_in_each_read_until_the_goal_takes_one(small):
    def dish(name: str):
        """A dish."""
        return {"base": "I-204"} if name == "stew" else None

    def pantry(item: str):
        """An ingredient."""
        return {"vendor": "V-18"} if item == "I-204" else None

    def firm(key: str):
        """A firm."""
        return {"town": "Rye"} if key == "V-18" else None

    tools = [Tool.from_function(read, read_only=True) for read in (dish, pantry, firm)]
    model = small(call("firm", key="stew"), {"name": "firm"}, "In Rye.", tools=tools)
    assert model.ask("where is the stew from?").calls[-1].value == {"town": "Rye"}


def test_an_option_that_only_repeats_its_name_is_left_out_after_a_failure(small):
    def count(folder: str = ""):
        """Count the files."""
        if folder:
            raise LookupError("no such folder")
        return 12

    tools = [Tool.from_function(count, read_only=True)]
    model = small(call("count", folder="path/to/folder"), "There are 12.", tools=tools)
    assert model.ask("How many files are here?").answer == "There are 12."
    assert model.ran[-1] == ("count", {})


def test_a_name_with_its_letters_swapped_is_spelled_as_it_was_typed(small):
    model = small(call("find_guest", name="MATRA"), "Nobody.", "Nobody.", off=["binding", "retry"])
    model.ask("is marta in?")
    assert model.ran == [("find_guest", {"name": "marta"})]


def test_a_follow_up_with_no_question_mark_is_still_looked_up(small):
    view = {"name": "get_room", "parameters": {"room": "R-204"}}
    first = [call("get_booking", booking_id="BK-7"), "The balance is 412."]
    model = small(*first, "It is nice.", {"name": "get_room"}, view, "It faces the harbour.")
    model.ask("What is the balance of BK-7?")
    assert model.ask("what can they see").answer == model.shown == "It faces the harbour."


def test_a_follow_up_is_looked_up_though_no_tool_is_marked(small, desk):
    tools = [Tool(t.spec, t.run, t.check) for t in desk[1:2]]
    model = small(call("get_booking", booking_id="BK-7"), "412.", "It is 20.", "935.", tools=tools)
    model.ask("The balance of BK-7?")
    (read,) = model.ask("And BK-8?").calls[:1]
    assert read.call.arguments == {"booking_id": "BK-8"}


def test_what_was_found_is_told_though_a_later_action_is_refused(small, desk):
    replies = call("get_booking", booking_id="BK-8"), call("check_out", booking_id="BK-8"), "Done."
    model = small(*replies, tools=desk[1::2], intent="no label")
    assert "Balance: 935" in model.ask("Close to paid, is BK-8?").answer


def test_one_of_two_calls_in_a_reply_goes_to_the_tool_that_has_its_code(small):
    both = Say(calls=[("get_room", {"room": "BK-8"}), ("get_room", {"room": "R-204"})])
    model = small(both, "935, and the harbour.")
    assert model.ask("The balance of BK-8 and the view of R-204?").answer == "935, and the harbour."
    assert model.ran[2:] == [("get_booking", {"booking_id": "BK-8"})]


def test_a_name_is_not_tried_where_a_docstring_asks_for_a_date(small, desk):
    def sales(day: str):
        """The takings of a day, given as YYYY-MM-DD."""

    tools = [*desk, Tool.from_function(sales, read_only=True)]
    model = small(call("find_guest", name="Ann Lee"), *["20."] * 3, tools=tools)
    assert model.ask("How much does Ann Lee owe?").answer == "I found nothing for Ann Lee."
    assert "sales" not in dict(model.ran)


def test_a_call_that_was_asked_for_again_still_gets_the_day_that_was_named(small):
    def sales(day: date):
        """The takings of a day."""
        return 92

    today = date.today()
    tools = [Tool.from_function(sales, read_only=True)]
    model = small(call("sales"), forced("sales", day=str(today)), "92.", tools=tools)
    model.ask("昨日の売上は？")
    assert model.ran == [("sales", {"day": str(today - timedelta(1))})]


def test_a_value_under_an_unknown_name_fills_the_one_that_a_read_lacks(small):
    both = Say(calls=[("get_booking", {"type": "BK-7"}), ("get_booking", {"type": "BK-8"})])
    model = small(both, "412 and 935.")
    assert model.ask("The balance of BK-7 and BK-8?").answer == "412 and 935."
    assert model.ran == [BOOKING, ("get_booking", {"booking_id": "BK-8"})]


def test_a_number_that_was_right_stays_when_its_call_is_asked_for_again(small):
    def sales(shop: str, days: int):
        """The takings of a shop."""
        return 92

    tools = [Tool.from_function(sales, read_only=True)]
    model = small(call("sales", days=10), forced("sales", shop="York", days=14), "92.", tools=tools)
    model.ask("York's takings for 10 days, not 14?")
    assert model.ran == [("sales", {"shop": "York", "days": 10})]


def test_a_made_up_id_is_not_run_once_another_read_has_found_something(small):
    replies = call("get_room", room="R-999"), *["935."] * 4
    model = small(*replies)
    model.ask("What can BK-8 see?")
    assert model.ran == [("get_booking", {"booking_id": "BK-8"})]


def test_a_read_that_was_only_on_the_way_to_an_action_is_not_shown(small):
    def find_guest(name: str):
        """Find a guest's booking."""
        return {"booking_id": "BK-7", "city": "Leeds"}

    def check_out(guest_id: str):
        """Close a booking."""
        if guest_id != "Marta":
            raise LookupError("give the first name")

    tools = [Tool.from_function(find_guest, read_only=True), Tool.from_function(check_out)]
    replies = call("check_out", guest_id="Marta Kowal"), forced("check_out", guest_id="Marta")
    model = small(*replies, "She has left.", tools=tools, intent="order")
    assert model.ask("Check Marta Kowal out.").answer == "She has left."
    assert [name for name, _ in model.ran] == ["check_out", "find_guest", "check_out"]
