import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from agent_cli.builtin.database import query_database
from agent_cli.core.events import Progress
from agent_cli.core.messages import Message, Source, ToolCall, ToolResult
from agent_cli.tools.runner import Runner
from agent_cli.tools.tool import Tool
from tests.documents.samples import pdf, write
from tests.labels import label_for
from tests.scripted import call
from tests.talk import add, get_order_status, get_weather, tag_note

RECORDS = json.dumps({"topic": "our business"})
NOT_FOUND = "I could not find that in your files."
SUMMARY = json.dumps({"topic": "summary"})
BUILT_IN = "agent_cli.builtin.weather:get_weather"
RENT = "What is the rent per quarter?"


@pytest.fixture
def small(talk, shop):
    def start(*replies, tools=(), **settings):
        settings |= {"calling": "native", "script": {"size": "1.7B"}}
        return talk(*replies, tools=tools, docs=shop, **settings)

    return start


def reading(function):
    return Tool.from_function(function, read_only=True)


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
    turn = small(RECORDS, "£7,000", "bond").ask("How big is the rent deposit?")
    assert (turn.answer, turn.sources) == (NOT_FOUND, [])


def test_a_passage_in_other_words_is_found(small, shop):
    pages = ["The hire runs for seven years."], ["Either side may terminate after May 2027."]
    write(Path(shop[0]), {"hire.pdf": pdf(*pages, *[[f"Clause {n} is void."] for n in "ABC"])})
    chat = small(RECORDS, "Not stated.", "terminate, cancel", "after May 2027")
    turn = chat.ask("When can we end the hire?")
    assert turn.answer.startswith("after May 2027") and turn.sources == [Source("hire.pdf", 2)]


def test_a_close_sentence_is_offered_as_unsure(small):
    assert small("Not stated.", "fee").ask(RENT).answer.startswith("I am not sure")


def test_garbled_japanese_gives_way_to_the_quotation(small):
    turn = small("ハブです14か月").ask("ハブの保証期間は？")
    assert turn.answer == "> ハブの保証期間は14か月です。"


def test_a_question_in_another_language_is_told_what_it_needs(talk, tmp_path):
    folder = write(tmp_path / "english", {"lease.txt": "Give three months of notice."})
    chat = talk(RECORDS, "期間", tools=[], docs=(str(folder),), script={"size": "1.7B"})
    assert "埋め込みモデル" in chat.ask("解約の予告期間は？").answer


def test_a_follow_up_stays_with_its_file(small):
    chat = small("£5,925", RECORDS, "in May")
    chat.ask(RENT)
    assert chat.ask("When is it reviewed?").answer.endswith("> It is reviewed in May.")
    assert RENT in chat.sent()[-1]


def test_a_list_is_quoted_whole(small, shop):
    steps = "Before closing the workshop:\n1. Drain the compressor\n2. Lock the gate"
    write(Path(shop[0]), {"steps.md": f"{steps}\n\nThe bins go out on Friday."})
    turn = small("Drain the compressor").ask("What do I do before closing the workshop?")
    assert turn.answer == "> " + steps.replace("\n", "\n> ")


def test_a_summary_keeps_only_figures_that_the_file_holds(small):
    turn = small(SUMMARY, "The rent is £5,925. The deposit is £800.").ask("Summarise the lease")
    assert (turn.answer, turn.sources) == ("The rent is £5,925. (pp. 1–2)", [Source("lease.pdf")])


def test_a_summary_covers_each_page_of_a_file_that_is_named_in_other_words(talk, shop):
    pages = [
        [f"Duty {100 + n} applies.", *[f"Clause {n}.{m} binds us all." for m in range(30)]]
        for n in range(30)
    ]
    write(Path(shop[0]), {"supply_terms.pdf": pdf(*pages)})

    def model(body):
        if schema := body.get("format"):
            return SUMMARY if "topic" in schema["properties"] else '{"file": "supply_terms.pdf"}'
        lines = body["messages"][-1]["content"].splitlines()
        return " ".join(line[: line.index(".") + 1] for line in lines if line.startswith("Duty"))

    chat = talk(tools=[], docs=shop, script={"size": "1.7B", "responder": model})
    answer = chat.ask("sum up the contract").answer
    assert all(f"Duty {100 + n}" in answer for n in range(30)) and answer.endswith("30)")
    bar = [e for e in chat.events if isinstance(e, Progress) and "Summarising" in e.label]
    assert bar[-1].done == bar[-1].total == len(answer.splitlines())


