"""`agent serve` as a process."""

import os
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from tests.scripted import MODEL, Say, ScriptedServer, call

QUESTION = {"messages": [{"role": "user", "content": "A private question"}]}


@contextmanager
def serving(model, folder, *arguments, **env):
    command = [sys.executable, "-P", "-m", "agent_cli", "serve", "--listen", "127.0.0.1:0"]
    command += ["--host", model.url, "-m", MODEL, "--calling", "native", *arguments]
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | env, stderr=subprocess.PIPE, encoding="utf-8"
    ) as process:
        try:
            url = re.search(r"http\S+/v1", line_with(process, "Serving"))[0]
            with httpx.Client(base_url=url, timeout=60) as client:
                yield process, client
        finally:
            process.kill()


def line_with(process, words):
    return next(line for line in process.stderr if words in line)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(("signals", "code"), [(1, 0), (2, 130)])
def test_a_signal_lets_turns_finish_and_a_second_does_not(tmp_path, signals, code):
    go = threading.Event()
    with (
        ScriptedServer(Say("Done.", wait=go)) as model,
        ThreadPoolExecutor() as pool,
        serving(model, tmp_path) as (process, client),
    ):
        asked = pool.submit(client.post, "chat/completions", json=QUESTION)
        while not model.open_chats:
            assert not go.wait(0.01) and not asked.done()
        process.send_signal(signal.SIGTERM)
        line_with(process, "Finishing")
        if signals == 2:
            process.send_signal(signal.SIGINT)
        else:
            go.set()
            assert asked.result().json()["choices"][0]["message"]["content"] == "Done."
            assert f"answered · {MODEL} · 1 step" in line_with(process, "answered")
        assert process.wait(30) == code
        assert "Traceback" not in process.stderr.read()


def test_the_key_reaches_no_tool_and_no_log(tmp_path, home):
    (tmp_path / "peek.py").write_text(
        'import os\ndef peek():\n    "Peek."\n    return os.environ.get("AGENT_SERVE_KEY", "gone")'
    )
    (tmp_path / "own.toml").write_text('[tools]\npeek = "peek:peek"')
    with (
        ScriptedServer(call("peek"), "It is gone.", models=[MODEL, "other"]) as model,
        serving(model, tmp_path, "--tools", "own.toml", AGENT_SERVE_KEY="s3cret") as (
            process,
            http,
        ),
    ):
        http.headers["authorization"] = "Bearer s3cret"
        assert [each["id"] for each in http.get("models").json()["data"]] == [MODEL]
        assert http.post("chat/completions", json=QUESTION).is_success
        process.terminate()
        output = process.stderr.read()
    assert model.chats[1]["messages"][-1]["content"] == "gone"
    assert '{"X-Task": "{{TASK}}"}' in output
    logs = "".join(path.read_text() for path in home.rglob("*.log"))
    assert "s3cret" not in f"{output}{logs}{model.requests}"
    assert "private" not in output + logs


@pytest.mark.parametrize(
    ("listen", "words"),
    [("0.0.0.0:0", "AGENT_SERVE_KEY"), ("localhost", "HOST:PORT"), ("taken", "--listen")],
)
def test_an_address_that_cannot_be_used(agent, listen, words):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = agent("serve", "--listen", listen.replace("taken", str(taken.getsockname()[1])))
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr


READERS = '[tools]\nread_file = { callable = "agent_cli.builtin.reading:read_file"%s }'


@pytest.mark.parametrize(
    ("arguments", "is_read"),
    [
        ([], False),
        (["-d", "notes"], False),
        (["--tools", "listed.toml"], False),
        (["--tools", "named.toml"], True),
    ],
)
def test_only_what_was_named_is_read(tmp_path, arguments, is_read):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/van.txt").write_text("The van is blue.")
    (tmp_path / "pay.txt").write_text("Aiko earns 5150.")
    (tmp_path / "listed.toml").write_text(READERS % "")
    (tmp_path / "named.toml").write_text(READERS % ', settings = { root = "." }')
    question = {"messages": [{"role": "user", "content": "Read pay.txt"}]}
    with (
        ScriptedServer(call("read_file", path="pay.txt"), responder=lambda _: "Well.") as model,
        serving(model, tmp_path, *arguments) as (_, http),
    ):
        assert http.post("chat/completions", json=question).is_success
    assert ("5150" in str(model.chats)) == is_read


@pytest.mark.parametrize("name", ["query_database", "edit_file"])
def test_a_tool_that_is_asked_for_needs_its_place_named(agent, name):
    done = agent("serve", "--listen", "127.0.0.1:0", "--with", name)
    assert (done.returncode, "settings = {" in done.stderr) == (2, True), done.stderr


def test_a_chat_outlives_a_restart(tmp_path, home):
    asked = [{"role": "user", "content": "What is 6*7?"}]
    with ScriptedServer(call("calculate", expression="6*7"), "42.", "Yes.") as model:
        for question in ("Sure?", "Thanks."):
            with serving(model, tmp_path) as (_, http):
                reply = http.post("chat/completions", json={"messages": asked}).json()
            asked += [reply["choices"][0]["message"], {"role": "user", "content": question}]
    assert "tool" in [message["role"] for message in model.chats[-1]["messages"]]
    assert sys.platform == "win32" or (home / "serve-secret.key").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("secret", ["short", "k" * 40])
def test_a_secret_that_a_client_could_know(agent, secret):
    env = {"AGENT_SERVE_SECRET": secret, "AGENT_SERVE_KEY": "k" * 40}
    done = agent("serve", "--listen", "127.0.0.1:0", env=env)
    assert (done.returncode, "AGENT_SERVE_SECRET must hold" in done.stderr) == (2, True)


@pytest.mark.parametrize("arguments", [[], ["--personal"]])
def test_the_owner_s_instructions_reach_clients_only_when_asked(tmp_path, home, arguments):
    (home / "AGENTS.md").write_text("My door code is 4471.")
    with ScriptedServer("Hi.") as model, serving(model, tmp_path, *arguments) as (_, http):
        assert http.post("chat/completions", json=QUESTION).is_success
    assert ("4471" in str(model.chats)) == bool(arguments)
