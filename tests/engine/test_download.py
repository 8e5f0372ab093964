import hashlib
import json
from contextlib import closing
from types import SimpleNamespace

import pytest

from agent_cli.backends.connect import connect
from agent_cli.core.errors import ConfigError, ServerError, UnknownModelError
from agent_cli.core.settings import Server
from agent_cli.engine import download, hub
from tests.scripted import Raw, ScriptedServer

WEIGHTS = b"0123456789"
SUCCESS = {"status": "success"}


def stream(*lines):
    return Raw("".join(f"{json.dumps(line)}\n" for line in lines))


def sha(data):
    return hashlib.sha256(data).hexdigest()


def config(architecture, **more):
    return json.dumps({"architectures": [architecture], **more}).encode()


def gguf(template):
    key = b"tokenizer.chat_template\x08\0\0\0"
    return b"GGUF" + key + len(template).to_bytes(8, "little") + template + b"<|im_start|>"


class Blobs(dict):
    """Routes by which the server already has every blob."""

    def get(self, path):
        return Raw("") if path.startswith("/api/blobs/") else super().get(path)


class Site(ScriptedServer):
    """An Ollama with no model, which is also the hub. It refuses what the real one does."""

    def __init__(self):
        super().__init__(
            models=(), routes=Blobs({"/api/create": self.create, "/api/copy": Raw("")})
        )
        self.converts = True
        self.template = "{{ .Messages }}"
        self.hold(
            {
                "config.json": config("LlamaForCausalLM"),
                "tokenizer.json": b"{}",
                "model.safetensors": WEIGHTS,
            }
        )

    def hold(self, files):
        self.files = files
        self.routes |= {f"/hub/{name}": Raw(data) for name, data in files.items()}

    def file(self, name):
        data = self.files[name]
        return hub.HubFile(name, f"{self.url}/hub/{name}", len(data), sha(data))

    def create(self, body):
        files = body.get("files", {})
        if "model.safetensors" in files:
            if not self.converts:
                return stream({"error": 'unsupported quantize type "q8_0": supported types are'})
            if files["config.json"] != f"sha256:{sha(config('LlamaForCausalLM'))}":
                return stream({"error": 'unsupported architecture "Qwen3ForCausalLM"'})
            if "tokenizer.json" not in files:
                return stream({"error": "unknown tokenizer format"})
        self.models[body["model"]] = ["completion"]
        return stream({"status": "converting model"}, SUCCESS)

    @property
    def created(self):
        return sent_to(self, "/api/create")[-1].body

    @property
    def downloads(self):
        return {s.path.removeprefix("/hub/") for s in self.requests if s.path.startswith("/hub/")}


@pytest.fixture
def server(monkeypatch):
    with Site() as site:

        def look_up(repo):
            return SimpleNamespace(name=repo, file_names=list(site.files), file=site.file)

        monkeypatch.setattr(hub, "look_up", look_up)
        monkeypatch.setattr(hub.hf, "get_token", lambda: None)
        yield site


def pull(server, dialogue, name="hf:a/b"):
    return download.download(Server(server.url), name, dialogue)


def first_model(server, dialogue):
    with closing(connect(Server(server.url))) as backend:
        return download.get_first_model(backend, dialogue)


def sent_to(server, path):
    return [seen for seen in server.requests if seen.path == path]


@pytest.mark.parametrize(("gigabytes", "name"), [(7.6, "qwen3:4b-instruct"), (4, "qwen3:1.7b")])
def test_a_mirror_gives_the_first_model_under_its_usual_name(
    server, dialogue, closed_host, monkeypatch, gigabytes, name
):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=gigabytes * 2**30))
    server.routes["/api/pull"] = stream({"status": "pulling 1f", "total": 9}, SUCCESS)
    assert first_model(server, dialogue) == name
    source = f"{closed_host}/library/{name}"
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
    assert server.created == {
        "model": "smollm2-1.7b-instruct",
        "files": {name: f"sha256:{sha(data)}" for name, data in server.files.items()},
        "quantize": "q8_0",
    }


def test_a_gguf_is_offered_to_an_ollama_that_converts_nothing(server, dialogue, said):
    server.routes["/api/pull"] = stream({"error": "pull model manifest: 403: no"})
    server.converts = False
    server.hold({"smollm2-q4_k_m.gguf": WEIGHTS})
    assert first_model(server, dialogue) == "smollm2-1.7b-instruct-gguf"
    assert "-GGUF (1.1 GB)" in said[-1]


def test_an_unknown_name_is_an_error_despite_status_200(server, dialogue):
    server.routes["/api/pull"] = stream({"error": "pull model manifest: file does not exist"})
    with pytest.raises(UnknownModelError, match="has no qwne"):
        download.download(Server(server.url), "qwne", dialogue)


