import datetime
import json
from pathlib import Path

import pytest

from agent_cli.consulting.periods import periods_in
from agent_cli.core.events import Progress
from agent_cli.core.messages import Source
from tests.documents.samples import pdf, write
from tests.scripted import call
from tests.talk import add, get_order_status

RECORDS = json.dumps({"topic": "our business"})
NOT_FOUND = "I could not find that in your files."
RENT = "What is the rent per quarter?"


@pytest.fixture
def small(talk, shop):
    def start(*replies, tools=(), **settings):
        settings |= {"calling": "native", "script": {"size": "1.7B"}}
        return talk(*replies, tools=tools, docs=shop, **settings)

    return start


def plan(operation, column="rows", **where):
    return json.dumps({**where, "operation": operation, "column": column})


def test_an_answer_comes_with_the_sentence_that_bears_it_out(small):
    chat = small("£5,925", tools=[add])
    turn = chat.ask(RENT)
    assert turn.answer == chat.shown == "£5,925\n\n> The rent is £5,925 per quarter."
    assert turn.sources == list(chat.chat.history[-1].sources) == [Source("lease.pdf", 2)]
    assert [body.get("tools") for body in chat.server.chats] == [None]
    assert isinstance(chat.events[0], Progress) and "scan.pdf" in chat.notices


def test_a_skipped_file_is_named_once_and_the_prefix_stays(small):
    chat = small("£5,925", "4417")
    chat.ask(RENT)
    chat.ask("What is the alarm code?")
    assert "scan.pdf" not in chat.notices
    assert chat.sent(0)[:-1] == chat.sent(1)[:-1]


def test_an_invented_figure_is_never_shown(small):
    turn = small(RECORDS, "£7,000").ask("How big is the rent deposit?")
    assert (turn.answer, turn.sources) == (NOT_FOUND, [])


def test_a_passage_tied_only_by_its_files_name_is_no_answer(small, shop):
    pages = ["The hire runs for seven years."], ["Visits need 72 hours of warning."]
    write(Path(shop[0]), {"hire.pdf": pdf(*pages)})
    chat = small('{"wants": "one fact"}', RECORDS, "72 hours")
    assert chat.ask("When can we end the hire?").answer == NOT_FOUND
    assert "72 hours" in chat.sent()[-1]


def test_a_close_sentence_is_offered_as_unsure(small):
    assert small("Not stated.", RECORDS).ask(RENT).answer.startswith("I am not sure")


def test_garbled_japanese_gives_way_to_the_quotation(small):
    turn = small("ハブです14か月").ask("ハブの保証期間は？")
    assert turn.answer == "> ハブの保証期間は14か月です。"
    assert "見つかりません" in small(RECORDS).ask("創業はいつ？").answer


def test_a_follow_up_stays_with_its_file(small):
    chat = small("£5,925", RECORDS, "in May")
    chat.ask(RENT)
    assert chat.ask("When is it reviewed?").answer.endswith("> It is reviewed in May.")
    assert RENT in chat.sent()[-1]


@pytest.mark.parametrize(
    ("question", "reply", "first"),
    [
        (
            "What did we bill Pellam for fleet jobs?",
            plan("sum", "Bikes", where="Client = 'Pellam Couriers'"),
            "£1,210",
        ),
        ("How many jobs in March 2025?", plan("count", where="substr(Day, 1, 7) = '2025-03'"), "2"),
        ("How many jobs were billed over 1,000?", plan("count", where="Billed > 1000"), "1"),
        ("How many bikes in the fleet jobs?", plan("count"), "19"),
        ("How many clients had fleet jobs?", plan("count"), "3"),
        ("Which client had jobs billed?", plan("min", "Billed"), "Wren College: £140.50"),
        ("Which month's jobs billed most?", plan("max", "Day"), "2025-03: £1,240"),
        ("How many jobs are paid?", plan("count", where="Paid = 'yes'"), "3"),
        (
            "When was the Wren College job?",
            plan("max", "Day", where="Client = 'Wren College'"),
            "2025-03-02",
        ),
    ],
)
def test_a_table_is_computed(small, question, reply, first):
    turn = small(reply).ask(question)
    assert turn.answer.split("\n\n")[0] == first
    assert turn.sources == [Source("jobs.csv")]
    assert [result.call.name for result in turn.calls] == ["query_tables"]


def test_short_japanese_names_are_not_taken_for_yes_and_no(small, shop):
    rows = "店舗,金額\n本店,5\n港店,3\n港店,4\n本店,1\n"
    write(Path(shop[0]), {"売上.csv": rows})
    turn = small(plan("max", "金額")).ask("売上の金額が多い店舗は？")
    assert turn.answer.startswith("港店: 7\n")


