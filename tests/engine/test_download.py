import hashlib
import json
from contextlib import closing

import pytest

from agent_cli.backends.connect import connect
from agent_cli.core.errors import ConfigError, ServerError, UnknownModelError
from agent_cli.core.settings import Server
from agent_cli.engine import download, hub, importing
from tests.scripted import Raw, ScriptedServer

WEIGHTS = b"0123456789"
DIGEST = hashlib.sha256(WEIGHTS).hexdigest()
SUCCESS = {"status": "success"}


def stream(*lines):
    return Raw("".join(f"{json.dumps(line)}\n" for line in lines))


@pytest.fixture
def server(monkeypatch):
    """An Ollama with no model, which is also the hub."""
    routes = {
        "/weights": Raw(WEIGHTS),
        f"/api/blobs/sha256:{DIGEST}": Raw(""),
        "/api/create": stream({"status": "converting model"}, SUCCESS),
        "/api/copy": Raw(""),
    }
    with ScriptedServer(models=(), routes=routes) as server:
        file = hub.HubFile("model.safetensors", f"{server.url}/weights", len(WEIGHTS), DIGEST)
        monkeypatch.setattr(hub, "list_files", lambda repo: [file])
        monkeypatch.setattr(hub.hf, "get_token", lambda: None)
        yield server


def first_model(server, dialogue):
    with closing(connect(Server(server.url))) as backend:
        return download.get_first_model(backend, dialogue)


def sent_to(server, path):
    return [seen for seen in server.requests if seen.path == path]


def test_a_mirror_gives_the_first_model_under_its_usual_name(server, dialogue, closed_host):
    server.routes["/api/pull"] = stream({"status": "pulling 1f", "total": 9}, SUCCESS)
    assert first_model(server, dialogue) == "qwen2.5:1.5b"
    source = f"{closed_host}/library/qwen2.5:1.5b"
    assert sent_to(server, "/api/pull")[0].body == {"model": source, "insecure": True}


@pytest.mark.parametrize("fault", ["refuses", "is silent", "breaks off"])
def test_the_hub_is_offered_when_the_library_fails(server, dialogue, said, monkeypatch, fault):
    if fault == "is silent":
        monkeypatch.setattr(download, "FIRST_PATIENCE", 0.05)
    server.routes["/api/pull"] = {
        "refuses": stream({"error": "pull model manifest: 403: no"}),
        "is silent": lambda body: server.stopping.wait() and Raw(""),
        "breaks off": stream({"status": "pulling manifest"}),
    }[fault]
    assert first_model(server, dialogue) == "smollm2-1.7b-instruct"
    assert "(3.4 GB)" in said[-1]
    assert sent_to(server, "/api/create")[0].body == {
        "model": "smollm2-1.7b-instruct",
        "files": {"model.safetensors": f"sha256:{DIGEST}"},
        "quantize": "q8_0",
    }


def test_an_unknown_name_is_an_error_despite_status_200(server, dialogue):
    server.routes["/api/pull"] = stream({"error": "pull model manifest: file does not exist"})
    with pytest.raises(UnknownModelError, match="has no qwne"):
        download.download(Server(server.url), "qwne", dialogue)


@pytest.mark.parametrize("reply", [Raw(WEIGHTS[4:], 206), Raw(WEIGHTS)], ids=["range", "whole"])
def test_an_interrupted_download_resumes(server, tmp_path, reply):
    server.routes["/weights"] = reply
    (tmp_path / "part").write_bytes(WEIGHTS[:4])
    hub.download(hub.list_files("a/b")[0], tmp_path / "part", lambda size: None)
    assert (tmp_path / "part").read_bytes() == WEIGHTS
    assert server.requests[0].headers["range"] == "bytes=4-"


def test_damaged_weights_are_not_imported(server, dialogue):
    server.routes["/weights"] = Raw(WEIGHTS[::-1])
    with pytest.raises(ServerError, match="damaged"):
        importing.import_model(Server(server.url), "a/b", dialogue)
    server.routes["/weights"] = Raw(WEIGHTS)
    assert importing.import_model(Server(server.url), "a/b", dialogue) == "b"


@pytest.mark.parametrize("name", ["hf:", "hf:repo", "hf:../x", "hf:a/b/c"])
def test_a_malformed_hub_name_is_refused(server, dialogue, name):
    with pytest.raises(ConfigError, match="hf:ORG/REPO"):
        download.download(Server(server.url), name, dialogue)
