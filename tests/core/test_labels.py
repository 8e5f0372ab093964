import ast
import io
import re
import string
import sys
from functools import cache
from pathlib import Path
from typing import get_args

import pytest

import agent_cli
from agent_cli.core import label_texts
from agent_cli.core.label_texts import ENGLISH_AND_JAPANESE
from agent_cli.core.labels import REPORTED, label, relabel
from agent_cli.core.messages import Outcome
from agent_cli.core.turns import Load, Status
from agent_cli.ui.repl.commands import COMMANDS, KEYS


class Screen(io.TextIOWrapper):
    def __init__(self, encoding="utf-8"):
        super().__init__(io.BytesIO(), encoding)

    def isatty(self):
        return True


@pytest.fixture
def at_a_terminal(monkeypatch):
    def sit_down(**variables):
        for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
            monkeypatch.setenv(name, variables.get(name, ""))
        monkeypatch.setattr(sys, "stdout", Screen())
        monkeypatch.setattr(sys, "stderr", Screen())

    return sit_down


def fields(template):
    return {name for _, name, _, _ in string.Formatter().parse(template) if name}


@cache
def nodes():
    files = set(Path(agent_cli.__file__).parent.rglob("*.py")) - {Path(label_texts.__file__)}
    return [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]


def test_every_key_has_both_languages_with_the_same_fields():
    for key, (english, japanese) in ENGLISH_AND_JAPANESE.items():
        assert english and japanese and english != japanese, key
        assert fields(english) - {"s"} == fields(japanese), key
        assert re.findall("`.*?`", english) == re.findall("`.*?`", japanese), key


def test_every_use_names_a_key_and_gives_its_fields():
    calls = [n for n in nodes() if isinstance(n, ast.Call) and getattr(n.func, "id", "") == "label"]
    assert len(calls) > 100
    for call in calls:
        first = call.args[0]
        for key in [first.body, first.orelse] if isinstance(first, ast.IfExp) else [first]:
            if isinstance(key, ast.Constant):
                wanted = fields(ENGLISH_AND_JAPANESE[key.value][0]) - {"s"}
                assert wanted == {keyword.arg for keyword in call.keywords}, key.value


def test_keys_that_are_computed_are_there_too():
    keys = {*get_args(Load), *get_args(Outcome), *KEYS, *(f"/{each.name}" for each in COMMANDS)}
    keys |= {f"ended {status}" for status in get_args(Status)}
    assert keys - ENGLISH_AND_JAPANESE.keys() == {"ok"}


def test_a_sentence_that_is_reworded_does_not_lose_its_translation():
    texts = (node.value for node in nodes() if isinstance(node, ast.Constant))
    source = "\n".join(text for text in texts if isinstance(text, str))
    for key, (english, _) in ENGLISH_AND_JAPANESE.items():
        if key.startswith(REPORTED):
            longest = max(re.split(r"\{\w+\}", english), key=len)
            assert longest.removesuffix(".").removesuffix("turn") in source, key


@pytest.mark.parametrize(
    ("variables", "word"),
    [
        ({}, "yes"),
        ({"LANG": "ja_JP.UTF-8"}, "はい"),
        ({"LANG": "Japanese_Japan.932"}, "はい"),
        ({"LANG": "jam_JM"}, "yes"),
        ({"LANG": "ja_JP.UTF-8", "LC_MESSAGES": "en_US"}, "yes"),
        ({"LC_ALL": "ja_JP", "LC_MESSAGES": "en_US"}, "はい"),
        ({"LANG": "en_US", "LANGUAGE": "fr:ja:en"}, "はい"),
        ({"LANG": "ja_JP", "LANGUAGE": "en_GB:ja"}, "yes"),
        ({"LC_ALL": "C", "LANGUAGE": "ja"}, "yes"),
    ],
)
def test_the_locale_chooses_the_language(at_a_terminal, variables, word):
    at_a_terminal(**variables)
    assert label("yes") == word


@pytest.mark.parametrize(
    ("name", "stream"),
    [("stdout", io.StringIO()), ("stderr", io.StringIO()), ("stderr", Screen("latin-1"))],
)
def test_a_pipe_or_a_screen_with_no_kanji_gets_english(at_a_terminal, monkeypatch, name, stream):
    at_a_terminal(LANG="ja_JP.UTF-8")
    monkeypatch.setattr(sys, name, stream)
    assert (label("yes"), relabel("Stopped it.")) == ("yes", "Stopped it.")


def test_english_has_plurals():
    assert [label("n tools", n=n) for n in (0, 1, 1000)] == ["0 tools", "1 tool", "1,000 tools"]


def test_known_sentences_are_translated_and_others_left(at_a_terminal):
    at_a_terminal(LANG="ja_JP.UTF-8")
    assert relabel("Odd {0}. No result or message holds 2.5, {x}. Check before use.") == (
        "Odd {0}. 2.5, {x} は、ツールの結果にもメッセージにもない数値です。使う前にご確認ください。"
    )
