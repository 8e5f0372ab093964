"""The first run for real: install Ollama, import SmolLM2-135M, and have it call a tool."""

import json
import os

import pytest

from agent_cli.cli.setup_questions import make_dialogue
from agent_cli.core.errors import ServerError
from agent_cli.core.settings import Server
from agent_cli.engine import hub, install, ports, process
from agent_cli.engine.locate import ensure_server

REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOOL = """
from typing import Literal

def count(fruit: Literal["apples", "pears"]):
    "Count a kind of fruit."
    return {"apples": 12, "pears": 417}[fruit]
"""


@pytest.fixture
def host(closed_host, monkeypatch, tmp_path):
    monkeypatch.setattr(ports, "USUAL_PORT", 0)
    dialogue = make_dialogue(yes=True)
    try:
        hub.look_up(REPO)
        install.install(dialogue)
    except ServerError as error:
        if os.environ.get("REQUIRE_REAL_OLLAMA"):
            raise
        pytest.skip(f"a download is impossible here: {error}")
    with monkeypatch.context() as patch:
        # The developer's own Ollama, and its models, stay out of this.
        patch.setenv("PATH", str(tmp_path))
        server = ensure_server(Server(host=f"http://{closed_host}"), dialogue)
    yield server.host
    if engine := process.running():
        process.stop(engine)


@pytest.mark.real_ollama
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_real_model_calls_a_tool(agent, host, tmp_path):
    def run(*args):
        done = agent(*args, "--host", host, timeout=900)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("pull", f"hf:{REPO}")
    [model] = json.loads(run("models", "--json"))
    assert (model["name"], model["quantization"]) == ("smollm2-135m-instruct:latest", "Q8_0")

    ask = ("ask", "--json", "--temperature", 0, "--max-tokens", 300)
    first = json.loads(run(*ask, "--no-tools", "What is the capital of France?"))
    assert "Paris" in first["answer"]
    assert first["steps"][0]["load"] == "cold"

    # A model this small has to be told to call, but the argument is its own.
    (tmp_path / "fruit.py").write_text(TOOL)
    (tmp_path / "fruit.toml").write_text('[tools]\ncount = "fruit:count"')
    flags = ("--tools", "fruit.toml", "--tool-choice", "required")
    second = json.loads(run(*ask, *flags, "Count the pears."))
    assert second["steps"][0]["load"] == "warm"
    assert second["calls"][0]["result"] == 417
    assert "417" in second["answer"]

    assert "Stopped" in agent("engine", "stop").stdout
    assert not ports.is_listening(host)
