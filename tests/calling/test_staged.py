"""Models that get their tools in the prompt. Each script is a fault seen in SmolLM2."""

import json
from itertools import pairwise

import pytest

from agent_cli.builtin.calculator import calculate
from agent_cli.builtin.reading import list_files, read_file
from agent_cli.core.errors import ConfigError
from agent_cli.core.paths import config_dir
from agent_cli.tools.tool import Tool
from tests.scripted import Fail, Say
from tests.talk import TOOLS

REFUSAL = "The query cannot be answered with the provided tools."
NO_TOOLS = {"capabilities": ["completion"]}


def get_parcel(parcel_id: str):
    """Look up a parcel: its weight and order."""
    return {"grams": 40, "order_id": "K-310"}


def tagged(name, /, **arguments):
    return f"<tool_call>{json.dumps([{'name': name, 'arguments': arguments}])}</tool_call>"


def forced(name, /, **arguments):
    return json.dumps({"name": name, "parameters": arguments})


def listed(*calls):
    return f'{{"tool_calls": [{", ".join(calls)}]}}'


@pytest.fixture
def small(talk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plan.txt").write_text("Plan\nRoom B12\n")
    tools = [*TOOLS, get_parcel, calculate, read_file, list_files]
    return lambda *replies, **options: talk(
        *replies, model="smollm2:1.7b", tools=tools, script=NO_TOOLS, **options
    )


def test_guided_calls_are_constrained_and_the_answer_is_not(talk, api):
    model = talk(listed(forced("add", a=2, b=3)), listed(), "5", api=api, calling="guided")
    assert model.ask("2 + 3?").answer == "5"
    key = "format" if api == "ollama" else "response_format"
    assert [key in body for body in model.server.chats] == [True, True, False]
    assert not any("tools" in body for body in model.server.chats)


def test_a_server_that_refuses_tools_is_asked_with_them_once(talk, api):
    model = talk(Fail(400, "m does not support tools"), listed(), "Hi.", listed(), "Bye.", api=api)
    assert [model.ask(text).answer for text in ("Hello", "Bye")] == ["Hi.", "Bye."]
    assert ["tools" in body for body in model.server.chats] == [True] + [False] * 4


def test_each_request_extends_the_last_so_the_cache_holds(small):
    weather = tagged("get_weather", city="Oslo")
    model = small(weather, "It is foggy.", weather.replace("Oslo", "Rome"), "Foggy too.")
    model.ask("Weather in Oslo?")
    assert model.ask("And in Rome?").answer == model.shown == "Foggy too."
    sent = [model.sent(index) for index in range(4)]
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(sent))
    assert model.server.chats[0]["options"] == {"temperature": 0, "repeat_penalty": 1}


def test_a_refusal_to_chat_is_never_shown(small):
    model = small(REFUSAL, "Canberra.")
    assert model.ask("What is the capital of Australia?").answer == model.shown == "Canberra."


def test_a_model_that_calls_even_then_is_asked_with_no_tools_in_sight(small):
    model = small(REFUSAL, "", "A poem.")
    assert model.ask("Write a poem.").answer == model.shown == "A poem."
    assert model.sent() == ["Write a poem."]


@pytest.mark.parametrize(
    ("question", "replies"),
    [
        ("Hello!", []),
        ("What is the capital of Australia?", [tagged("get_weather", city="Canberra")]),
        ("Write a poem.", [tagged("tag_note", title="Roses", tags=["red"])]),
        ("What is package.json for?", [REFUSAL]),
        ("Odds of a face card?", [tagged("draw_card", cards=52)]),
    ],
)
def test_no_needless_call(small, question, replies):
    model = small(*replies, "Words.")
    turn = model.ask(question)
    assert (turn.answer, turn.calls) == ("Words.", [])


def test_a_missing_identifier_is_asked_for_and_never_made_up(small):
    turn = small(tagged("get_order_status", order_id="A1001")).ask("What is my order's status?")
    assert (turn.answer, turn.calls) == ("To do that I need to know: order id.", [])


def test_a_chain_that_jumps_to_its_end_is_walked_in_order(small):
    model = small(
        tagged("get_weather", city="New York"),
        forced("get_order_status", order_id="K-310"),
        forced("get_weather", city="Bergen"),
        "It is foggy there.",
    )
    model.ask("What is the weather where order K-310 is going?")
    assert [arguments for _, arguments in model.ran] == [{"order_id": "K-310"}, {"city": "Bergen"}]


def test_the_next_call_is_held_to_the_identifier_that_was_found(small):
    model = small(
        tagged("get_parcel", parcel_id="P-9"),
        forced("get_order_status", order_id="K-310"),
        "It has shipped.",
    )
    model.ask("What is the status of what came in parcel P-9?")
    parameters = model.server.chats[1]["format"]["properties"]["parameters"]
    assert parameters["properties"]["order_id"]["enum"] == ["K-310"]


