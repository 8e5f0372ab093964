import pytest

from agent_cli.builtin import weather
from agent_cli.core.errors import ToolError

PLACES = [
    ("Austin", "Minnesota", "United States", "US"),
    ("Austin", "Texas", "United States", "US"),
    ("Salem", "Maine", "United States", "US"),
    ("Salem", "Massachusetts", "United States", "US"),
    ("Seoul", "Seoul", "South Korea", "KR"),
    ("London", "England", "United Kingdom", "GB"),
    ("London", "Ontario", "Canada", "CA"),
    ("Perth", "Scotland", "United Kingdom", "GB"),
    ("Perth", "Western Australia", "Australia", "AU"),
    ("Washington", "Washington, D.C.", "United States", "US"),
    ("Montreal", "Québec", "Canada", "CA"),
    ("府中", "東京都", "日本", "JP"),
    ("府中", "広島県", "日本", "JP"),
]


@pytest.fixture(autouse=True)
def service(monkeypatch):
    """As the real one, it gives no code for a state. The temperature tells which place it was."""

    def get_json(_service, _address, query):
        if "latitude" in query:
            return {"current": {"temperature_2m": query["latitude"]}}
        keys = ("name", "admin1", "country", "country_code")
        places = [dict(zip(keys, p, strict=True), latitude=n) for n, p in enumerate(PLACES)]
        return {"results": [place for place in places if place["name"] == query["name"]]}

    monkeypatch.setattr(weather, "get_json", get_json)


@pytest.mark.parametrize(
    ("city", "state"),
    [
        ("Austin, TX", "Texas"),
        ("Austin, tx, U.S.A.", "Texas"),
        ("Salem, MA", "Massachusetts"),
        ("Seoul, Korea", "Seoul"),
        ("London, ON", "Ontario"),
        ("London, CA", "Ontario"),
        ("London, UK", "England"),
        ("Perth, WA", "Western Australia"),
        ("Washington, D.C.", "Washington, D.C."),
        ("Montreal, Quebec", "Québec"),
        ("府中、広島", "広島県"),
    ],
)
def test_a_region_as_people_write_it(city, state):
    assert PLACES[weather.get_weather(city)["temperature"]][1] == state


@pytest.mark.parametrize("city", ["Austin, MI", "Seoul, Kor", "府中、京都"])
def test_a_part_of_a_word_is_no_match(city):
    with pytest.raises(ToolError, match="There is a"):
        weather.get_weather(city)
