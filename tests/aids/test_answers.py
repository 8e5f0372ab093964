"""Answers are for the person, and hold to the results."""

from datetime import date, timedelta
from typing import Literal

import pytest

from agent_cli.aids.misreadings import is_misread, picks_a_figure_blindly
from agent_cli.aids.numbers import unsourced_dates, unsourced_figures, unsourced_times
from agent_cli.core.messages import ToolCall, ToolResult
from agent_cli.model.prompts import calendar
from agent_cli.tools.tool import Tool
from tests.scripted import Say, call

BALANCE = call("get_booking", booking_id="BK-8")


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("The view of R-999?", "I found nothing for R-999."),
        ("R-999 の眺めは？", "R-999 は見つかりませんでした。"),
    ],
)
def test_an_invented_result_never_reaches_the_screen(small, question, answer):
    model = small(call("get_room", room="R-999"), "A sea view.")
    assert model.ask(question).answer == model.shown == answer


def test_an_action_that_failed_is_not_claimed(small, desk):
    replies = [call("check_out", booking_id="BK-8"), "It is done!"]
    model = small(*replies, intent="order", tools=desk[2:])
    assert model.ask("Close BK-8.").answer == "I could not do that (the booking is closed)."


def test_a_needless_lookup_that_fails_leaves_the_model_to_answer(small, desk):
    replies = [call("find_guest", name="Peru"), "No such guest.", "Lima."]
    model = small(*replies, intent="general", tools=desk[:1])
    assert model.ask("What is the capital of Peru?").answer == model.shown == "Lima."


def test_our_own_sentence_never_reaches_the_model(small):
    model = small(BALANCE, "I cannot say.", "I cannot say.", "Welcome.")
    assert (
        model.ask("The balance of BK-8?").answer
        == "Here is what I found for BK-8:\n\n- Balance: 935"
    )
    model.ask("Thanks.")
    assert "Balance: 935" not in "".join(model.sent())


@pytest.mark.parametrize("raw", ['It gave {"balance": 935}', "get_booking gave 935."])
def test_an_answer_with_raw_data_is_asked_for_again(small, raw):
    model = small(BALANCE, raw, "It is 935.")
    assert model.ask("The balance of BK-8?").answer == model.shown == "It is 935."


def test_a_result_that_mentions_a_failure_is_no_failure(small):
    def last_error(host: str):
        """The last line of a log."""
        return "GET /a gave 404 Not Found"

    model = small(call("last_error", host="web"), "A 404 for /a.", tools=[last_error])
    assert model.ask("The last error on web?").answer == "A 404 for /a."


def test_a_figure_from_nowhere_is_flagged_outside_the_answer(talk):
    model = talk(call("get_weather", city="Oslo"), "It is 17, and 23 tomorrow.")
    turn = model.ask("Weather in Oslo?")
    assert (turn.answer, turn.unsourced_figures) == ("It is 17, and 23 tomorrow.", ["23"])
    assert [note.action for note in turn.aids] == ["flagged"]


@pytest.mark.parametrize(
    ("answer", "source", "flagged"),
    [
        ("It weighs 1,840 kg.", "1840", []),
        ("Es sind 1.840,5 kg.", "1840.5", []),
        ("About 1,800 kg, or 3.14.", "1840 3.14159", []),
        ("It is 8%, of 1.2 million.", "0.08 1200000", []),
        ("１２万円です。", "120000", []),
        ("1. Tea\n2. Milk", "", []),
        ("On March 3, 2026 at 14:30, or 2026年3月4日.", "", []),
        ("Order A1002 and KB-7.", "", []),
        ("We have 37 Marbles.", "12", ["37"]),
        ("It is 20 degrees.", "17", ["20"]),
        ("It costs 1,950 yen.", "1840", ["1,950"]),
    ],
)
def test_which_figures_have_no_source(answer, source, flagged):
    assert unsourced_figures(answer, [source]) == flagged


@pytest.mark.parametrize(
    ("answer", "source", "flagged"),
    [
        ("It starts at 5:20 PM on September 6th.", "17:20", ["September 6th"]),
        ("It is due on the 9th of May, 2027-05-09.", "May", ["9th of May", "2027-05-09"]),
        ("９月６日の上映です。", "17:20", ["9月6日"]),
        ("It is due on September 6.", "2026-09-06", []),
        ("It is due on 6 Sep.", "06.09.26", []),
        ("It is due on September 6.", "1788652800", []),
        ("It is due on September 6.", '{"due": 1788652800000}', []),
        ("It is due on September 6.", "20260906", []),
        ("It is due on September 7.", "20260906", ["September 7"]),
        ("It is due on September 6.", "order 48213377", ["September 6"]),
        ("It is due on September 6.", "order A-1788652800", ["September 6"]),
        ("９月６日に届きます。", "電話は09012345678です", ["9月6日"]),
        ("Two are free on March 3.", "rooms tomorrow?", []),
        ("It is due on Friday, March 6.", "due Friday", []),
        ("As of March 2, it is open.", "open", []),
        ("It opened in May 2019, and 4 may close.", "open", []),
    ],
)
def test_which_dates_have_no_source(answer, source, flagged):
    assert unsourced_dates(answer, [source], date(2026, 3, 2)) == flagged