@pytest.mark.parametrize("reply", [Raw(WEIGHTS[4:], 206), Raw(WEIGHTS)], ids=["range", "whole"])
def test_an_interrupted_download_resumes(server, tmp_path, reply):
    server.routes["/hub/model.safetensors"] = reply
    (tmp_path / "part").write_bytes(WEIGHTS[:4])
    hub.download(server.file("model.safetensors"), tmp_path / "part", lambda size: None)
    assert (tmp_path / "part").read_bytes() == WEIGHTS
    assert server.requests[0].headers["range"] == "bytes=4-"


def test_damaged_weights_are_not_imported(server, dialogue):
    server.routes["/hub/model.safetensors"] = Raw(WEIGHTS[::-1])
    with pytest.raises(ServerError, match="damaged"):
        pull(server, dialogue)
    server.routes["/hub/model.safetensors"] = Raw(WEIGHTS)
    assert pull(server, dialogue) == "b"


@pytest.mark.parametrize("name", ["hf:", "hf:repo", "hf:../x", "hf:a/b/c"])
def test_a_malformed_hub_name_is_refused(server, dialogue, name):
    with pytest.raises(ConfigError, match="hf:ORG/REPO"):
        download.download(Server(server.url), name, dialogue)


@pytest.mark.parametrize(
    ("settings", "converts", "words"),
    [
        (config("Qwen3ForCausalLM"), True, "Qwen3ForCausalLM"),
        (config("LlamaForCausalLM"), False, "no longer converts"),
        (config("LlamaForCausalLM", quantization_config={"quant_method": "awq"}), True, "awq"),
    ],
)
def test_what_cannot_be_converted_costs_no_weights(server, dialogue, settings, converts, words):
    server.converts = converts
    server.hold(server.files | {"config.json": settings})
    with pytest.raises(ConfigError, match=f"(?s){words}.*GGUF build"):
        pull(server, dialogue)
    assert server.downloads == {"config.json"} and not server.models
    server.hold(server.files | {"b.gguf": WEIGHTS})
    assert pull(server, dialogue) == "b" and list(server.created["files"]) == ["b.gguf"]


def test_the_end_of_text_ids_are_imported_too(server, dialogue):
    server.hold(server.files | {"generation_config.json": b"[]", "README.md": b"hi"})
    pull(server, dialogue)
    assert set(server.created["files"]) == set(server.files) - {"README.md"}


GGUFS = ["mmproj-Q4_K_M.gguf", "B-1.5B.Q8_0.gguf", "B-Q4_K_M.gguf", "x/B-UD-Q4_K_XL.gguf"]
PARTS = ["B-F16-00001-of-00002.gguf", "B-F16-00002-of-00002.gguf"]


@pytest.mark.parametrize(
    ("tag", "file"), [("", GGUFS[2]), (":Q8_0", GGUFS[1]), (":ud-q4_k_xl", GGUFS[3])]
)
def test_one_file_of_a_gguf_repository_is_imported_as_it_is(server, dialogue, tag, file):
    server.hold({name: name.encode() for name in GGUFS + PARTS})
    assert pull(server, dialogue, f"hf:a/B-GGUF{tag}") == f"b-gguf{tag.lower()}"
    assert server.downloads == {file} and "quantize" not in server.created


@pytest.mark.parametrize(
    ("names", "tag", "words"),
    [
        (GGUFS, ":Q2_K", "It has: q8_0, q4_k_m, ud-q4_k_xl"),
        (["s-Q4_K_M.gguf", "l-Q4_K_M.gguf"], "", "It has: s-q4_k_m, l-q4_k_m"),
        (PARTS, "", "only in parts"),
        (["pytorch_model.bin"], "", "no GGUF file and no model.safetensors"),
    ],
)
def test_a_gguf_is_never_guessed(server, dialogue, names, tag, words):
    server.hold(dict.fromkeys(names, WEIGHTS))
    with pytest.raises(ConfigError, match=words):
        pull(server, dialogue, f"hf:a/b{tag}")
    assert not server.downloads


@pytest.mark.parametrize("form", ["gguf", "tokenizer_config.json", "chat_template.jinja"])
@pytest.mark.parametrize(
    ("own", "words"),
    [(b"<|im_start|>{{ x }}", "ChatML"), (b"[INST]", "will be poor"), (b"", "Instruct version")],
)
def test_a_missing_template_is_supplied_or_named(server, dialogue, said, form, own, words):
    server.template = "{{ .Prompt }}"
    data = json.dumps({"chat_template": own.decode()}).encode() if form.endswith("json") else own
    server.hold({"b.gguf": gguf(own)} if form == "gguf" else server.files | {form: data})
    pull(server, dialogue)
    assert words in said[-1]
    assert ("<|im_start|>" in server.created.get("template", "")) == (words == "ChatML")