@pytest.mark.parametrize(
    ("question", "draft"),
    [
        ("Parcel P-9 costs 3 yen per gram. How much?", []),
        ("What is thrice the weight of parcel P-9?", ["It is 110 grams."]),
    ],
)
def test_arithmetic_on_a_result_goes_to_the_calculator(small, question, draft):
    work = forced("calculate", expression="40 * 3")
    model = small(tagged("get_parcel", parcel_id="P-9"), *draft, work, "It is 120.")
    turn = model.ask(question)
    assert (model.shown, turn.calls[-1].value, turn.unsourced_figures) == ("It is 120.", 120, [])


def test_a_figure_beside_a_choice_is_flagged_and_provokes_no_calculation(small):
    answer = "P-9 is, at 40 grams, by 15."
    model = small(tagged("get_parcel", parcel_id="P-9"), answer)
    turn = model.ask("Which is heavier, parcel P-9 or a letter?")
    assert (turn.answer, len(turn.calls), turn.unsourced_figures) == (answer, 1, ["15"])


def test_a_choice_that_asks_for_an_amount_too_is_calculated(small):
    work = forced("calculate", expression="40 - 20")
    model = small(tagged("get_parcel", parcel_id="P-9"), "40 grams, by 15.", work, "P-9, by 20.")
    turn = model.ask("Which is heavier, parcel P-9 or a 20 gram letter, and by how much?")
    assert (turn.answer, turn.calls[-1].value) == ("P-9, by 20.", 20)


def test_a_unit_that_the_result_is_already_in_is_not_converted_again(small):
    model = small(tagged("get_weather", city="Oslo", unit="fahrenheit"), "It is 17.")
    assert len(model.ask("Convert the weather in Oslo to fahrenheit.").calls) == 1


@pytest.mark.parametrize("answer", ["It is 25 degrees.", "It is sunny."])
def test_an_invented_result_never_reaches_the_screen(small, answer):
    model = small(tagged("get_weather", city="Atlantis"), answer)
    model.ask("Weather in Atlantis?")
    assert model.shown.startswith("I could not complete get_weather for Atlantis")
    assert answer not in model.shown


@pytest.mark.parametrize(("aids_off", "added"), [((), True), (("faithfulness",), False)])
def test_a_result_that_the_answer_ignores_is_added(small, aids_off, added):
    model = small(tagged("get_weather", city="Oslo"), "Take a coat.", aids_off=frozenset(aids_off))
    assert ("foggy" in model.ask("Weather in Oslo?").answer) == added


@pytest.mark.parametrize(
    ("question", "end_line"), [("Room in plan.txt?", None), ("The first line of plan.txt?", 1)]
)
def test_a_line_range_holds_only_if_it_was_asked_for(small, question, end_line):
    (result,) = small(tagged("read_file", path="plan.txt", end_line=1), "Plan").ask(question).calls
    assert result.call.arguments.get("end_line") == end_line
    assert bool(result.call.repairs) == (end_line is None)


def test_a_read_that_fails_on_a_made_up_path_is_tried_without_it(small):
    model = small(tagged("list_files", folder="/home/user/documents"), "There is plan.txt.")
    assert model.ask("What files are here?").answer == "There is plan.txt."
    assert model.ran[-1] == ("list_files", {})


def test_a_file_that_the_question_names_is_read(small):
    model = small(REFUSAL, forced("read_file", path="plan.txt"), "Room B12.")
    assert model.ask("what does plan.txt say?").answer == "Room B12."


def test_a_japanese_question_supports_a_call_through_its_translation(small):
    translation = '{"english_translation": "The weather in Tokyo"}'
    model = small(tagged("get_weather", city="Tokyo"), translation, "It is foggy.")
    model.ask("東京の天気は？")
    assert model.ran == [("get_weather", {"city": "Tokyo"})]


@pytest.mark.parametrize(("question", "ran"), [("Most common", 1), ("What is my", 0)])
def test_a_broader_tool_stands_in_for_one_that_lacks_its_identifier(talk, question, ran):
    def query(sql: str):
        """Count each order status with SQL."""
        return "shipped"

    replies = [tagged("get_order_status", order_id="1"), forced("query", sql="SELECT status")]
    options = {"model": "smollm2", "tools": [*TOOLS, query], "script": NO_TOOLS}
    model = talk(*replies, "Shipped.", **options)
    assert len(model.ask(f"{question} order status?").calls) == ran


