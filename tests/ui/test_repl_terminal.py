"""The chat in a pseudo-terminal, against a scripted server."""

import re
import threading
from contextlib import ExitStack

import pytest

from tests.scripted import MODEL, Fail, Raw, Say, ScriptedServer, call
from tests.terminal import Terminal

TOOLS = """
import pathlib, time

def nap() -> str:
    "Sleep for long."
    pathlib.Path("napping").touch()
    time.sleep(60)

def pay(amount: int) -> str:
    "Pay an amount."
    return f"paid {amount}"
"""
MANIFEST = '[tools]\nnap = "mine:nap"\npay = { callable = "mine:pay", approval = "ask" }\n'


@pytest.fixture
def server():
    with ScriptedServer(responder="Fine.", models=(MODEL, "other:1b")) as scripted:
        yield scripted


@pytest.fixture
def start(server, tmp_path):
    (tmp_path / "mine.py").write_text(TOOLS)
    (tmp_path / "mine.toml").write_text(MANIFEST)
    flags = ["--host", server.url, "-m", MODEL, "--tools", "mine.toml", "--calling", "native"]
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(
            Terminal(*flags, *args, cwd=tmp_path, **options)
        )


def questions(server):
    return [each["content"] for each in server.chats[-1]["messages"] if each["role"] == "user"]


def test_ways_to_write_a_message(start, server, tmp_path):
    editor = tmp_path / "editor"
    editor.write_text('#!/bin/sh\necho " and edited" >> "$1"\n')
    editor.chmod(0o755)
    terminal = start(env={"VISUAL": str(editor)})
    terminal.type("typed early\r")
    terminal.wait("step 1")
    terminal.enter("\x1b[200~pasted\r\n/exit\r\n\tlines\x1b[201~")
    terminal.enter("one\x1b\rtwo")
    terminal.enter("/etc/hosts is what?")
    terminal.type("draft\x18\x05")
    terminal.wait(lambda: len(server.chats) == 5)
    assert questions(server) == [
        "typed early",
        "pasted\n/exit\n\tlines",
        "one\ntwo",
        "/etc/hosts is what?",
        "draft and edited",
    ]


def test_japanese_edits_by_character_and_is_recalled_in_the_next_chat(start, server, home):
    terminal = start(columns=40)
    terminal.wait_for_prompt()
    terminal.type("東京の天気わ\x7fは\x1b[D\x1b[D\x1b[D今日の")
    terminal.wait(">>> 東京の今日の天気は")
    terminal.wait(lambda: terminal.screen.cursor.x == len(">>> ") + 2 * len("東京の今日の"))
    terminal.type("\r")
    terminal.wait("step 1")
    assert "/resume" in terminal.enter("／ｈｅｌｐ")
    terminal.type("\x04")
    assert terminal.exit_code() == 0
    assert (home / "history").stat().st_mode & 0o777 == 0o600

    terminal = start("-c")
    terminal.wait_for_prompt()
    terminal.type("\x12今日")
    terminal.wait(lambda: terminal.text.count("東京の今日の天気は") == 2)
    terminal.type("\r\r")
    terminal.wait("step 1")
    assert questions(server) == ["東京の今日の天気は"] * 2


def test_tab_completes(start, tmp_path):
    (tmp_path / "my notes.txt").write_text("text")
    terminal = start("--session", "holiday")
    terminal.enter("Hi")
    for typed, whole in [
        ("/comp", "/compact"),
        ("/model o", "/model other:1b"),
        ("/tools off p", "/tools off pay"),
        ("/resume h", "/resume holiday"),
        ("/docs rem", "/docs remove"),
        ("/docs add my", "/docs add my\\ notes.txt"),
        ("see @my", "see @my\\ notes.txt"),
    ]:
        terminal.type(f"\x15{typed}\t")
        terminal.wait(f">>> {whole}")


def test_a_tall_answer_resized_midway_repeats_and_loses_nothing(start, server):
    words = [f"w{number:03}" for number in range(400)]
    server.add(Say(" ".join(words), piece=10, gap=0.004))
    terminal = start(rows=10)
    terminal.wait_for_prompt()
    terminal.type("Go\r")
    terminal.wait("w100")
    # The emulator crops old rows where most terminals would reflow them, so it stays wide.
    terminal.child.setwinsize(10, 40)
    terminal.wait("step 1")
    assert re.findall(r"w\d*", terminal.text.partition("Go\n")[2].partition("step")[0]) == words
    assert len(next(row for row in terminal.text.splitlines() if "w390" in row)) < 40


