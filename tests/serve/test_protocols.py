"""Ollama's routes, the Responses API, and requests as real clients send them."""

import json
from pathlib import Path

import openai
import pytest

from tests.scripted import MODEL, Fail, Raw, Say, call
from tests.serve.test_client_tools import QUESTION, TOOLS, offered
from tests.talk import add

REQUESTS = Path(__file__).with_name("requests")
ADD, STOCK = call("add", a=2, b=3), call("stock", item=5)
FUNCTIONS = [{"type": "function", **TOOLS[0]["function"]}]


def results(site):
    return [m["content"] for m in site.model.chats[-1]["messages"] if m["role"] == "tool"]


def send(site, name):
    request = json.loads((REQUESTS / f"{name}.json").read_text(encoding="utf-8"))
    return (
        site.http.post(site.root + request["route"], json=request["body"]).raise_for_status().json()
    )


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("system-message-only", "descale a kettle"),
        ("max-tokens-minus-one", "Say hello."),
        ("enable-thinking", "'think': False"),
        ("file-part", "The boiler code is 5821."),
    ],
)
def test_a_chat_as_some_client_sends_it(serve, name, sent):
    site = serve("Hello.", script={"capabilities": ["completion", "tools", "thinking"]})
    assert send(site, name)["choices"][0]["message"]["content"] == "Hello."
    assert sent in str(site.model.chats[0])


def test_the_other_requests(serve):
    site = serve("Hello.", "pi", call("switch_light", room="hall"))
    assert send(site, "responses-route")["output"][0]["content"][0]["text"] == "Hello."
    assert send(site, "completions-route")["choices"][0]["text"] == "pi"
    assert offered(site.model.chats[-1]) == []
    message = send(site, "legacy-functions")["choices"][0]["message"]
    assert message["function_call"] == {"name": "switch_light", "arguments": '{"room": "hall"}'}


def test_the_older_functions_finish_a_call(serve, stream):
    site, functions = serve(ADD, STOCK, "5, and 26."), [TOOLS[0]["function"]]
    choice = site.ask(QUESTION, functions=functions, stream=stream)
    assert choice.finish_reason == "function_call"
    reply = {"role": "assistant", "function_call": choice.message.function_call.model_dump()}
    result = {"role": "function", "name": "stock", "content": "26"}
    site.ask([*QUESTION, reply, result], functions=functions)
    assert results(site) == ["5", "26"]


def test_sampling_is_passed_on_and_loading_is_ignored(serve):
    site = serve("ok")
    passed = {"top_k": 5, "min_p": 0.1, "repeat_penalty": 1.2}
    assert site.post(**passed, num_ctx=99, keep_alive=0, mirostat=2, store=True).is_success
    assert site.model.chats[0]["options"] == passed
    assert "keep_alive" not in site.model.chats[0]


def test_each_call_has_its_own_chunk(serve):
    site = serve(Say(calls=[("stock", {"item": 5}), ("stock", {"item": 6})]))
    deltas = [chunk.choices[0].delta for chunk in site.create(QUESTION, tools=TOOLS, stream=True)]
    assert [len(delta.tool_calls) for delta in deltas if delta.tool_calls] == [1, 1]


def respond(site, stream, **fields):
    if not stream:
        return site.client.responses.create(model=MODEL, **fields)
    with site.client.responses.stream(model=MODEL, **fields) as events:
        seen = list(events)
    assert [event.sequence_number for event in seen] == list(range(len(seen)))
    text = "".join(event.delta for event in seen if event.type == "response.output_text.delta")
    assert text == seen[-1].response.output_text
    return seen[-1].response


def items(response):
    return [item.model_dump(exclude_none=True) for item in response.output]


