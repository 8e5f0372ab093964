import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from agent_cli.core.errors import ConfigError, ServerError
from agent_cli.core.settings import Server
from agent_cli.engine import install, ports, process
from agent_cli.engine.locate import ensure_server, find_server
from tests.scripted import ScriptedServer

LISTENER = """
import os, socket
host, port = os.environ["OLLAMA_HOST"].split(":")
with open("starts", "a") as starts:
    print(os.environ["HOME"], "AGENT_API_KEY" in os.environ, file=starts)
listener = socket.create_server((host, int(port)))
while True:
    listener.accept()[0].close()
"""
# As version 1 wrote it. Its mark belongs to no process.
RECORD = {"version": 1, "pid": 0, "mark": "5f", "host": "", "program": "ollama", "models": "m"}


@pytest.fixture
def unnamed(closed_host, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(ports, "USUAL_PORT", 0)
    yield Server(host=f"http://{closed_host}")
    if engine := process.running():
        process.stop(engine)


def put_on_path(folder, source):
    (folder / "ollama").write_text(f"#!{sys.executable}\n{source}")
    (folder / "ollama").chmod(0o755)


def write_record(home, **changes):
    (home / "engine").mkdir()
    process.record_path().write_text(json.dumps(RECORD | changes))


def test_a_running_ollama_is_used(dialogue, home):
    with ScriptedServer() as running:
        assert ensure_server(Server(host=running.url), dialogue).host == running.url
    assert not (home / "engine").exists()


def test_two_first_runs_make_one_engine(unnamed, dialogue, tmp_path, home, agent, monkeypatch):
    monkeypatch.setenv("AGENT_API_KEY", "secret")
    put_on_path(tmp_path, LISTENER)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(ensure_server, [unnamed] * 2, [dialogue] * 2)
    assert first == second == find_server(unnamed)
    assert first.host.startswith("http://127.0.0.1:")
    assert (home / "engine" / "starts").read_text() == f"{os.environ['HOME']} False\n"
    assert f"running at {first.host}" in agent("engine", "status").stdout
    assert agent("engine", "stop").returncode == 0
    assert not ports.is_listening(first.host)


def test_an_engine_that_dies_says_why(unnamed, dialogue, tmp_path):
    put_on_path(tmp_path, "raise SystemExit('no such driver')")
    with pytest.raises(ServerError, match="did not start: no such driver"):
        ensure_server(unnamed, dialogue)


def test_nothing_is_installed_without_consent(unnamed, dialogue, said, home):
    def refuse(question):
        raise ConfigError(question)

    with pytest.raises(ConfigError, match="25 MB"):
        ensure_server(unnamed, replace(dialogue, require_consent=refuse))
    assert "GPU" in said[0]
    assert not (home / "engine" / "ollama").exists()


def test_an_interrupted_install_does_not_count(home):
    folder = home / "engine" / "ollama" / "bin"
    folder.mkdir(parents=True)
    put_on_path(folder, LISTENER)
    assert install.private_program() is None


def test_a_reused_pid_is_not_our_engine(home):
    write_record(home, pid=os.getpid())
    assert process.running() is None


def test_a_version_1_record_is_read(home, monkeypatch):
    write_record(home, host="http://127.0.0.1:1")
    monkeypatch.setattr(process.Engine, "process", lambda self: "alive")
    assert process.running().host == "http://127.0.0.1:1"


def test_a_newer_record_is_left_alone(home):
    write_record(home, version=2)
    with pytest.raises(ConfigError, match="newer"):
        process.running()


def test_the_cache_of_old_prompts_is_bounded_unless_the_user_set_it(monkeypatch):
    monkeypatch.delenv("LLAMA_ARG_CACHE_RAM", raising=False)
    assert process._environment(private=False)["LLAMA_ARG_CACHE_RAM"] == "1024"
    monkeypatch.setenv("LLAMA_ARG_CACHE_RAM", "0")
    assert process._environment(private=False)["LLAMA_ARG_CACHE_RAM"] == "0"
