import json

from tests.scripted import Raw, ScriptedServer

MODELS = {"chat:1b": ["completion", "tools"], "plain:latest": ["completion"]}


def test_models_as_a_table_and_as_json(agent):
    with ScriptedServer(models=MODELS, loaded=True) as server:
        rows = agent("models", "--host", server.url).stdout.splitlines()
        listed = json.loads(agent("--host", server.url, "models", "--json").stdout)
    assert "chat:1b 1.0 GB 8B Q8_0 131072 yes yes" in [" ".join(row.split()) for row in rows]
    assert [(model["name"], model["tools"]) for model in listed] == [
        ("chat:1b", True),
        ("plain:latest", False),
    ]


def test_pull(agent):
    with ScriptedServer(routes={"/api/pull": Raw({"status": "success"})}) as server:
        done = agent("pull", "qwen3", "--host", server.url, env={"AGENT_MODEL_LIBRARY": ""})
    assert (done.returncode, server.requests[-1].body["model"]) == (0, "qwen3")


def test_the_first_model_needs_consent_and_piped_text_is_none(agent):
    with ScriptedServer(models=()) as server:
        done = agent("ask", "--host", server.url, "hi", input="y\n")
    assert done.returncode == 2
    assert "Download qwen3:" in done.stderr
    assert "--yes" in done.stderr
    assert "/api/pull" not in [seen.path for seen in server.requests]