def test_responses_with_our_tool_the_client_s_and_a_follow_up_on_other_copies(serve, stream):
    first = respond(serve(ADD, STOCK), stream, input=QUESTION, tools=FUNCTIONS)
    wanted = first.output[-1]
    assert (wanted.type, wanted.name, wanted.arguments) == ("function_call", "stock", '{"item": 5}')
    result = {"type": "function_call_output", "call_id": wanted.call_id, "output": "26"}
    chat = [*QUESTION, *items(first), result]
    site = serve(call("add", a=5, b=26), Say("It is 31.", piece=2))
    second = respond(site, stream, input=chat, tools=FUNCTIONS)
    assert (second.output_text, second.usage.total_tokens) == ("It is 31.", 30)
    site = serve("Yes.")
    respond(site, stream, input=[*chat, *items(second), {"role": "user", "content": "Sure?"}])
    assert results(site) == ["5", "26", "31"]


def test_responses_options(serve, stream):
    site = serve('{"a": 1}', Say("Long", end="length"), tools=[])
    form = {"type": "json_schema", "name": "a", "schema": {"type": "object"}}
    fields = {
        "instructions": "Be brief.",
        "text": {"format": form},
        "tools": [{"type": "web_search"}],
    }
    assert respond(site, stream, input="Hi", **fields).output_text == '{"a": 1}'
    assert site.model.chats[0]["messages"][0]["content"].startswith("Be brief.")
    cut = respond(site, stream, input="Hi", max_output_tokens=16)
    assert (cut.status, cut.incomplete_details.reason) == ("incomplete", "max_output_tokens")
    with pytest.raises(openai.BadRequestError, match="whole chat"):
        respond(site, stream, input="Hi", previous_response_id="resp_1")


def ollama(site, route, **fields):
    return site.http.post(f"{site.root}/api/{route}", json={"model": MODEL, **fields})


def ollama_chat(site, messages, stream, **fields):
    """The reply as a client that keeps no ids puts it together."""
    response = ollama(site, "chat", messages=messages, stream=stream, **fields)
    lines = list(map(json.loads, response.raise_for_status().text.splitlines()))
    assert [line["done"] for line in lines] == [False] * (len(lines) - 1) + [True]
    calls = [each for line in lines for each in line["message"].get("tool_calls", ())]
    return {
        "role": "assistant",
        "content": "".join(line["message"]["content"] for line in lines),
        "tool_calls": [{"function": each["function"]} for each in calls],
    }


def test_ollama_with_our_tool_the_client_s_and_a_follow_up(serve, stream):
    site = serve(ADD, STOCK, Say("5, and 26.", piece=2), "Yes.")
    first = ollama_chat(site, QUESTION, stream, tools=TOOLS)
    assert first["tool_calls"][0]["function"]["arguments"] == {"item": 5}
    chat = [*QUESTION, first, {"role": "tool", "content": "26"}]
    second = ollama_chat(site, chat, stream, tools=TOOLS)
    assert second["content"].startswith("5, and 26.")
    ollama_chat(site, [*chat, second, {"role": "user", "content": "Sure?"}], stream)
    assert results(site) == ["5", "26"]


def test_a_copy_that_lacks_the_record_offers_no_action_again(serve):
    first = ollama_chat(serve(ADD, STOCK, tools=[add]), QUESTION, False, tools=TOOLS)
    site = serve("26.", tools=[add], allow=["add"])
    ollama_chat(site, [*QUESTION, first, {"role": "tool", "content": "26"}], False, tools=TOOLS)
    assert offered(site.model.chats[0]) == ["stock"]


def test_ollama_results_are_matched_by_name(serve):
    site, calls = serve("ok"), [{"function": {"name": name}} for name in "ab"]
    given = [{"role": "tool", "tool_name": name, "content": name} for name in "ba"]
    ollama_chat(site, [*QUESTION, {"role": "assistant", "tool_calls": calls}, *given], False)
    assert results(site) == ["a", "b"]


def test_ollama_options(serve):
    site = serve('{"a": 1}', tools=[], script={"capabilities": ["completion", "vision"]})
    options = {"num_predict": -1, "top_k": 3, "num_ctx": 99}
    asked = [{"role": "user", "content": "Hi", "images": ["/9j/AAAA"]}]
    assert ollama_chat(site, asked, True, format="json", options=options)["content"] == '{"a": 1}'
    (body,) = site.model.chats
    assert (body["options"]["top_k"], body["messages"][-1]["images"]) == (3, ["/9j/AAAA"])
    assert "num_ctx" not in body["options"]