def test_a_small_model_s_invented_date_never_reaches_the_screen(small, desk):
    day = 6 if date.today().day != 6 else 7
    model = small(BALANCE, f"It is 935, due on May {day}.", "It is 935.", tools=desk[1:2])
    assert model.ask("The balance of BK-8?").answer == model.shown == "It is 935."


def test_the_date_is_in_a_prefix_that_lasts_the_day(talk):
    model = talk("Hi.", "Bye.")
    model.ask("Hello.")
    model.ask("Bye.")
    assert model.sent(0)[0] == model.sent(1)[0] == calendar(date.today())


def test_code_does_a_small_model_s_date_arithmetic(small):
    model = small("Noted.", intent="remark")
    model.ask("We leave in three days.")
    assert model.sent(0)[-1].endswith(f"(That is {date.today() + timedelta(3)}.)")


def test_a_service_that_is_down_has_not_found_nothing(small):
    def get_tide(port: str):
        """The tide."""
        raise ConnectionError("the service is down")

    model = small(
        call("get_tide", port="Kiel"), call("get_tide", port="Kiel"), "Low.", tools=[get_tide]
    )
    assert model.ask("The tide at Kiel?").answer == "I could not do that (the service is down)."


def test_an_unmarked_tool_s_own_words_replace_an_invention(small):
    def get_status(order_id: str):
        """Look up an order."""
        return "not found"

    model = small(call("get_status", order_id="Z9"), "Shipped.", "Shipped.", tools=[get_status])
    assert model.ask("Where is Z9?").answer == "Z9: not found"


@pytest.mark.parametrize(
    "endless", [Say("は" * 30, piece=1, end="eof"), Say("です、" * 200, piece=3)]
)
def test_an_answer_that_loops_gives_way_to_the_result(small, endless):
    model = small(call("get_booking", booking_id="BK-8"), endless, endless)
    turn = model.ask("BK-8 の残高は？")
    assert (turn.status, turn.answer) == (
        "answered",
        "BK-8 の結果は次のとおりです。\n\n- Balance: 935",
    )
    assert model.shown == turn.answer


def test_only_the_first_line_of_an_error_is_told(small):
    def count(table: str):
        """Count rows."""
        raise OSError("no such table.\nThe tables are: a, b")

    model = small(call("count", table="T-1"), "There are 5.", tools=[count])
    assert model.ask("How big is T-1?").answer == "I could not do that (no such table)."


def reads(*functions):
    return [Tool.from_function(function, read_only=True) for function in functions]


@pytest.mark.parametrize(
    ("answer", "is_kept"),
    [
        ("It fails 0.2% of the time.", True),
        ("It fails 2% of the time.", False),
        ("It fails 20% of the time.", False),
        ("It weighs 450 g.", True),
        ("It weighs 450 pounds.", False),
        ("It costs €1,200.", True),
        ("It costs $1,200.", False),
    ],
)
def test_a_figure_keeps_its_scale_and_its_unit(small, answer, is_kept):
    def get_part(part: str):
        """A part."""
        return {"failed_percent": 0.2, "weight_g": 450, "price_eur": 1200}

    model = small(call("get_part", part="P-1"), answer, answer, tools=reads(get_part))
    shown = model.ask("What of P-1?").answer
    assert shown == answer if is_kept else "- Failed percent: 0.2\n- Weight g: 450" in shown


def get_ticket(ticket: str):
    """One ticket."""
    return {"state": {"T-1": "closed", "T-2": "open"}[ticket]}


def list_tickets():
    """All the tickets."""
    return [{"ticket": "T-1", "state": "closed"}, {"ticket": "T-2", "state": "open"}]


@pytest.mark.parametrize("opening", ["", "Both are closed. "])
def test_an_answer_that_contradicts_itself_is_not_shown(small, opening):
    both = Say(calls=[("get_ticket", {"ticket": name}) for name in ("T-1", "T-2")])
    answer = f"{opening}The first is closed, and the second is open."
    model = small(both, answer, answer, tools=reads(get_ticket))
    assert (model.ask("Are T-1 and T-2 closed?").answer == answer) == (not opening)


@pytest.mark.parametrize("first", [[], [call("get_ticket", ticket="T-9")]])
def test_a_failed_lookup_does_not_become_a_fact(small, first):
    claims = ["T-9 is closed."] * 4
    model = small(*first, call("list_tickets"), *claims, tools=reads(get_ticket, list_tickets))
    assert model.ask("Is T-9 closed?").answer == model.shown == "I found nothing for T-9."


def test_a_question_about_any_of_a_few_things_reads_each(small):
    def health(service: Literal["api", "web", "db"]):
        """A service's health."""
        return {"status": "down" if service == "db" else "up"}

    replies = [call("health", service="api"), "All is up.", "api and web are up, db is down."]
    model = small(*replies, tools=reads(health))
    assert model.ask("Is any of them down?").answer == model.shown == replies[-1]
    assert len(model.ran) == 3


