import json

import pytest

from agent_cli.core.folder import Folder
from agent_cli.core.messages import Message, Source, ToolCall, ToolResult
from agent_cli.personal.undo import Journal
from agent_cli.sessions.recorder import Recorder
from agent_cli.ui.repl.typed_history import TypedHistory
from tests.scripted import ScriptedServer

CALL = ToolCall("get_weather", {"city": "東京"})
CHATS = {
    "trip": [
        Message("user", "東京の天気は？"),
        Message("assistant", tool_calls=(CALL,)),
        Message.from_result(ToolResult(CALL, "ok", "晴れ")),
        Message("assistant", "It is Sunny.\x1b[2J", sources=(Source("天気.pdf", 2),)),
    ],
    "sums": [Message("user", "100% of 7?"), Message("assistant", "7")],
}


@pytest.fixture(autouse=True)
def saved(home):
    for name, messages in CHATS.items():
        recorder = Recorder.open(name=name, latest=False, save=True, warn=pytest.fail)
        recorder.update(model="small")
        for message in messages:
            recorder.add(message)
        recorder.close()


def names(done):
    return [line.split()[0] for line in done.stdout.splitlines()[1:]]


def test_list_and_search(agent):
    assert names(agent("sessions")) == ["sums", "trip"]
    assert names(agent("sessions", "search", "ｓｕｎｎｙ")) == ["trip"]
    found = json.loads(agent("sessions", "search", "%", "--json").stdout)
    assert [(each["name"], each["title"], each["turns"]) for each in found] == [
        ("sums", "100% of 7?", 1)
    ]


def test_show(agent):
    assert agent("sessions", "show", "trip").stdout.strip().splitlines() == [
        ">>> 東京の天気は？",
        '[Tool Call] get_weather(city="東京")',
        "[Tool Result] 晴れ",
        "It is Sunny.",
        "Source: 天気.pdf, page 2",
    ]


def test_export_never_replaces_a_file(agent, tmp_path):
    markdown = agent("sessions", "export", "trip").stdout
    assert "## User\n\n東京の天気は？" in markdown
    assert markdown.endswith("It is Sunny.\n\nSource: 天気.pdf, page 2\n")
    agent("sessions", "export", "trip", "-o", "t.JSON")
    again = agent("sessions", "export", "sums", "-o", "t.JSON")
    assert (again.returncode, "already exists" in again.stderr) == (2, True)
    document = json.loads((tmp_path / "t.JSON").read_text())
    assert document["version"] == 1
    assert document["messages"][1]["tool_calls"][0]["arguments"] == {"city": "東京"}


def test_delete_is_all_or_nothing(agent):
    assert agent("sessions", "delete", "trip", "typo").returncode == 2
    assert agent("sessions", "delete", "--all", input="y\n").returncode == 2
    assert agent("sessions", "delete", "sums").returncode == 0
    assert names(agent("sessions")) == ["trip"]


def test_a_damaged_store_is_named(agent, home):
    (home / "sessions.db").write_text("not a database " * 50)
    done = agent("sessions")
    assert (done.returncode, "sessions.db is damaged" in done.stderr) == (1, True)


def on_disk(home):
    return b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file()).decode(
        errors="ignore"
    )


OLD_HISTORY = "\n# 2026-01-01 10:00:00\n+東京の天気は？\n\n# 2026-01-01 10:01:00\n+100% of 7?\n"


def test_deleting_a_chat_removes_its_words(agent, home):
    (home / "history").write_text(OLD_HISTORY)
    agent("sessions", "delete", "trip")
    assert "東京" not in on_disk(home) and "Sunny" not in on_disk(home)
    assert "100% of 7?" in (home / "history").read_text()


def test_a_draft_goes_with_the_chat_that_it_was_typed_in(agent, home):
    TypedHistory(save=True, chat=lambda: "Trip").store_string("never sent\n+ at all")
    TypedHistory(save=True, chat=lambda: "sums").store_string("a\n+ b")
    agent("sessions", "delete", "trip")
    assert "never sent" not in on_disk(home)
    assert list(TypedHistory(save=True).load_history_strings()) == ["a\n+ b"]


@pytest.mark.parametrize("has_store", [True, False])
def test_deleting_all_removes_all_that_was_typed(agent, home, has_store):
    (home / "history").write_text(f"{OLD_HISTORY}\n# 2026-01-01 10:02:00\n+/system Be rude\n")
    if not has_store:
        (home / "sessions.db").unlink()
    assert agent("sessions", "delete", "--all", "--yes").returncode == 0
    assert not any(words in on_disk(home) for words in ("東京", "100%", "rude"))


@pytest.mark.parametrize(("which", "left"), [(["TRIP"], 1), (["--all", "--yes"], 0)])
def test_the_copies_for_undo_go_with_their_chat(agent, home, tmp_path, which, left):
    for name in CHATS:
        Journal.of(name, 1).note(Folder(tmp_path), tmp_path / "a.txt", b"old", b"new")
    agent("sessions", "delete", *which)
    assert len(list((home / "undo").iterdir())) == left


def test_a_warning_of_ask_is_shown_again(agent):
    with ScriptedServer("", "Fine.") as server:
        agent("ask", "--host", server.url, "--calling", "native", "--quiet", "Hi")
    assert agent("sessions", "show").stdout.splitlines()[-2:] == [
        "Fine.",
        "Warning: The model's reply was empty. Asking again.",
    ]
