"""Finding the right tools among very many."""

import pytest

from agent_cli.tools.tool import Tool
from tests.scripted import call

WRONG_PICK = {"name": "archive_1"}


def filler(topic: str):
    """Look something up in one of the archives. It gives the newest entry on the topic."""


@pytest.fixture
def long_menu():
    def get_forecast(city: str):
        """Rain and sun."""
        return "rain"

    fillers = (Tool.from_function(filler, name=f"archive_{n}") for n in range(120))
    return [*fillers, Tool.from_function(get_forecast, read_only=True)]


@pytest.mark.parametrize(
    ("size", "choices"), [("3B", [WRONG_PICK, '"greet"']), ("32B", [{"tools": []}])]
)
def test_a_greeting_gets_an_answer_among_120_tools(small, long_menu, size, choices):
    model = small(*choices, "Morning!", tools=long_menu, size=size)
    assert model.ask("Good morning").answer == "Morning!"
    assert len(model.server.chats[-1]["tools"]) <= 12


@pytest.mark.parametrize(
    ("size", "choices"),
    [
        ("3B", [{"name": "get_forecast"}, '"umbrella"']),
        ("3B", [WRONG_PICK, '"check_for_rain"']),
        ("32B", [{"tools": ["archive_1", "get_forecast"]}]),
    ],
)
def test_a_tool_that_shares_no_word_with_the_question_is_found(small, long_menu, size, choices):
    replies = [*choices, call("get_forecast", city="Oslo"), "Yes: rain."]
    model = small(*replies, tools=long_menu, size=size)
    assert model.ask("Do I need an umbrella? Oslo.").answer == "Yes: rain."
    offered = model.server.chats[len(choices)]["tools"]
    assert "get_forecast" in [tool["function"]["name"] for tool in offered]


def test_the_offer_stays_as_it_was_for_the_prompt_cache(small, long_menu):
    first = [WRONG_PICK, '"rain"', call("get_forecast", city="Oslo"), "Yes: rain."]
    model = small(*first, WRONG_PICK, '"greet"', "Welcome.", tools=long_menu)
    model.ask("Do I need an umbrella? Oslo.")
    model.ask("Thanks!")
    assert model.server.chats[-1]["tools"] == model.server.chats[2]["tools"]
