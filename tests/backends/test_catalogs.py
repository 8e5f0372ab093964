import pytest

from agent_cli.core.errors import UnknownModelError
from agent_cli.core.settings import Sampling
from tests.scripted import MODEL, Fail, Raw

PLAIN = Sampling()


def loaded_in(seconds):
    return Raw({"message": {"content": "ok"}, "done": True, "load_duration": int(seconds * 1e9)})


def running(name=MODEL, **fields):
    return {"/api/ps": Raw({"models": [{"name": name, "context_length": 4096, **fields}]})}


def step_load(line, sampling=PLAIN):
    line.backend.describe(MODEL)
    load = line.backend.load_state(MODEL, sampling)
    line.backend.window(MODEL, sampling)
    return line.ask(load=load, sampling=sampling).step.load


def test_cold_then_warm_with_few_probes(dial):
    line = dial("ollama", "a", "b", "c", script={"context_length": 32768})
    assert line.backend.window(MODEL, PLAIN) == 4096
    assert [step_load(line) for _ in range(3)] == ["cold", "warm", "warm"]
    assert line.backend.window(MODEL, PLAIN) == 32768
    assert line.paths.count("/api/show") == 1 and line.paths[-2:] == ["/api/chat"] * 2


def test_another_window_is_a_cold_start(dial):
    line = dial("ollama", "a", "b", script={"loaded": True})
    assert [step_load(line), step_load(line, Sampling(num_ctx=2048))] == ["warm", "cold"]
    assert line.backend.window(MODEL, Sampling(num_ctx=10**6)) == 131072


@pytest.mark.parametrize(
    ("routes", "seconds", "load"),
    [
        (running(), 0.9, "warm"),
        (running(), 5, "cold"),
        (running(expires_at="2001-01-01T00:00:00.123456789Z"), 0.1, "cold"),
        (running("same-weights"), 0.1, "warm"),
        (running("other"), 1, "cold"),
        ({"/api/ps": Raw("", 404)}, 0.1, "warm"),
        ({"/api/ps": Raw("", 404)}, 1, "cold"),
        ({"/api/ps": Raw("", 404)}, 0, None),
    ],
)
def test_the_list_of_running_models_is_checked_against_timings(dial, routes, seconds, load):
    assert step_load(dial("ollama", loaded_in(seconds), script={"routes": routes})) == load


def test_a_server_with_only_chat_is_asked_once(dial, api):
    line = dial(api, "a", "b", script={"only_chat": True})
    step_load(line), step_load(line)
    probes = [path for path in line.paths if "chat" not in path]
    assert len(probes) == len(set(probes))
    assert line.backend.describe(MODEL).capabilities is None


def test_ollama_describes_and_lists(dial):
    facts = {"general.architecture": "llama", "general.basename": "Smol", "llama.vocab_size": 7}
    shown = {"model_info": facts, "parameters": "num_ctx    1024", "capabilities": ["tools"]}
    line = dial("ollama", script={"routes": {"/api/show": Raw(shown)}, "loaded": True})
    (info,) = line.backend.models()
    assert (info.lineage, info.capabilities, info.loaded) == ("llama Smol vocab:7", {"tools"}, True)
    assert (info.size, info.parameters) == (10**9, "8B")
    assert line.backend.window("SCRIPTED", PLAIN) == 1024


def test_only_ollama_is_sure_that_a_model_is_unknown(dial):
    with pytest.raises(UnknownModelError, match=f"Did you mean {MODEL}.*agent pull"):
        dial("ollama").backend.describe("scriptd")
    assert dial("openai").backend.describe("scriptd").name == "scriptd"


def test_a_plain_openai_host_gets_only_standard_routes(dial):
    line = dial("openai", "a")
    assert step_load(line) is None
    assert (line.backend.is_free(MODEL), line.backend.version()) == (False, None)
    assert line.paths == ["/v1/models", "/v1/chat/completions"]


def test_llama_server_serves_one_model_under_any_name(dial):
    meta = {"n_ctx": 2048, "n_vocab": 49152}
    routes = {
        "/v1/models": Raw({"data": [{"id": "m.gguf", "owned_by": "llamacpp", "meta": meta}]}),
        "/props": Raw({"chat_template_caps": {"supports_tools": False}}),
    }
    backend = dial("openai", script={"routes": routes}).backend
    info = backend.describe("any")
    assert (info.lineage, info.capabilities) == ("m.gguf vocab:49152", {"completion"})
    assert (backend.window("any", PLAIN), backend.load_state("any", PLAIN)) == (2048, "warm")
    assert backend.is_free("any")


def test_llama_server_is_cold_while_it_loads(dial):
    loading = {"/v1/models": Raw({"error": {"message": "Loading model"}}, 503)}
    line = dial("openai", Fail(503, "Loading model"), "ok", script={"routes": loading})
    assert step_load(line) == "cold"
    line.server.routes.clear()
    assert line.backend.window(MODEL, PLAIN) == 4096


def test_ollama_behind_v1_is_asked_natively(dial):
    routes = {"/v1/models": Raw({"data": [{"id": MODEL, "owned_by": "library"}]})}
    backend = dial("openai", script={"routes": routes}).backend
    assert backend.describe(MODEL).capabilities == {"completion", "tools"}
    assert backend.load_state(MODEL, PLAIN) == "cold"
    assert backend.window(MODEL, Sampling(num_ctx=9000)) == 4096


def test_a_cloud_model_is_not_free(dial):
    routes = {"/api/show": Raw({"remote_host": "https://cloud.invalid"})}
    assert dial("ollama").backend.is_free(MODEL)
    assert not dial("ollama", script={"routes": routes}).backend.is_free(MODEL)


def test_a_window_that_we_set_is_not_asked_about_again(dial):
    line = dial("ollama", "a", "b")
    assert [step_load(line, Sampling(num_ctx=2048)) for _ in range(2)] == ["cold", "warm"]
    assert line.paths == ["/api/show", "/api/ps", "/api/version", "/api/chat", "/api/chat"]


def test_a_modelfiles_sampling_holds_behind_v1(dial):
    routes = {
        "/v1/models": Raw({"data": [{"id": MODEL, "owned_by": "library"}]}),
        "/api/show": Raw({"parameters": 'stop   "top_p 1"\ntemperature   0.6\ntop_p   0.95'}),
    }
    line = dial("openai", "a", "b", script={"routes": routes})
    step_load(line), step_load(line, Sampling(temperature=0))
    sent = [(body["temperature"], body["top_p"]) for body in line.server.chats]
    assert sent == [(0.6, 0.95), (0, 0.95)]
