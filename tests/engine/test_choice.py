from contextlib import closing

import pytest

from agent_cli.backends.base import ModelInfo
from agent_cli.backends.connect import connect
from agent_cli.core.errors import UnknownModelError
from agent_cli.core.settings import Server
from agent_cli.engine.choice import chat_models, named_model
from tests.scripted import ScriptedServer


def model(name, gigabytes, *capabilities, **more):
    return ModelInfo(name, frozenset(capabilities), size=gigabytes * 10**9, **more)


def test_the_default_calls_tools_and_fits_a_laptop():
    ranked = [
        model("loaded", 20, "completion", "tools", loaded=True),
        model("medium", 5, "completion", "tools"),
        model("small", 1, "completion", "tools"),
        model("large", 9, "completion", "tools"),
        model("huge", 40, "completion", "tools"),
        model("plain", 5, "completion", loaded=True),
    ]
    unfit = [model("vectors", 1, "embedding"), model("cloud", 0, "tools", remote=True)]
    assert chat_models([*unfit, *reversed(ranked)]) == ranked


@pytest.fixture
def backend():
    with (
        ScriptedServer(models=("qwen2.5:1.5b", "smollm2-135m-instruct:latest")) as server,
        closing(connect(Server(server.url))) as backend,
    ):
        yield backend


def test_names_as_people_type_them(backend):
    assert named_model(backend, " ｑｗｅｎ２.５:1.5b ") == "qwen2.5:1.5b"
    assert named_model(backend, "hf:HuggingFaceTB/SmolLM2-135M-Instruct") == "smollm2-135m-instruct"


@pytest.mark.parametrize("typed", ["qwen2.5", "qwen25:1.5b", "qwen"])
def test_a_typo_gets_a_suggestion(backend, typed):
    with pytest.raises(UnknownModelError, match=r"Did you mean qwen2\.5:1\.5b\?"):
        named_model(backend, typed)