def test_a_lead_never_offers_a_tool_with_effects(talk):
    def refund(order_id: str):
        """Refund an order, such as K-100."""

    tools = [Tool.from_function(refund)]
    model = talk(REFUSAL, "Sorry to hear.", model="smollm2", tools=tools, script=NO_TOOLS)
    assert model.ask("Order K-310 was late.").calls == []


def test_a_user_s_family_sets_the_prompt(talk, home):
    family = 'version = 1\n[families.Scripted]\nprompt = "Use {tools}"\n'
    (path := config_dir() / "families.toml").parent.mkdir(parents=True, exist_ok=True)
    path.write_text(family + 'call_format = "[TOOL_CALLS]{calls}"', encoding="utf-8-sig")
    model = talk('[TOOL_CALLS][{"name": "get_time", "arguments": {}}]', "No more.", "09:30")
    assert model.ask("Time?").answer == "09:30"
    assert model.sent()[0].startswith('Use [{"name": "get_weather"')
    assert model.sent()[2].startswith("[TOOL_CALLS]")
    path.write_text(family + "smal = true")
    with pytest.raises(ConfigError, match="no key 'smal'"):
        model.ask("Time?")


def test_a_tool_with_effects_accounts_for_its_own_words(talk):
    def cancel_order(order_id: str):
        """Cancel an order."""
        return "cancelled, 640 yen refunded"

    replies = [tagged("cancel_order", order_id="K-310"), "Done: 640 yen is refunded."]
    model = talk(*replies, model="smollm2", tools=[*TOOLS, cancel_order], script=NO_TOOLS)
    assert model.ask("Cancel order K-310.").answer == replies[1]
    assert len(model.server.chats) == 2


def test_a_call_said_again_and_again_under_a_grammar_runs_once(small):
    again = listed(*[forced("get_weather", city="Oslo")] * 4)
    model = small(tagged("get_weather", town="Oslo"), again, "It is foggy.")
    assert len(model.ask("Weather in Oslo?").calls) == 1


@pytest.mark.parametrize("verb", ["check", "find", "show"])
def test_a_verb_that_fits_any_tool_provokes_no_call(talk, verb):
    def domain(name: str):
        """Whether a domain is free."""

    domain.__name__ = f"{verb}_domain"
    replies = [tagged("get_parcel", parcel_id="P-9"), "It weighs 40 grams."]
    model = talk(*replies, model="smollm2:1.7b", tools=[get_parcel, domain], script=NO_TOOLS)
    assert model.ask(f"Please {verb} parcel P-9.").answer == "It weighs 40 grams."
    assert len(model.server.chats) == 2


@pytest.mark.parametrize(
    "message",
    [
        "Which room does @plan.txt name?\n\nFile plan.txt:\n```\nPlan\n\nRoom B12, 2 * 3\n```",
        "09:00 start\n09:01 parcel P-9\n09:02 read plan.txt\n09:03 Room B12\n\nWhich room is it?",
    ],
    ids=["attached", "piped"],
)
def test_text_that_comes_with_a_question_provokes_no_call(small, message):
    model = small("Room B12.")
    assert (model.ask(message).answer, len(model.server.chats)) == ("Room B12.", 1)


@pytest.mark.parametrize(
    ("question", "flagged"), [("The weather in Oslo?", ["22"]), ("How old is Oslo's opera?", [])]
)
def test_a_figure_that_a_named_tool_should_have_given_is_flagged(small, question, flagged):
    assert small("It is 22.").ask(question).unsourced_figures == flagged


def test_a_call_that_loops_is_stopped_and_asked_for_again(small):
    weather = tagged("get_weather", city="Oslo")
    endless = weather.replace('"Oslo"', f'"Oslo", "days": [{"1, " * 900}1]')
    again = listed(forced("get_weather", city="Oslo"))
    model = small(Say(endless, piece=3), again, "It is foggy.")
    turn = model.ask("Weather in Oslo?")
    assert [result.call.arguments for result in turn.calls] == [{"city": "Oslo"}]
    assert [step.output_tokens is None for step in turn.steps] == [True, False, False]


def test_repetition_that_the_user_typed_is_copied_whole(small):
    expression = "1 + " * 90 + "1"
    model = small(tagged("calculate", expression=expression), "It is 91.")
    assert model.ask(f"What is {expression}?").calls[0].value == 91


@pytest.mark.parametrize(("marks", "ran"), [([1, 1, 1, 1, 1], 0), ([0, 1], 1)])
def test_a_long_list_of_ones_is_not_taken_as_implied(talk, marks, ran):
    def get_grade(marks: list[int]):
        """The grade for some marks."""

    replies = [tagged("get_grade", marks=marks), "I cannot tell.", "I cannot tell."]
    model = talk(*replies, model="smollm2:1.7b", tools=[get_grade], script=NO_TOOLS)
    assert len(model.ask("What is my grade?").calls) == ran
