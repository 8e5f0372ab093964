"""What LM Studio, llama-server's router and vLLM tell, and how their replies are read."""

from contextlib import closing

import pytest

from agent_cli.backends.base import Request
from agent_cli.backends.connect import connect
from agent_cli.core.errors import CancelledError, LimitError
from agent_cli.core.messages import Message
from agent_cli.core.settings import Prices, Sampling, Server
from tests.scripted import MODEL, Raw, Say

PLAIN = Sampling()


def listing(owner, *names):
    return Raw({"data": [{"id": name, "owned_by": owner} for name in names]})


def studio(*instances):
    chat = {
        "key": MODEL,
        "type": "llm",
        "params_string": "26B-A4B",
        "max_context_length": 262144,
        "loaded_instances": list(instances),
        "capabilities": {"trained_for_tool_use": True, "reasoning": {"default": "on"}},
    }
    return Raw({"models": [chat, {"key": "vectors", "type": "embedding"}]})


def test_lm_studio_is_asked_again_once_it_has_loaded(dial):
    routes = {
        "/v1/models": listing("organization_owner", MODEL, "vectors"),
        "/api/v1/models": studio(),
    }
    line = dial("openai", "ok", script={"routes": routes})
    chat, vectors = line.backend.models()
    assert (chat.parameter_count, chat.max_context, chat.loaded) == (26 * 10**9, 262144, False)
    assert chat.capabilities == {"completion", "tools", "thinking"}
    assert vectors.capabilities == {"embedding"}
    assert line.backend.window(MODEL, PLAIN) == 4096
    line.server.routes["/api/v1/models"] = studio({"id": MODEL, "config": {"context_length": 9000}})
    line.ask()
    assert line.backend.window(MODEL, PLAIN) == 9000


def test_the_router_loads_only_the_model_that_is_chosen(httpx_mock):
    def entries(state, **facts):
        entry = {"owned_by": "llamacpp", "status": {"value": "unloaded"}}
        return {
            "data": [
                entry | {"id": "a/b", "status": {"value": state}, **facts},
                entry | {"id": "c"},
            ]
        }

    host = "http://router.invalid"
    caps = {"chat_template_caps": {"supports_tools": True}, "chat_template": "enable_thinking"}
    meta = {"n_params": 352_379_904, "n_ctx": 2048}
    httpx_mock.add_response(url=f"{host}/v1/models", json=entries("unloaded"))
    httpx_mock.add_response(url=f"{host}/props?model=a%2Fb", json=caps)
    httpx_mock.add_response(url=f"{host}/v1/models", json=entries("loaded", meta=meta))
    with closing(connect(Server(f"{host}/v1", "openai"))) as backend:
        assert [model.loaded for model in backend.models()] == [False, False]
        assert len(httpx_mock.get_requests()) == 1
        info = backend.describe("a/b")
        assert httpx_mock.get_requests()[1].extensions["timeout"]["read"] == 600
        assert (info.parameters, backend.window("a/b", PLAIN)) == ("352M", 2048)
        assert info.capabilities == {"completion", "tools", "thinking"}


@pytest.mark.parametrize(
    ("name", "billions"),
    [
        ("Qwen/Qwen3-1.7B", 1.7),
        ("gemma-4-26B-A4B-it", 26),
        ("Mixtral-8x7B-v0.1", 56),
        ("SmolLM2-360M-Instruct-4bit", 0.36),
        ("Qwen2.5-7B-Instruct-1M", 7),
        ("big-model-1m", 0),
        ("gpt-4o-mini", 0),
    ],
)
def test_the_size_is_read_from_the_name_where_no_route_tells(dial, name, billions):
    backend = dial("openai", script={"routes": {"/v1/models": listing("vllm", name)}}).backend
    assert (backend.describe(name).parameter_count or 0) == round(billions * 1e9)


@pytest.mark.parametrize(
    ("thought", "content"), [('{"a": 1}', '{"a": 1}'), ('{"b": 1}', ""), ("Hm", "")]
)
def test_reasoning_that_fits_the_schema_is_the_answer(dial, api, thought, content):
    line = dial(api, Say("", thinking=thought))
    assert line.ask(schema={"type": "object", "required": ["a"]}).message.content == content


def test_a_models_own_presence_penalty_is_lifted_while_it_copies(dial, api):
    line = dial(api, "a", "b", "c", script={"routes": {"/v1/models": listing("library", MODEL)}})
    line.backend.describe(MODEL)
    line.ask(copies=True)
    line.ask(copies=True, sampling=Sampling(presence_penalty=0.5))
    line.ask()
    sent = [body.get("options", body).get("presence_penalty") for body in line.server.chats]
    assert sent == [0, 0.5, None]


@pytest.mark.parametrize("stop", [GeneratorExit, KeyboardInterrupt])
def test_a_reply_that_is_stopped_early_is_counted_and_charged(dial, api, stop):
    line = dial(api, Say(["one", " two", " three"]), prices=Prices(1e6, 1e6), max_cost=1)
    stream = line.backend.chat(Request(MODEL, [Message("user", "hi")]))
    next(stream), next(stream)
    with pytest.raises(stop):
        stream.throw(stop)
    assert line.backend.stopped_step.output_tokens == 2
    with pytest.raises(LimitError):
        line.ask()


def test_a_cancelled_reply_is_counted(dial, api):
    line = dial(api, Say(["one", " two"], gap=0.2))
    stream = line.backend.chat(Request(MODEL, [Message("user", "hi")]))
    next(stream)
    line.backend.cancel()
    with pytest.raises(CancelledError):
        list(stream)
    assert line.backend.stopped_step.output_tokens >= 1


def test_a_hosted_servers_long_piece_counts_as_many_tokens(dial):
    line = dial("openai", Say(["word " * 80, "more"]))
    with closing(line.backend.chat(Request(MODEL, [Message("user", "hi")]))) as stream:
        next(stream)
    assert line.backend.stopped_step.output_tokens == 100