def test_a_query_is_checked_asked_for_again_and_then_run_as_a_call(small):
    whole = "SELECT SUM(billed) FROM jobs"
    chat = small(whole, f"{whole} WHERE client = 'pellam'")
    turn = chat.ask("What was Pellam billed for jobs?")
    assert "must use jobs.client = 'Pellam Couriers'" in chat.sent()[-1]
    assert turn.answer.startswith("Total Billed: £1,210\n\nFrom 2 of the 5 rows of jobs.csv")
    assert turn.sources == [Source("jobs.csv")]
    assert chat.ran == [
        ("query_tables", {"sql": "SELECT SUM(Billed) FROM jobs WHERE Client = 'Pellam Couriers'"})
    ]


def test_what_a_table_lacks_is_named_with_what_it_has(small):
    turn = small("SELECT phone FROM jobs WHERE client = 'Wren College'").ask("Wren College's phone")
    assert turn.answer == (
        "I could not find a column for “phone”.\n\n"
        "The likeliest table is jobs.csv, with the columns Day, Client, Bikes, Billed, Paid."
    )


@pytest.mark.parametrize(
    ("size", "answer"),
    [("1.7B", "Total Billed: £2,350.50"), ("350M", "name of the table or of a column.")],
)
def test_a_tiny_model_does_not_guess_at_a_table_that_no_word_names(talk, shop, size, answer):
    def model(body):
        fields = (body.get("format") or {}).get("properties", ())
        if "source" in fields:
            return '{"source": "jobs"}'
        return RECORDS if "topic" in fields else "SELECT SUM(billed) FROM rides"

    chat = talk(tools=[], docs=shop, script={"size": size, "responder": model})
    assert answer in chat.ask("What were our takings?").answer


def test_a_follow_up_keeps_the_other_filters(small):
    wren = "SELECT SUM(billed) FROM jobs WHERE client = 'Wren College'"
    chat = small(wren, RECORDS, wren)
    chat.ask("What was Wren College billed?")
    assert chat.ask("and in March?").answer.startswith("Total Billed: £40\n")


@pytest.mark.parametrize(("reply", "count"), [("the month", 1), ("the client", 2)])
def test_the_person_is_asked_which_april_and_their_reply_is_used(talk, tmp_path, reply, count):
    rows = "Date,Client\n2025-04-02,Bo Li\n2025-05-01,April Jones\n2025-06-01,April Jones\n"
    folder = write(tmp_path / "firm", {"orders.csv": rows})
    sql = "SELECT COUNT(*) FROM orders" + " WHERE client = 'April'" * (reply == "the client")
    chat = talk(sql, tools=[], docs=(str(folder),), script={"size": "1.7B"})
    turn = chat.ask("how many orders for April")
    assert turn.answer == "Do you mean April Jones (Client), or the month?"
    assert turn.status == "needs_input"
    assert chat.ask(reply).answer.startswith(f"Count: {count}\n")