def test_generate_is_the_same_turn(serve):
    site = serve(ADD, "It is 5.")
    assert ollama(site, "generate").json()["done_reason"] == "load"
    reply = ollama(site, "generate", prompt="2 + 3?", stream=False).json()
    assert reply["response"].startswith("It is 5.") and reply["agent"]["calls"]


def test_an_error_in_a_stream_has_the_protocol_s_form(serve):
    site = serve(*[ADD, Say(wait=0.1, error="not found")] * 2)
    lines = ollama(site, "chat", messages=QUESTION).text.splitlines()
    assert "not found" in json.loads(lines[-1])["error"]
    *_, last = site.client.responses.create(model=MODEL, input=QUESTION, stream=True)
    assert "not found" in last.response.error.message


def test_ollama_s_lists_and_refusals(serve):
    site = serve(script={"capabilities": ["completion"], "loaded": True, "template": "OWN"})
    for route in ("tags", "ps"):
        assert site.http.get(f"{site.root}/api/{route}").json()["models"][0]["model"] == MODEL
    shown = ollama(site, "show")
    assert shown.json()["capabilities"] == ["completion", "tools"] and "OWN" not in shown.text
    assert site.http.head(site.root).is_success
    assert "On offer" in ollama(site, "show", model="other").json()["error"]
    assert "messages" in ollama(site, "chat", messages=5).json()["error"]
    for route in ("pull", "create", "copy", "push"):
        assert ollama(site, route).status_code == 403
    assert site.http.delete(f"{site.root}/api/delete").status_code == 403
    assert {seen.path for seen in site.model.requests} <= {"/api/tags", "/api/ps", "/api/show"}


@pytest.mark.parametrize(
    "path",
    ["/v1/responses", "/v1/completions", "/v1/embeddings", "/api/chat", "/api/embed", "/api/show"],
)
def test_every_route_is_behind_the_key_and_the_host_check(serve, path):
    keyed, open_site = serve(key="s3cret"), serve()
    assert keyed.http.post(keyed.root + path, json={}).status_code == 401
    foreign = {"host": "page.example"}
    assert open_site.http.post(open_site.root + path, json={}, headers=foreign).status_code == 403


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_plain_completion_is_passed_on(serve, api, stream):
    routes = {
        "/api/generate": Raw('{"response": "p"}\n{"response": "i", "done_reason": "length"}\n'),
        "/v1/completions": Raw(
            'data: {"choices": [{"text": "pi", "finish_reason": "length"}]}\n\n'
        ),
    }
    site = serve(api=api, script={"routes": routes})
    reply = site.client.completions.create(model=MODEL, prompt="a", suffix="z", stream=stream)
    choices = [chunk.choices[0] for chunk in (reply if stream else [reply])]
    assert ("".join(c.text for c in choices), choices[-1].finish_reason) == ("pi", "length")
    assert site.model.requests[-1].body["suffix"] == "z"
    assert ollama(site, "generate", prompt="a", raw=True, stream=False).json()["response"] == "pi"


def test_a_raw_prompt_never_becomes_a_chat(serve):
    assert ollama(serve(Fail(400)), "generate", prompt="a", raw=True).status_code in (404, 502)


def test_embeddings_are_passed_on(serve, api):
    models = {MODEL: ["completion"], "embed:latest": ["embedding"]}
    site = serve(api=api, script={"models": models, "embedder": lambda text: [len(text), 0.5]})
    data = site.client.embeddings.create(model="embed", input=["a", "bcd"]).data
    assert [each.embedding for each in data] == [[1, 0.5], [3, 0.5]]
    assert ollama(site, "embed", model="embed", input="ab", dimensions=1).json()["embeddings"] == [
        [1]
    ]
    assert ollama(site, "embeddings", model="embed", prompt="ab").json() == {"embedding": [2, 0.5]}
    assert ollama(site, "embed", model="other", input="ab").status_code == 404
    assert ollama(site, "embeddings", model="embed", prompt=[]).status_code == 400
