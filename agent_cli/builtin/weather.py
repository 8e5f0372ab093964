"""Current weather, from Open-Meteo.com (CC BY 4.0)."""

import os
import re
import unicodedata
from typing import Any, Literal

from agent_cli.builtin.services import get_json
from agent_cli.core.errors import ToolError
from agent_cli.core.toolkit import Traits

_SERVICE = "the weather service"
_GEOCODING = ("AGENT_GEOCODING_URL", "https://geocoding-api.open-meteo.com", "/v1/search")
_FORECAST = ("AGENT_FORECAST_URL", "https://api.open-meteo.com", "/v1/forecast")
_COUNTRY_CODES = {"usa": "us", "uk": "gb", "uae": "ae"}
_WMO_CODES = {
    (0,): ("clear", "快晴"),
    (1,): ("mostly clear", "晴れ"),
    (2,): ("partly cloudy", "晴れ時々曇り"),
    (3,): ("overcast", "曇り"),
    (45, 48): ("fog", "霧"),
    (51, 53, 55): ("drizzle", "霧雨"),
    (56, 57, 66, 67): ("freezing rain", "着氷性の雨"),
    (61,): ("light rain", "小雨"),
    (63,): ("rain", "雨"),
    (65,): ("heavy rain", "大雨"),
    (71, 73, 77): ("snow", "雪"),
    (75,): ("heavy snow", "大雪"),
    (80, 81, 82): ("rain showers", "にわか雨"),
    (85, 86): ("snow showers", "にわか雪"),
    (95,): ("thunderstorm", "雷雨"),
    (96, 99): ("thunderstorm with hail", "ひょうを伴う雷雨"),
}
# People write these codes after a city, and the geocoder does not give them.
_STATE_LISTS = {
    "us": """
        AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado,
        CT Connecticut, DE Delaware, DC District of Columbia|Washington DC, FL Florida,
        GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, IA Iowa, KS Kansas,
        KY Kentucky, LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan,
        MN Minnesota, MS Mississippi, MO Missouri, MT Montana, NE Nebraska, NV Nevada,
        NH New Hampshire, NJ New Jersey, NM New Mexico, NY New York, NC North Carolina,
        ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania, RI Rhode Island,
        SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah, VT Vermont,
        VA Virginia, WA Washington, WV West Virginia, WI Wisconsin, WY Wyoming
    """,
    "ca": """
        AB Alberta, BC British Columbia, MB Manitoba, NB New Brunswick,
        NL Newfoundland and Labrador, NS Nova Scotia, NT Northwest Territories, NU Nunavut,
        ON Ontario, PE Prince Edward Island, QC Quebec, SK Saskatchewan, YT Yukon
    """,
    "au": """
        ACT Australian Capital Territory, NSW New South Wales, NT Northern Territory,
        QLD Queensland, SA South Australia, TAS Tasmania, VIC Victoria, WA Western Australia
    """,
}
_STATES = {
    country: dict(entry.strip().split(" ", 1) for entry in entries.split(","))
    for country, entries in _STATE_LISTS.items()
}
"""By country code, then postal code. A bar parts two names of one state."""


@Traits(concurrent=True, read_only=True, sends_out=True)
def get_weather(city: str, unit: Literal["celsius", "fahrenheit"] = "celsius") -> dict[str, Any]:
    """Get the current weather in a city."""
    city = unicodedata.normalize("NFKC", city).strip()
    japanese = bool(re.search("[ぁ-ヿ一-鿿]", city))
    place = _locate(city, "ja" if japanese else "en")
    query = {
        # The service leaves out a field that is zero.
        "latitude": place.get("latitude", 0),
        "longitude": place.get("longitude", 0),
        "current": "temperature_2m,weather_code",
        "temperature_unit": unit,
        "timezone": "auto",
    }
    current = get_json(_SERVICE, _address(*_FORECAST), query).get("current") or {}
    if current.get("temperature_2m") is None:
        raise ToolError(f"The weather service has no current reading for {city}.")
    conditions = {code: words[japanese] for codes, words in _WMO_CODES.items() for code in codes}
    report = {
        "city": place.get("name"),
        "country": place.get("country"),
        "temperature": current["temperature_2m"],
        "unit": unit,
        "condition": conditions.get(current.get("weather_code", -1)),
        "source": "Open-Meteo.com",
    }
    return {key: value for key, value in report.items() if value is not None}


def _locate(city: str, language: str) -> dict[str, Any]:
    name, *regions = (part.strip() for part in re.split("[,、]", city))
    for spelling in _spellings(name, language):
        query = {"name": spelling, "count": 20, "language": language}
        places: list[dict[str, Any]]
        places = get_json(_SERVICE, _address(*_GEOCODING), query).get("results") or []
        for place in places:
            if all(_lies_in(place, region) for region in regions if region):
                return place
        if places:
            known = dict.fromkeys(p.get("admin1") or p.get("country", "?") for p in places[:5])
            raise ToolError(f'Found no "{city}". There is a {name} in: {", ".join(known)}.')
    raise ToolError(f'Found no city named "{city}".')


def _spellings(name: str, language: str) -> list[str]:
    """A name of two characters must match exactly, and the index may hold 大阪 as 大阪市."""
    if language != "ja":
        return [name]
    bare = re.sub(r"(?<=..)[都府県市]$", "", name)
    return list(dict.fromkeys([name, bare, f"{bare}市", f"{bare}都"]))


def _lies_in(place: dict[str, Any], region: str) -> bool:
    state, country, code = (
        _plain(str(place.get(key, ""))) for key in ("admin1", "country", "country_code")
    )
    wanted = _plain(region)
    if code == _COUNTRY_CODES.get(wanted, wanted):
        return True
    if named := _STATES.get(code, {}).get(wanted.upper()):
        return state in map(_plain, named.split("|"))
    # Japanese has no spaces between words, and its names end in 都, 府 or 県.
    end = r"\b" if wanted.isascii() else ""
    return any(re.search(rf"\b{re.escape(wanted)}{end}", name) for name in (state, country))


def _plain(name: str) -> str:
    """The same for "D.C." and "dc", and for "Québec" and "quebec"."""
    return re.sub("[.,\u0300-\u036f]", "", unicodedata.normalize("NFD", name)).casefold()


def _address(variable: str, default: str, path: str) -> str:
    return (os.environ.get(variable, "").strip() or default).rstrip("/").removesuffix(path) + path