def test_the_sqlite_tools_get_the_same_help(talk, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        db.executescript("CREATE TABLE loans (tool, days); INSERT INTO loans VALUES ('Saw', 5)")
    tool = Tool.from_function(query_database, settings={"database": tmp_path / "shop.db"})
    chat = talk("SELECT days FROM loan WHERE tool = 'saw'", tools=[tool], script={"size": "1.7B"})
    assert chat.ask("days for the saw").answer.startswith("days: 5\n")
    assert chat.ran == [("query_database", {"sql": "SELECT days FROM loans WHERE tool = 'Saw'"})]


def test_a_dry_run_plans_the_query(small):
    chat = small("SELECT SUM(billed) FROM jobs")
    turn = chat.ask("What were fleet jobs billed?", dry_run=True)
    assert (turn.status, chat.chat.history) == ("dry_run", [])
    assert [r.call.arguments for r in turn.calls] == [{"sql": "SELECT SUM(Billed) FROM jobs"}]


def test_a_schema_shapes_the_checked_answer(small):
    chat = small("£5,925", '{"rent": 5925}', answer_schema={"type": "object"})
    turn = chat.ask(RENT)
    assert (turn.answer, turn.sources) == ('{"rent": 5925}', [Source("lease.pdf", 2)])
    assert "5,925" in json.dumps(chat.server.chats[-1])


def test_small_talk_and_tools_get_an_ordinary_turn(small):
    topics = '{"topic": "small talk"}', '{"topic": "add"}'
    chat = small(topics[0], "Hi!", topics[1], call("add", a=2, b=3), "5", tools=[reading(add)])
    assert chat.ask("hello").answer == "Hi!"
    assert chat.ask("add 2 and 3").sources == []
    assert chat.ran == [("add", {"a": 2, "b": 3})]


def test_a_record_that_a_tool_holds_is_still_looked_up(small):
    lookup = call("get_order_status", order_id="K-310")
    chat = small(RECORDS, lookup, "It shipped to Bergen.", tools=[reading(get_order_status)])
    assert chat.ask("Where is order K-310?").answer == "It shipped to Bergen."
    assert chat.ran == [("get_order_status", {"order_id": "K-310"})]


@pytest.mark.parametrize(
    ("question", "replies", "called"),
    [
        (
            "ランプの在庫はいくつですか？",
            [call("get_stock", product="ランプ"), "26個です。"],
            "get_stock",
        ),
        (
            "ランプは何回売れた？",
            ["SELECT COUNT(*) FROM 売上 WHERE 商品 = 'ランプ'"],
            "query_tables",
        ),
    ],
)
def test_a_question_that_names_only_a_cell_tries_a_tool_in_another_language_first(
    talk, tmp_path, question, replies, called
):
    def get_stock(product: str):
        """Count the units of a product in stock."""
        return 26

    folder = write(tmp_path / "資料", {"売上.csv": "商品,売上\nランプ,120\n机,534\nランプ,80\n"})
    settings = {"calling": "native", "script": {"size": "1.7B"}, "docs": (str(folder),)}
    chat = talk(RECORDS, *replies, tools=[reading(get_stock)], **settings)
    chat.ask(question)
    assert [name for name, _ in chat.ran] == [called]


def test_an_answer_that_neither_a_tool_nor_a_file_gave_is_not_shown(small):
    replies = RECORDS, "It is in Paris.", '{"source": "memo.txt"}', "place"
    chat = small(*replies, tools=[reading(get_order_status)])
    assert chat.ask("Where is the piano?").answer == chat.shown == NOT_FOUND


def test_a_message_in_another_language_reaches_the_tool_that_its_translation_names(small):
    replies = RECORDS, '{"source": "memo.txt"}', "weather, Osaka", call("get_weather", city="大阪")
    chat = small(
        *replies, "霧で、17度です。", tools=[replace(reading(get_weather), source=BUILT_IN)]
    )
    assert chat.ask("大阪の天気を教えて").answer == "霧で、17度です。"


@pytest.mark.parametrize("topic", ["tag_note", "our business"])
def test_one_turn_uses_a_file_and_a_tool_once_that_is_approved(talk, shop, topic):
    tag = json.dumps({"name": "tag_note", "arguments": {"title": "rent", "tags": ["£5,925"]}})

    def model(body):
        schema = body.get("format") or {}
        if "topic" in schema.get("properties", ()):
            return json.dumps({"topic": topic})
        return '"command"' if "enum" in schema else tag if schema else "Not done."

    script = {"size": "1.7B", "responder": model}
    chat = talk(tools=[tag_note], docs=shop, calling="native", script=script)
    turn = chat.ask("Find the rent per quarter, and tag the note rent with it")
    assert [(r.call.name, r.outcome) for r in turn.calls] == [
        ("search_documents", "ok"),
        ("tag_note", "refused"),
    ]
    assert "£5,925" in json.dumps(chat.server.chats[:-1], ensure_ascii=False)


def test_a_resumed_turn_does_not_make_its_call_again(small):
    chat = small('{"topic": "tag_note"}', "Tagged.", tools=[tag_note])
    tag = ToolCall("tag_note", {"title": "rent", "tags": ["£5,925"]})
    chat.chat.reset(
        [
            Message("user", "Find the rent per quarter, and tag the note rent with it"),
            Message("assistant", tool_calls=(tag,)),
            Message.from_result(ToolResult(tag, "ok", "tagged", "tagged")),
        ]
    )
    list(chat.chat.resume())
    assert [result.call.name for result in chat.chat.last_turn.calls] == ["tag_note"]


def test_a_required_call_skips_the_files(small):
    chat = small(call("add", a=1, b=2), "3", tools=[add], tool_choice="add")
    assert chat.ask("Add 1 and 2 to the rent per quarter").sources == []
    assert "5,925" not in json.dumps(chat.server.chats)


@pytest.mark.parametrize("reads", [(), ("tag_note",)])
def test_the_search_behind_an_action_is_not_added_to_the_answer(talk, shop, reads):
    tag = json.dumps({"name": "tag_note", "arguments": {"title": "rent", "tags": ["rent"]}})

    def model(body):
        schema = body.get("format") or {}
        if "topic" in schema.get("properties", ()):
            return json.dumps({"topic": "tag_note"})
        label = label_for(body, kind="command", intent="order", reads=reads)
        return label or (tag if schema else "Tagged.")

    script = {"size": "1.7B", "responder": model}
    chat = talk(tools=[tag_note], docs=shop, script=script)
    chat.chat.runner = Runner(chat.chat.runner.toolbox, allow=["tag_note"])
    turn = chat.ask("Find the rent per quarter, and tag the note rent with it")
    assert [r.outcome for r in turn.calls] == ["ok", "ok"]
    assert "Search documents" not in turn.answer