def test_a_list_is_quoted_whole(small, shop):
    steps = "Before closing the workshop:\n1. Drain the compressor\n2. Lock the gate"
    write(Path(shop[0]), {"steps.md": f"{steps}\n\nThe bins go out on Friday."})
    turn = small("Drain the compressor").ask("What do I do before closing the workshop?")
    assert turn.answer == "> " + steps.replace("\n", "\n> ")


def test_a_summary_keeps_only_figures_that_the_file_holds(small):
    chat = small('{"wants": "summary"}', "The rent is £5,925. The deposit is £800.")
    turn = chat.ask("Summarise the lease")
    assert (turn.answer, turn.sources) == ("The rent is £5,925.", [Source("lease.pdf")])
    assert [step.purpose for step in turn.steps] == ["scope", "summary"]


def test_one_row_needs_no_model(small):
    turn = small().ask("What was O'Neil Tours billed?")
    assert "Billed: 1000" in turn.answer and not turn.steps


def test_a_follow_up_keeps_the_other_filters(small):
    wren = "Client = 'Wren College'"
    both = plan("sum", "Billed", where=wren, **{"and": "substr(Day, 6, 2) = '03'"})
    chat = small(plan("sum", "Billed", where=wren), RECORDS, both)
    chat.ask("What did we bill Wren College?")
    assert chat.ask("and in March?").answer == (
        "£40\n\nTotal of Billed, from 1 of the rows of `jobs`, "
        "where `Client = 'Wren College' AND month of Day = '03'`."
    )


def test_a_tool_may_hold_what_a_table_lacks(small, shop):
    write(Path(shop[0]), {"売上.csv": "商品,金額\nランプシェード,5\nランプシェード,3\n机,4\n"})
    lookup = call("get_order_status", order_id="K-310")
    chat = small('{"topic": "get_order_status"}', lookup, "発送済み", tools=[get_order_status])
    assert not chat.ask("ランプシェードの配送は？").sources
    assert chat.ran == [("get_order_status", {"order_id": "K-310"})]


def test_an_unknown_name_or_a_value_of_the_models_own_gives_no_figure(small):
    assert small(RECORDS).ask("How many fleet jobs for Acme?").answer == NOT_FOUND
    own = plan("count", where="1; DROP TABLE jobs")
    assert small(own, RECORDS).ask("How many jobs for Wren College?").answer == NOT_FOUND


def test_a_dry_run_plans_the_query(small):
    chat = small(plan("sum", "Billed"))
    turn = chat.ask("What were fleet jobs billed?", dry_run=True)
    assert (turn.status, chat.chat.history) == ("dry_run", [])
    assert [result.call.arguments for result in turn.calls] == [
        {"sql": "SELECT SUM(Billed) FROM jobs"}
    ]


def test_a_schema_shapes_the_checked_answer(small):
    chat = small("£5,925", '{"rent": 5925}', answer_schema={"type": "object"})
    turn = chat.ask(RENT)
    assert (turn.answer, turn.sources) == ('{"rent": 5925}', [Source("lease.pdf", 2)])
    assert chat.shown == turn.answer and len(turn.steps) == 2


def test_small_talk_and_tools_get_an_ordinary_turn(small):
    chat = small(
        '{"topic": "small talk"}',
        "Hi!",
        '{"topic": "add"}',
        call("add", a=2, b=3),
        "5",
        tools=[add],
    )
    assert chat.ask("hello").answer == "Hi!"
    assert chat.ask("add 2 and 3").sources == []
    assert chat.ran == [("add", {"a": 2, "b": 3})]


def test_a_record_that_a_tool_holds_is_still_looked_up(small):
    lookup = call("get_order_status", order_id="K-310")
    chat = small(RECORDS, lookup, lookup, "It shipped to Bergen.", tools=[get_order_status])
    chat.ask("Where is order K-310?")
    assert chat.ran == [("get_order_status", {"order_id": "K-310"})]


def test_a_required_call_skips_the_files(small):
    chat = small(call("add", a=1, b=2), "3", tools=[add], tool_choice="add")
    assert chat.ask("Add 1 and 2 to the rent per quarter").sources == []
    assert "5,925" not in json.dumps(chat.server.chats)


@pytest.mark.parametrize(
    ("text", "years", "within"),
    [
        ("may we see 3rd March 2024?", ["2024"], ["03-03"]),
        ("2025年11月の売上", ["2025"], ["11"]),
        ("先月と Q2", ["2025"], ["12", "04", "05", "06"]),
        ("over $2000 in May", [], ["05"]),
    ],
)
def test_periods(text, years, within):
    found = periods_in(text, datetime.date(2026, 1, 9))
    assert (found.years, found.within) == (years, within)