def test_a_function_in_an_attached_diff_is_no_tool(small):
    model = small(call("parse_row", text="a"), "Add parse_row")
    turn = model.ask("```\n+def parse_row(text):\n```\n\nWrite a commit message.")
    assert (turn.answer, turn.calls) == ("Add parse_row", [])


def test_a_read_gets_the_day_that_the_message_names(small):
    def harvest(day: date):
        """The harvest of a day."""
        return 84

    model = small(call("harvest", day=str(date.today())), "84.", "84.", tools=reads(harvest))
    model.ask("昨日の収穫量は？")
    assert model.ran == [("harvest", {"day": str(date.today() - timedelta(1))})]


def test_a_small_model_is_shown_full_width_digits_as_plain_ones(small, desk):
    model = small(BALANCE, "935 です。", tools=desk[1:2])
    model.ask("BK-８ の残高は？")
    assert model.sent(0)[-1] == "BK-8 の残高は？"
    assert model.chat.history[0].content == "BK-８ の残高は？"


@pytest.mark.parametrize(
    ("question", "answer", "is_blind"),
    [
        ("ディスク容量は？", "ディスク容量は64 GBです。", True),
        ("ディスク容量は？", "The disk has 960 GB.", False),
        ("How big is the disk?", "It has 960 GB.", False),
        ("仕様は？", "64 GB と 960 GB です。", False),
        ("機種は？", "EliteBook です。", False),
    ],
)
def test_one_figure_of_several_needs_its_fields_name(question, answer, is_blind):
    record = {"model": "EliteBook", "ramGb": 64, "diskGb": 960}
    result = ToolResult(ToolCall("get_asset", {}), "ok", str(record), record)
    assert picks_a_figure_blindly(answer, question, [result]) == is_blind


@pytest.mark.parametrize("figure", [1234567, 12345.678])
def test_a_long_figure_is_checked_as_a_short_one_is(figure):
    record = {"price_yen": figure, "deposit": 9}
    results = [ToolResult(ToolCall("get_asset", {}), "ok", str(record), record)]
    assert picks_a_figure_blindly(f"{figure} です。", "いくら？", results)
    assert is_misread(f"It is {figure} dollars.", results)


@pytest.mark.parametrize(("said", "is_wrong"), [("SH-20418 is", False), ("20418 kg and", True)])
def test_the_digits_of_a_code_are_no_amount(said, is_wrong):
    record = {"ref": "SH-20418", "weight_kg": 675}
    results = [ToolResult(ToolCall("shipment", {}), "ok", str(record), record)]
    assert is_misread(f"{said} 675 kg.", results) == is_wrong


@pytest.mark.parametrize(
    ("answer", "source", "invented"),
    [
        ("At 7:45 PM, and next at 9:45 PM.", '{"start": "19:45"}', ["9:45"]),
        ("21時45分です。", '{"start": "19:45"}', ["21時45"]),
        ("7時45分です。", '{"start": "19:45"}', []),
        ("At 12:05 AM.", "2026-03-01T00:05:33+09:00", []),
        ("At 17:00.", "we shut at 5pm", []),
        ("At 17:30.", "午後5時半に閉店", []),
        ("At 5:00 PM.", '{"hour": 17}', []),
        ("At 17:45.", '{"hour": 17, "minute": 45}', []),
        ("At 17:45.", "departs 1745.", []),
        ("At 17:45.", '{"epoch": 1772387100}', []),
        ("At 17:45.", "DTSTART:20260301T174500Z", []),
        ("At 17:45.", "202603011745", []),
        ("At 18:45.", "DTSTART:20260301T174500Z", ["18:45"]),
        ("At 17:45.", '{"isbn": 9784101010014, "phone": "+14155550123"}', ["17:45"]),
    ],
)
def test_a_time_of_day_needs_a_source(answer, source, invented):
    assert unsourced_times(answer, [source], date(2026, 3, 1)) == invented


def test_an_answer_with_a_made_up_time_gives_way_to_the_result(small):
    def get_tide(port: str):
        """The next high tide."""
        return {"high": "19:45"}

    replies = call("get_tide", port="Hull"), *["At 7:45 PM, and again at 9:45 PM."] * 2
    model = small(*replies, tools=[Tool.from_function(get_tide, read_only=True)])
    assert model.ask("High tide at Hull?").answer.endswith("- High: 19:45")


@pytest.mark.parametrize("api", ["ollama", "openai"])
@pytest.mark.parametrize(("off", "heard"), [((), 7), (["repeats"], 40)])
def test_a_reply_that_goes_round_its_calls_is_stopped(small, desk, api, off, heard):
    both = [("get_booking", {"booking_id": code}) for code in ("BK-8", "BK-9")]
    options = {"api": api, "off": off, "model": "any-3b"}
    model = small(Say(calls=both * 20), *["It is 935."] * 3, tools=desk[1:2], **options)
    turn = model.ask("The balances of BK-8 and BK-9?")
    (step,) = (step for step in turn.steps if step.purpose == "calls")
    assert (len(step.reply.splitlines()), step.output_tokens > 0) == (heard, True)
    assert model.ran[:2] == both and "935" in turn.answer
