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
