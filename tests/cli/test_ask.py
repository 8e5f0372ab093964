import json
import signal
import subprocess
import sys
import threading

import pytest

from tests.scripted import Fail, Say, ScriptedServer, call

TOOLS = '''
import os, subprocess, sys, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

print("noise on import")

def noisy(word: str) -> str:
    """Print in every way."""
    Path("ran").touch()
    print("noise from print")
    os.write(1, b"noise from a descriptor\\n")
    subprocess.run([sys.executable, "-S", "-c", "print('noise from a child')"])
    return word

def broken() -> str:
    """Fail."""
    return {}["the key"]

def stuck() -> str:
    """Wait on a thread that never ends."""
    return ThreadPoolExecutor().submit(time.sleep, 600).result()
'''
MANIFEST = '[tools]\nnoisy = "mine:noisy"\nstuck = { callable = "mine:stuck", timeout = 0.1 }\n'
MANIFEST += 'broken = "mine:broken"\n'


@pytest.fixture
def server(monkeypatch):
    with ScriptedServer() as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        yield server


@pytest.fixture
def tools(tmp_path):
    (tmp_path / "mine.py").write_text(TOOLS)
    (tmp_path / "mine.toml").write_text(MANIFEST)
    return "--tools=mine.toml"


def start(tmp_path, *args):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-P", "-m", "agent_cli", "ask", *args]
    return subprocess.Popen(command, **pipes, text=True, cwd=tmp_path)


def question(server):
    return server.chats[-1]["messages"][-1]["content"]


def test_stdout_holds_only_the_final_answer(agent, server, tools):
    first = Say("Let me look.", calls=[("noisy", {"word": "hello"})])
    server.add(first, Say("It is", end="drop"), "It is done.")
    done = agent("ask", tools, "Say", "hello")
    assert (done.returncode, done.stdout) == (0, "It is done.\n")
    assert done.stderr.count("noise") == 4
    assert '[Tool Call] noisy(word="hello")' in done.stderr
    assert "Using scripted" in done.stderr


def test_json_reports_calls_steps_and_usage(agent, server):
    server.add(call("calculate", expression="1234 * 5678"), "答えは 7006652 です。")
    done = agent("ask", "--json", "What is 1234 * 5678?")
    turn = json.loads(done.stdout)
    assert "答えは" in done.stdout
    assert (turn["status"], turn["calls"][0]["result"]) == ("answered", 7006652)
    assert [step["load"] for step in turn["steps"]] == ["cold", "warm"]
    assert (turn["usage"]["input_tokens"], turn["usage"]["output_tokens"]) == (20, 10)


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (["--bogus", "hi"], 2, "No such option"),
        (["--max-steps", "many", "hi"], 2, "--max-steps"),
        (["--temperature", "hot", "hi"], 2, "--temperature"),
        (["--calling", "loud", "hi"], 2, "--calling"),
        ([], 2, "no question"),
        (["--tools", "gone.toml", "hi"], 2, "gone.toml"),
        (["-m", "scriptd", "hi"], 1, "Did you mean scripted"),
    ],
)
def test_json_gives_one_object_on_failure(agent, server, args, code, words):
    done = agent("ask", "--json", *args)
    turn = json.loads(done.stdout)
    assert (done.returncode, turn["status"]) == (code, "error")
    assert words in turn["error"]
    assert done.stderr.count(words) == 1


def test_a_failed_turn_keeps_the_calls_that_ran(agent, server):
    server.add(call("calculate", expression="2+2"), Fail(401, "bad key"))
    done = agent("ask", "--json", "2+2?")
    turn = json.loads(done.stdout)
    assert (done.returncode, turn["status"], turn["calls"][0]["result"]) == (1, "error", 4)


def test_the_step_limit_has_its_own_exit_code(agent, server):
    server.add(call("calculate", expression="1+1"))
    server.responder = call("calculate", expression="2+2")
    done = agent("ask", "--json", "--max-steps", 1, "1+1, then 2+2")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (3, "step_limit")


def test_a_dry_run_prints_the_calls_and_runs_none(agent, server, tools, tmp_path):
    server.add(call("noisy", word="東京"))
    done = agent("ask", tools, "--dry-run", "Say 東京")
    assert (done.returncode, done.stdout) == (0, 'noisy(word="東京")\n')
    assert not (tmp_path / "ran").exists()


def test_a_stuck_tool_does_not_hold_up_the_exit(agent, server, tools):
    server.add(call("stuck"), "It failed.")
    done = agent("ask", tools, "Wait", timeout=60)
    assert done.returncode == 0
    assert "Timed out" in done.stderr


def test_a_slow_pipe_is_waited_for(server, tmp_path):
    server.add("Fine.")
    with start(tmp_path, "Sum up.") as process:
        assert "--no-stdin" in process.stderr.readline()
        assert process.communicate("\ufeff一\r\n二\r\n")[0] == "Fine.\n"
    assert question(server) == "```\n一\n二\n```\n\nSum up."


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupt_still_gives_json(server, tmp_path, number, code):
    asked = threading.Event()
    server.add(lambda body: asked.set() or Say(end="stall"))
    with start(tmp_path, "--json", "--no-stdin", "hi") as process:
        assert asked.wait(60)
        process.send_signal(number)
        stdout, stderr = process.communicate()
    assert (process.returncode, json.loads(stdout)["status"]) == (code, "interrupted")
    assert "Traceback" not in stderr


