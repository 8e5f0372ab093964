"""The default tools are offered to a small model only for a message that is about them."""

import pytest

from agent_cli.builtin.calculator import calculate
from agent_cli.builtin.reading import read_file
from tests.scripted import call
from tests.talk import get_order_status


@pytest.fixture
def chat(talk):
    def start(topic, *replies, size="350M", tools=(calculate, read_file)):
        waiting = list(replies)

        def respond(body):
            return topic if body.get("logprobs") else waiting.pop(0)

        return talk(tools=tools, script={"responder": respond, "size": size})

    return start


def offered(model, index=-1):
    return [tool["function"]["name"] for tool in model.server.chats[index].get("tools") or ()]


def test_a_rewrite_is_answered_with_no_tool_in_sight(chat):
    model = chat("writing", "Please pay.")
    assert model.ask("make this polite: pay").answer == model.shown == "Please pay."
    assert (len(model.server.chats), offered(model)) == (2, [])
    assert model.sent()[-1] == "make this polite: pay"


def test_a_sum_is_offered_the_calculator_alone(chat):
    model = chat("math", call("calculate", expression="17*23"), "It is 391.")
    assert model.ask("17 times 23").answer == "It is 391."
    assert offered(model, 1) == ["calculate"]


def test_a_file_that_is_there_can_be_read_whatever_the_topic(chat, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.md").write_text("Buy oats.")
    model = chat("writing", call("read_file", path="notes.md"), "It says to buy oats.")
    model.ask("summarise notes.md")
    assert model.ran == [("read_file", {"path": "notes.md"})]


def test_the_question_follows_the_earlier_turns_so_that_they_stay_cached(chat):
    model = chat("knowledge", "Lima.", "Quito.")
    model.ask("capital of peru")
    model.ask("and of ecuador")
    assert model.sent(-2)[:3] == model.sent()[:3]


def test_a_larger_model_is_asked_first_only_after_a_needless_call(chat):
    model = chat("writing", call("calculate", expression="sea"), "Waves.", "Rain.", size="4B")
    assert model.ask("a haiku on the sea").answer == "Waves."
    assert offered(model, 0) and not model.ran
    model.ask("and one on rain")
    assert not any(body.get("tools") for body in model.server.chats[1:])


def test_a_larger_model_that_behaves_pays_for_no_question(chat):
    model = chat("writing", "Waves.", size="4B")
    model.ask("a haiku on the sea")
    assert len(model.server.chats) == 1


def test_beside_own_tools_a_needless_default_one_is_dropped_and_the_others_stay(chat):
    replies = [call("calculate", expression="2+2"), "Waves."]
    model = chat("writing", *replies, tools=(calculate, get_order_status))
    assert model.ask("a haiku on the sea").answer == "Waves."
    assert offered(model, 0) == ["calculate", "get_order_status"]
    assert not model.ran


@pytest.mark.parametrize(
    ("message", "tools"), [("１２×５６は？", ["calculate"]), ("on 3/4 or 2026-03-04", [])]
)
def test_a_written_sum_is_offered_the_calculator_whatever_the_topic(chat, message, tools):
    model = chat("knowledge", *["Hm."] * 4)
    model.ask(message)
    assert offered(model, 1) == tools
