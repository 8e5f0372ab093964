import shutil
from pathlib import Path

import pytest


def test_a_fact_holds_now_and_later_until_it_is_forgotten(begin, sent, home):
    enter = begin()
    enter("Hello")
    assert "fact" not in sent("system")
    enter("/remember I live in Osaka.", "/remember I live for tea.", "Hello")
    assert "Osaka" in sent("system")
    later = begin()
    assert "1. I live in Osaka." in later("/memory", "Hello") and "Osaka" in sent("system")
    assert "2 facts hold" in later("/forget live")
    later("/forget ＯＳＡＫＡ", "Hello")
    assert "Osaka" not in sent("system") and "tea" in sent("system")
    assert "Osaka" not in (home / "memory.json").read_text()


def test_a_version_1_file(agent, home):
    shutil.copy(Path(__file__).with_name("memory-v1.json"), home / "memory.json")
    agent("memory", "add", "It", "is", "-5", "here.")
    agent("memory", "forget", "1")
    assert agent("memory").stdout == "1. 猫の名前はタマです。\n2. It is -5 here.\n"
    assert agent("memory", "forget", "dog").returncode == 2


@pytest.mark.parametrize(("text", "cause"), [("[", "damaged"), ('{"version": 2}', "newer")])
def test_an_unreadable_file_is_kept(begin, home, text, cause):
    (home / "memory.json").write_text(text)
    said = begin()("/remember Tea.", "Hello")
    assert cause in said and "Fine." in said and "Remembered" not in said
    assert (home / "memory.json").read_text() == text


def test_the_newest_facts_are_kept_and_the_cut_is_told(begin, sent):
    said = begin(num_ctx=4096)(*(f"/remember Fact {n} {'word ' * 60}" for n in range(9)), "Hello")
    assert (
        "only the newest" in said and "Fact 8" in sent("system") and "Fact 0" not in sent("system")
    )


@pytest.mark.parametrize(
    ("typed", "replies", "gone"),
    [
        ("Remember for tomorrow that I like tea", ["Sure. I'll remember that."], "I'll"),
        ("紅茶が好きだと覚えておいて", ["はい。覚えておきます。"], "覚えておきます"),
        ("I like tea", ["I will keep that in mind."], None),
    ],
)
def test_no_promise_to_remember_stands(begin, server, typed, replies, gone):
    server.add(*replies)
    said = begin(no_tools=True)(typed)
    assert "/remember" in said and (gone is None or gone not in said)


def test_other_talk_of_memory_is_left_alone(begin, server):
    server.add("Remember to warm up. I can't remember more.")
    assert "/remember" not in begin(no_tools=True)("How do I remember to stretch?")
