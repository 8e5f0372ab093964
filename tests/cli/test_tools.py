import json
import re
import shlex
import shutil

import pytest

from agent_cli.cli.tool_arguments import parse_arguments
from agent_cli.core.errors import ConfigError
from agent_cli.tools.lookup import default_manifest
from tests.scripted import MODEL, Say, ScriptedServer, call
from tests.terminal import Terminal
from tests.tools.support import eventually, is_gone

SCHEMA = {"properties": {"code": {"type": "string"}, "count": {"type": "integer"}}}
UNRULY = """
import os, time
from concurrent.futures import ThreadPoolExecutor
print("importing")
def noisy():
    print("print")
    os.system("echo child")
    return "clean"
def stuck():
    ThreadPoolExecutor().submit(time.sleep, 600).result()
"""


@pytest.mark.parametrize(
    "words", [["12", "3"], ["count=3", "code=12"], ["count=3", "12"], ['{"code":"12","count":3}']]
)
def test_ways_to_give_arguments(words):
    assert parse_arguments(words, SCHEMA) == {"code": "12", "count": 3}


@pytest.mark.parametrize("words", [["a", "1", "2"], ["a", "code=b"], ["{code"]])
def test_arguments_that_make_no_sense(words):
    with pytest.raises(ConfigError):
        parse_arguments(words, SCHEMA)


def test_from_init_to_a_change_that_needs_trust(agent, tmp_path):
    assert agent("tools", "init").returncode == 0
    assert agent("tools", "run", "count_words", "a b c").stdout == "3\n"
    assert "exists already" in agent("tools", "init").stderr
    (tmp_path / "tools.toml").write_text('[tools]\na = "mark:a"\nb = "mark:b"')
    (tmp_path / "mark.py").write_text("open('imported', 'w').close()")
    skipped = agent("tools", "check")
    assert skipped.returncode == 2 and "not trusted" in skipped.stderr
    assert not (tmp_path / "imported").exists()
    assert "a: mark:a" in agent("tools", "trust").stdout
    checked = agent("tools", "check")
    assert checked.returncode == 2 and "2 mistakes" in checked.stdout


def test_stray_modules_shadow_nothing(agent, tmp_path):
    for name in ("json", "httpx", "pydantic", "agent_cli", "brotli"):
        (tmp_path / f"{name}.py").write_text("open('imported', 'w').close()")
    shutil.copy(default_manifest(), tmp_path)
    listed = {tool["name"]: tool for tool in json.loads(agent("tools", "--json").stdout)}
    assert listed["calculate"]["enabled"] and not listed["fetch_url"]["enabled"]
    assert not (tmp_path / "imported").exists()


def test_an_unruly_tool_neither_dirties_stdout_nor_blocks_the_exit(agent, tmp_path):
    (tmp_path / "unruly.py").write_text(UNRULY)
    (tmp_path / "m.toml").write_text(
        '[tools]\nnoisy = "unruly:noisy"\nstuck = { callable = "unruly:stuck", timeout = 0.1 }'
    )
    noisy = agent("tools", "--tools", "m.toml", "run", "noisy")
    assert (noisy.stdout, noisy.stderr) == ("clean\n", "importing\nprint\nchild\n")
    stuck = agent("tools", "run", "stuck", "--tools", "m.toml")
    assert stuck.returncode == 1 and "Timed out" in stuck.stderr


def ask(server, *options):
    return ["ask", "--host", server.url, "-m", MODEL, "--calling", "native", *options, "Go."]


def test_neither_yes_nor_piped_text_is_consent(agent, tmp_path):
    (tmp_path / "tools.toml").write_text('[tools]\nmark = "mark:mark"')
    (tmp_path / "mark.py").write_text("open('made', 'w').close()")
    with ScriptedServer(call("run_shell", command="touch made"), responder="Done.") as server:
        done = agent(*ask(server, "--with", "run_shell", "--yes"), input="y\ny\n")
    assert "not trusted" in done.stderr and "--allow run_shell" in done.stderr
    assert not (tmp_path / "made").exists()


def test_an_approved_edit_then_ctrl_c_in_a_command(tmp_path):
    notes, pid = tmp_path / "notes.txt", tmp_path / "pid"
    notes.write_bytes("金曜日\r\n".encode())
    calls = [
        ("edit_file", {"path": "notes.txt", "old_text": "金", "new_text": "月"}),
        ("run_shell", {"command": "(trap '' INT TERM; sleep 600) & echo $! > pid; wait"}),
    ]
    options = ("--with", "edit_file", "--with", "run_shell", "--allow", "run_shell")
    with (
        ScriptedServer(Say(calls=calls)) as server,
        Terminal(*ask(server, *options), cwd=tmp_path) as terminal,
    ):
        terminal.wait("Run it?")
        assert "+月曜日" in terminal.text and notes.read_bytes() == "金曜日\r\n".encode()
        terminal.type("y\r")
        terminal.wait(lambda: pid.exists() and pid.read_text())
        terminal.type("\x03")
        assert terminal.exit_code() == 130
    assert notes.read_bytes() == "月曜日\r\n".encode()
    assert eventually(lambda: is_gone(pid.read_text()))


def test_the_examples_run_as_they_stand(agent, tmp_path):
    examples = default_manifest().parent / "examples"
    shutil.copytree(examples, tmp_path / "examples", ignore=shutil.ignore_patterns("*.db"))
    readme = (examples / "README.md").read_text()
    order, orders, length = (
        agent(*shlex.split(line)).stdout for line in re.findall("^agent (tools .*)", readme, re.M)
    )
    assert json.loads(order)["city"] == "Sendai"
    assert (orders, length) == ('[{"count(*)": 6}]\n', "8.0467\n")
