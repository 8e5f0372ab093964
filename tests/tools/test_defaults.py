"""Which defaults reach the model."""

import json
import os
from dataclasses import dataclass
from enum import Enum
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from agent_cli.tools.schema import flatten
from agent_cli.tools.tool import Tool

PHRASE = "open sesame"


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("CHAT_TOKEN", PHRASE)
    monkeypatch.setenv("TZ_NAME", "Asia/Tokyo")


def shown(function):
    spec = Tool.from_function(function).spec
    return json.dumps([spec.description, spec.parameters])


def test_a_default_from_elsewhere_applies_but_is_not_shown(tmp_path):
    (tmp_path / "pin").write_text("482913")

    def send(
        text: str,
        a: str = os.environ["CHAT_TOKEN"],
        b: str = PHRASE,
        c: int = int((tmp_path / "pin").read_text()),
    ):
        return a, b, c

    assert "sesame" not in shown(send) and "482913" not in shown(send)
    assert Tool.from_function(send).run({"text": "hi"}) == (PHRASE, PHRASE, 482913)


def test_nor_is_it_inside_another_value():
    class Login(BaseModel):
        realm: str = "staff"
        default: str = os.environ["CHAT_TOKEN"]

    @dataclass
    class Client:
        word: str = os.environ["CHAT_TOKEN"]

    def send(
        login: Login,
        client: Client,
        headers: dict[str, str] = {"x": f"Bearer {PHRASE}"},  # noqa: B006
        word: str = Field(PHRASE),
    ): ...

    assert "sesame" not in shown(send) + shown(Client) and "staff" in shown(send)


def test_nor_is_one_that_is_written_like_a_key():
    def send(a: str = "tok-9f8Qx2LmZ7", b: str = "https://me:pw@chat.invalid/"): ...

    assert "default" not in shown(send)


def test_nor_is_it_in_a_function_with_no_source():
    scope = {"os": os}
    exec("def send(a: str = os.environ['CHAT_TOKEN'], unit: str = 'celsius'): ...", scope)
    assert "sesame" not in shown(scope["send"]) and "celsius" in shown(scope["send"])


class Speed(Enum):
    SLOW = "slow"
    FAST = "fast"


def test_defaults_that_are_written_out_stay():
    def plan(
        unit: str = "celsius",
        minutes: int = 10,
        yen: int = -50_000,
        zone: str = "Asia/Tokyo",
        start: str = "2026-04-01T09:00",
        city: str = Field("東京"),
        speed: Speed = Speed.FAST,
        *,
        kind: Literal["a", "b"] = "b",
    ): ...

    properties = Tool.from_function(plan).spec.parameters["properties"].values()
    expected = ["celsius", 10, -50_000, "Asia/Tokyo", "2026-04-01T09:00", "東京", "fast", "b"]
    assert [each["default"] for each in properties] == expected


def test_references_that_multiply_are_refused():
    levels = {
        str(level): {
            "properties": {name: {"$ref": f"#/$defs/{level + 1}"} for name in "abcdefghij"}
        }
        for level in range(5)
    }
    with pytest.raises(ValueError, match="parts"):
        flatten({"$defs": levels, "$ref": "#/$defs/0"})
