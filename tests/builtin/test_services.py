import json
import sys
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from agent_cli.builtin.search import web_search
from agent_cli.builtin.weather import get_weather
from agent_cli.core.errors import ToolError
from tests.tools.support import Site

PLACES = {
    ("大阪市", "ja"): [{"name": "大阪市", "latitude": 34, "longitude": 135}],
    ("Paris", "en"): [
        {"name": "Paris", "country": "France", "latitude": 48},
        {"name": "Paris", "country": "United States", "admin1": "Texas", "latitude": 33},
    ],
}


def replying(answer):
    return lambda path: (
        200,
        {},
        json.dumps(answer(dict(parse_qsl(urlsplit(path).query)))).encode(),
    )


@replying
def geocoding(query):
    places = PLACES.get((query["name"], query["language"]))
    return {"results": places} if places else {}


@replying
def forecast(query):
    degrees = int(query["latitude"]) + 100 * (query["temperature_unit"] == "fahrenheit")
    return {"current": {"temperature_2m": degrees, "weather_code": 63}}


@pytest.fixture
def meteo(monkeypatch):
    with Site({"/v1/search": geocoding, "/v1/forecast": forecast}) as site:
        monkeypatch.setenv("AGENT_GEOCODING_URL", site.url)
        monkeypatch.setenv("AGENT_FORECAST_URL", f"{site.url}/v1/forecast")
        yield site


def test_weather(meteo):
    assert get_weather("大阪") == {
        "city": "大阪市",
        "temperature": 34,
        "unit": "celsius",
        "condition": "雨",
        "source": "Open-Meteo.com",
    }
    assert get_weather("Paris")["country"] == "France"
    assert get_weather("Paris, texas", "fahrenheit")["temperature"] == 133


@pytest.mark.parametrize(
    ("city", "reply", "message"),
    [
        ("Nowhere", forecast, "Found no city"),
        ("Paris, Peru", forecast, "in: France, Texas"),
        ("Paris", (200, {}, b"{}"), "no current reading"),
        ("Paris", (200, {}, b"<html>"), "expected JSON"),
        ("Paris", (429, {}, b""), "HTTP 429"),
    ],
)
def test_no_value_is_invented(meteo, city, reply, message):
    meteo.pages["/v1/forecast"] = reply
    with pytest.raises(ToolError, match=message):
        get_weather(city)


def test_offline(monkeypatch, closed_host):
    monkeypatch.setenv("AGENT_GEOCODING_URL", f"http://{closed_host}")
    with pytest.raises(ToolError, match="Cannot reach the weather service"):
        get_weather("Paris")


def test_searxng():
    page = replying(lambda query: {"results": [{"title": query["q"], "url": "u"}] * 9})
    with Site({"/search": page}) as site:
        assert (
            web_search("天気 & x", site.url, 2)
            == [{"title": "天気 & x", "url": "u", "text": ""}] * 2
        )


def test_the_search_library_is_optional(monkeypatch):
    monkeypatch.setitem(sys.modules, "ddgs", None)
    with pytest.raises(ToolError, match="`search` extra"):
        web_search("x")
    client = SimpleNamespace(text=lambda query, max_results: [{"href": "u", "body": query}])
    monkeypatch.setitem(sys.modules, "ddgs", SimpleNamespace(DDGS=lambda: client))
    assert web_search("x") == [{"title": "", "url": "u", "text": "x"}]
