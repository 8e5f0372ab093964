"""Slash commands, run in this process against a scripted server."""

import json
from pathlib import Path

import pyperclip
import pytest

from agent_cli.ui.repl.commands import COMMANDS, parse
from tests.chatting import chat_opener
from tests.scripted import MODEL, Fail, Say, ScriptedServer, call


@pytest.fixture
def server():
    with ScriptedServer(responder="Fine.", models=(MODEL, "other:1b")) as scripted:
        yield scripted


@pytest.fixture
def begin(server, tmp_path, monkeypatch, capsys):
    """Opens a chat, and returns a function from typed lines to what they print."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AGENT_MODEL", MODEL)
    write_tool("stamped")
    Path("mine.toml").write_text('[tools]\nstamp = "stamping.py:stamp"\n')

    with chat_opener(server, capsys) as open_one:
        yield open_one


def write_tool(result):
    Path("stamping.py").write_text(f'def stamp() -> str:\n    "Stamp it."\n    return {result!r}\n')


def sent(server, role="user"):
    return [each["content"] for each in server.chats[-1]["messages"] if each["role"] == role]


def offered(server):
    return [tool["function"]["name"] for tool in server.chats[-1].get("tools", [])]


def test_help_and_the_manual_list_every_command(begin):
    manual = (Path(__file__).parents[2] / "docs" / "chat.md").read_text(encoding="utf-8")
    listed = begin()("/help")
    for command in COMMANDS:
        assert f"\n/{command.name} " in listed
        assert f"| `/{command.name}" in manual


@pytest.mark.parametrize("argument", ["", "[/x] \x1b[2J ~nobody/\0 =", "="])
def test_every_command_answers_odd_input_and_sends_nothing(argument, begin, server):
    enter = begin()
    for command in COMMANDS[:-1]:
        printed = enter(f"/{command.name} {argument}")
        assert printed.strip(), command.name
        assert "\x1b" not in printed
    assert server.chats == []


def test_a_slip_gets_a_suggestion_and_a_path_is_a_message(begin, server):
    enter = begin()
    assert "Did you mean /model?" in enter("/modle x")
    assert "Did you mean other:1b?" in enter("/model othr:1b")
    paths = ["/etc/hosts?", "/tmp is full", "/notes.txt", "/tmpを見て", "// comment"]
    enter(*paths)
    assert (sent(server), server.chats[-1]["model"]) == (paths, MODEL)


def test_settings_reach_the_request(begin, server):
    enter = begin(seed=3)
    enter("/SET Temperature=０.５", "/set seed default", "/think off", "/system Be Brief.", "Hi")
    assert "Error" in enter("/set temperature hot")
    body = json.loads(enter("/raw"))
    assert body == server.chats[-1]
    assert (body["options"], body["think"]) == ({"temperature": 0.5}, False)
    assert "Be Brief." in body["messages"][0]["content"]


def test_tools_switch_and_reload(begin, server):
    enter = begin(tools=Path("mine.toml"))
    enter("/tools on calculate typo", "Hi")
    assert offered(server) == ["stamp"]
    write_tool("stamped anew " * 300)
    server.add(call("stamp"))
    assert "more characters" in enter("/tools on calculate", "/tools reload", "Stamp")
    assert offered(server) == ["stamp", "calculate"]
    assert enter("Thanks", "/last").count("stamped anew") == 300
    Path("stamping.py").write_text("def (")
    assert "Error" in enter("/tools reload", "/tools off calculate", "Hi")
    assert offered(server) == ["stamp"]


def test_undo_and_retry_speak_of_effects_only(begin, server):
    enter = begin(tools=Path("mine.toml"), with_tools=["calculate"])
    server.add(call("calculate", expression="2+3"), "5", call("stamp"), "Done.", call("stamp"))
    assert "already run" not in enter("Add 2+3", "/undo")
    assert "stamp has already run" in enter("Stamp", "/retry")
    assert "stamp has already run" in enter("Keep", "/undo", "/undo")
    enter("Only this")
    begin(resume=True)("Next")
    assert sent(server) == ["Only this", "Next"]


def test_retry_after_a_server_error_runs_no_tool_again(begin, server):
    server.add(call("stamp"), Fail(400))
    enter = begin(tools=Path("mine.toml"))
    enter("Stamp")
    assert "Fine." in enter("/retry")
    assert sent(server, "tool") == ["stamped"]


def test_resume_restores_model_tools_and_history(begin, server):
    first = begin(session="old", tools=Path("mine.toml"))
    first("/model other:1b", "Remember 7", "/tools on calculate", "/clear", "Forgotten?")
    assert sent(server) == ["Forgotten?"]
    enter = begin()
    assert "old" in enter("/sessions remember")
    enter("/resume OLD", "Which?")
    assert (sent(server), offered(server)) == (["Remember 7", "Which?"], ["stamp", "calculate"])
    assert server.chats[-1]["model"] == "other:1b"
    begin(model=MODEL, no_tools=True)("/resume old", "Flags?")
    assert (server.chats[-1]["model"], offered(server)) == (MODEL, [])


def test_a_bare_exit_leaves_and_a_sentence_that_starts_with_it_does_not():
    assert {parse(line)[0].name for line in ("exit", " Quit ", "ｅｘｉｔ")} == {"exit"}
    assert parse("exit code 3 means what?") is None


def test_why_shows_repairs_and_rejections_after_a_resume(begin, server):
    server.add(call("calculate", formula="1", more=2), call("Calculate", expression="2+3"), "5")
    enter = begin()
    enter("Add 2+3")
    shown = enter("/why")
    again = begin(resume=True)("/why")
    assert shown == again
    assert all(part in again for part in ("step 3", "not run: ", "repaired: ", "result: 5"))
    enter = begin(resume=True)
    assert "calculate(" not in enter("Hi", "/why")
    assert again in enter("/undo", "/why")


def test_a_resumed_chat_shows_its_warnings_and_actions_again(begin, server):
    server.add(call("stamp"), call("stamp"))
    server.responder = "It cost $1,234.50."
    flags = {"tools": Path("mine.toml"), "allow_all": True, "calling": "auto", "max_steps": 1}
    live = begin(session="old", **flags)("Stamp it")
    lines = [
        "Warning: Stopped after round 1 of calls, with more asked for.",
        "Warning: No result or message holds 1,234.50. Check before use.",
        "Carried out: stamp()",
    ]
    again = begin()("/resume old", "/export old.md")
    for shown in (live, again, Path("old.md").read_text()):
        assert [line for line in shown.splitlines() if line in lines] == lines


def test_a_resumed_chat_shows_the_error_that_ended_it(begin, server):
    server.add(call("stamp"), Fail(400, "no such thing"))
    begin(session="old", tools=Path("mine.toml"), allow_all=True)("Stamp it")
    *_, action, error, _resumed = begin()("/resume old").splitlines()
    assert action == "Carried out: stamp()"
    assert error.startswith("Error: ") and "no such thing" in error


def test_why_explains_a_turn_that_failed(begin, server):
    server.add(Fail(400, "no such thing"))
    enter = begin()
    enter("Hi")
    assert "no such thing" in enter("/why")


@pytest.mark.parametrize("typed", ["my files", "add my files/", 'ADD "my files"', "my\\ files"])
def test_docs_are_added_listed_and_removed(typed, begin):
    Path("my files").mkdir()
    enter = begin()
    assert "no folder or file typo" in enter("/docs add typo")
    assert "already in use" in enter(f"/docs {typed}", "/docs ./my files")
    assert enter("/docs").count("my files") == 1
    assert "no files" in enter("/docs remove my files", "/docs")


def test_a_summary_survives_a_resume_until_its_turns_are_undone(begin, server):
    server.add("Noted.", "The number is seven.")
    begin(session="long")("Remember 7", "/compact", "Next")
    live = server.chats[-1]["messages"]
    assert "The number is seven." in json.dumps(live)
    begin(resume=True)("/retry")
    assert server.chats[-1]["messages"] == live
    enter = begin()
    enter("/resume long", "/retry")
    assert server.chats[-1]["messages"] == live
    enter("/undo", "/retry")
    begin(resume=True)("More")
    assert sent(server) == ["Remember 7", "More"]


def test_a_resumed_chat_keeps_its_docs(begin, home, tmp_path, monkeypatch):
    for name in ("usual", "shop", "other"):
        Path(name).mkdir()
    (home / "config.toml").write_text(f"docs = [{json.dumps(str(tmp_path / 'usual'))}]")

    def listed(printed):
        return [Path(line).name for line in printed.splitlines() if line.startswith(str(tmp_path))]

    begin(session="two")("Hi", "/docs shop")
    begin(session="none")("Hi", "/docs clear")
    monkeypatch.chdir("other")
    assert listed(begin(session="two")("/docs")) == ["usual", "shop"]
    assert listed(begin(session="none")("/docs")) == []
    assert listed(begin(session="none")("/resume two", "/docs")) == ["usual", "shop"]
    assert listed(begin(session="two", docs=["."])("/docs")) == ["other"]


@pytest.mark.parametrize("loss", ["revoked", "forgotten"])
def test_no_route_runs_a_found_manifest_that_lost_its_trust(loss, begin, agent, server, home):
    Path("mine.toml").rename("tools.toml")
    assert agent("tools", "trust").returncode == 0
    begin(session="old")("Hi")
    still_open = begin(resume=True)
    still_open("Again")
    assert offered(server) == ["stamp"]
    if loss == "revoked":
        agent("tools", "trust", "--revoke")
    else:
        (home / "trust.json").unlink()
    assert "not trusted" in still_open("/tools reload")
    routes = [({}, ["/resume old"]), ({"session": "old"}, []), ({"resume": True}, [])]
    for flags, commands in routes:
        begin(no_save=True, **flags)(*commands, "More")
        assert (sent(server)[0], "stamp" in offered(server)) == ("Hi", False)


def test_files_go_with_one_message(begin, server):
    Path("a.txt").write_text("alpha")
    Path("b.txt").write_text("beta")
    Path("c.bin").write_bytes(b"\0\1\2")
    assert "c.bin is binary" in begin(files=[Path("a.txt")])("Refused @c.bin", "One", "Two @b.txt")
    assert sent(server) == [
        "One\n\nFile a.txt:\n```\nalpha\n```",
        "Two @b.txt\n\nFile b.txt:\n```\nbeta\n```",
    ]


def test_input_that_cannot_fit_costs_no_earlier_turn(begin, server):
    assert "--num-ctx" in begin()("Remember 7", "word " * 20_000, "Which?")
    assert sent(server) == ["Remember 7", "Which?"]


def test_looking_back(begin, server, monkeypatch):
    copied = []
    monkeypatch.setattr(pyperclip, "copy", copied.append)
    answer = "Run:\n```sh\nls -l\n```"
    server.add(Say(answer, thinking="Hmm, ls.", tokens=(123, 45)), "They asked about ls.")
    enter = begin()
    assert "Hmm" not in enter("How?")
    assert "Hmm, ls." in enter("/think show")
    assert enter("/stats").split()[-2:] == ["123", "45"]
    enter("/copy", "/copy code", "/compact", "/export out.md", "More")
    assert copied == [answer, "ls -l\n"]
    assert "How?" not in sent(server)
    assert "```sh\nls -l\n```" in Path("out.md").read_text()