def test_a_reader_that_left_is_no_crash(server, tmp_path):
    server.add("Fine.")
    with start(tmp_path, "--no-stdin", "hi") as process:
        process.stdout.close()
        assert "Error" not in process.stderr.read()
    assert process.returncode == 1


@pytest.mark.parametrize("encoding", ["cp932", "utf-16", "euc_jp"])
@pytest.mark.parametrize("args", [["ask"], []], ids=["ask", "chat"])
def test_piped_text_is_read_as_it_was_saved(args, encoding, server, tmp_path):
    server.add("Fine.")
    command = [sys.executable, "-P", "-m", "agent_cli", *args, "--no-tools"]
    data = "三月の売上を教えてください。\r\n".encode(encoding)
    subprocess.run(command, input=data, cwd=tmp_path, capture_output=True, check=True)
    assert question(server) == "三月の売上を教えてください。"


def test_a_typed_mention_attaches_a_file_and_a_piped_one_does_not(agent, server, tmp_path):
    (tmp_path / "report.md").write_text("heron")
    (tmp_path / "private.md").write_text("crane")
    server.add("Fine.")
    done = agent("ask", "--no-tools", "See @report.md, @reprot.md", input="Add @private.md")
    assert "heron" in question(server)
    assert "crane" not in question(server)
    assert "Warning: There is no file reprot.md" in done.stderr


def test_quiet_leaves_stderr_empty(agent, server):
    server.add(call("calculate", expression="2+2"), "It is 4.")
    done = agent("ask", "-q", "--calling", "native", "2+2?")
    assert (done.stdout, done.stderr) == ("It is 4.\n", "")


def test_why_is_printed_saved_and_exported(agent, server, tools):
    server.add(call("broken"))
    server.responder = "It failed."
    done = agent("ask", tools, "--calling", "native", "--why", "Go")
    assert done.stdout.startswith("It failed.")
    report = done.stderr[done.stderr.index("Requests to") :]
    assert "KeyError" in report
    assert agent("sessions", "show", "--why").stdout.endswith(report)
    last = json.loads(agent("sessions", "export", "--json").stdout)["messages"][-1]
    assert last["record"]["calls"][0]["outcome"] == "failed"


@pytest.mark.parametrize(
    ("lines", "replies", "code"),
    [
        ("hello\nagain\n", [Fail(401, "bad key"), "Fine."], 1),
        ("/modle\nhello\n", ["Fine."], 2),
        ("exit now\nＱｕｉｔ\nnever sent\n", ["Fine."], 0),
    ],
)
def test_a_piped_chat_reports_failure_in_its_exit_code(lines, replies, code, agent, server):
    server.add(*replies)
    done = agent("--no-tools", input=lines)
    assert (done.returncode, done.stdout, len(server.chats)) == (code, "Fine.\n", len(replies))


def test_binary_input_is_refused(agent, server):
    done = agent("ask", "Read this", input="a\0b\0")
    assert (done.returncode, server.chats) == (2, [])
    assert "UTF-16" in done.stderr


def test_continue_restores_the_history_and_the_manifest(agent, server, tools, tmp_path):
    (tmp_path / "notes.txt").write_text("the code is heron")
    server.add("Noted.", "It is heron.")
    agent("ask", tools, "--system", "Be brief.", "-f", "notes.txt", "Remember this")
    assert "the code is heron" in question(server)
    assert agent("-c", "ask", "The code?").stdout == "It is heron.\n"
    before, after = server.chats
    assert after["messages"][: len(before["messages"])] == before["messages"]
    assert after["tools"] == before["tools"]


def test_a_console_without_the_characters_gets_valid_json(agent, server):
    server.add("café — 😀")
    done = agent("ask", "--json", "hi", env={"PYTHONIOENCODING": "ascii"})
    assert json.loads(done.stdout)["answer"] == "café — 😀"


@pytest.mark.parametrize(
    ("said", "shown"), [("a\x1b[2Jb", "ab"), ("a\x85b\u2028c [/x]", "a\x85b\u2028c [/x]")]
)
def test_an_answer_loses_escape_sequences_and_nothing_else(agent, server, said, shown):
    server.add(said)
    assert agent("ask", "hi").stdout == f"{shown}\n"


def test_ask_imports_nothing_heavy(agent, server):
    server.add(call("calculate", expression="2+2"), "It is 4.")
    done = agent("ask", "2+2?", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    heavy = {"rich", "prompt_toolkit", "pygments", "jsonschema", "mcp", "psutil", "rattler"}
    assert done.stdout == "It is 4.\n"
    assert "httpx" in imported
    assert imported & (heavy | {"huggingface_hub", "asyncio"}) == set()