def test_ctrl_c_and_a_server_error_keep_the_chat(start, server, tmp_path):
    never = threading.Event()
    terminal = start()
    terminal.enter("Remember 7")
    phases = [
        ("loading", Say("Late.", wait=never), "working out what to do"),
        ("streaming", Say("Half an **answer", end="stall"), "Half an answer"),
        ("running", call("nap"), (tmp_path / "napping").exists),
    ]
    for number, (question, reply, sign) in enumerate(phases, 1):
        server.add(reply)
        terminal.type(f"{question}\r")
        terminal.wait(sign)
        terminal.type("\x03")
        terminal.wait(lambda stops=number: terminal.text.count("Interrupted.") == stops)
        terminal.wait_for_prompt()
    never.set()
    assert terminal.text.count("[Tool Result] interrupted") == 1
    terminal.type("draft\x03")
    terminal.wait("Ctrl-D or /exit")
    server.add(Fail(400, "bad [/oops]"))
    assert "bad [/oops]" in terminal.enter("failing")
    assert "Fine." in terminal.enter("/retry")
    assert questions(server) == ["Remember 7", "loading", "streaming", "running", "failing"]
    roles = [message["role"] for message in server.chats[-1]["messages"]]
    assert roles[-3:] == ["assistant", "tool", "user"]
    terminal.type("/exit\r")
    assert terminal.exit_code() == 0


def test_keys_typed_during_a_turn_wait_for_the_prompt_and_approve_nothing(start, server):
    go = threading.Event()
    server.add(Say("One.", wait=go))
    terminal = start()
    terminal.wait_for_prompt()
    terminal.type("first\r")
    terminal.wait("working out what to do")
    terminal.type("second\r")
    go.set()
    terminal.wait("Fine.")
    assert terminal.text.count("second") == 1

    server.add(call("pay", amount=5))
    terminal.wait_for_prompt()
    terminal.type("Pay 5\ry\r")
    terminal.wait("[e]dit:")
    terminal.type("r too dear\r")
    terminal.wait("[Tool Result] refused")
    terminal.wait(lambda: len(server.chats) >= 4)
    assert "too dear" in server.chats[3]["messages"][-1]["content"]


def test_the_model_is_warmed_whenever_its_prompt_changes(start, server):
    def bodies():
        return [seen.body for seen in server.requests if seen.path == "/api/chat"]

    terminal = start()
    terminal.wait(f"{MODEL} · warm")
    for command, sign in [
        ("/system Be brief.", lambda body: "Be brief." in body["messages"][0]["content"]),
        ("/tools off nap", lambda body: len(body["tools"]) == 1),
        ("/model other:1b", lambda body: body["model"] == "other:1b"),
    ]:
        terminal.enter(command)
        terminal.wait(lambda sign=sign: any(map(sign, bodies())))
    assert server.chats == []
    terminal.enter("Hi")
    terminal.wait("other:1b · warm · context ")


def test_ctrl_c_while_a_cold_model_loads_keeps_the_chat(start, server):
    loaded = threading.Event()
    server.routes["/api/chat"] = lambda _: loaded.wait(60) and Raw("", 503)
    terminal = start("--verbose", columns=40)
    terminal.wait(f"{MODEL} · loading")
    terminal.type("Early\r")
    terminal.wait("loading the model…")
    terminal.type("\x03")
    terminal.wait("Interrupted.")
    server.routes.clear()
    terminal.wait_for_prompt()
    terminal.type("draft")
    terminal.wait(">>> draft")
    loaded.set()
    terminal.wait(lambda: "\n< 503" in terminal.text.rpartition(">>> draft")[0])
    terminal.type("\r")
    terminal.wait("step 1")
    assert questions(server) == ["Early", "draft"]


@pytest.mark.parametrize(
    ("env", "banned"), [({"TERM": "dumb"}, rb"\x1b"), ({"NO_COLOR": "1"}, rb"\[[\d;]*[349]\d[;m]")]
)
def test_plain_terminals(env, banned, start, server, home):
    server.add(call("pay", amount=5), "Paid `5`.")
    terminal = start("--allow", "pay", "--no-save", env=env, columns=40)
    shown = terminal.enter("Pay 5")
    assert all(part in shown for part in ("[Tool Call]", "paid 5", "Paid `5`."))
    assert "TERM" in env or "tools.\n/help lists" in terminal.text, "wrapped between words"
    assert not re.search(banned, terminal.raw)
    terminal.type("\x04")
    assert (terminal.exit_code(), list(home.iterdir())) == (0, [])
