"""Keys, foreign pages, limits and fields that cannot be honoured."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from agent_cli.core.toolkit import stop_requested
from agent_cli.serve.admission import MAX_BODY_BYTES
from tests.scripted import Say, call

USER = {"role": "user", "content": "Hi"}
CALL = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "add"}}]}


def parts(**part):
    return {"messages": [{"role": "user", "content": [part]}]}


def function(**fields):
    return {"type": "function", "function": {"name": "f", **fields}}


WRONG = [
    ({"n": 2}, "n"),
    ({"logprobs": True}, "logprobs"),
    ({"logit_bias": {"5": 1}}, "logit_bias"),
    ({"functions": 5}, "functions"),
    ({"grammar": "root ::= 'yes'"}, "grammar"),
    ({"top_k": "many"}, "top_k"),
    ({"temperature": "hot"}, "temperature"),
    ({"max_tokens": 0}, "max_tokens"),
    ({"messages": []}, "messages"),
    ({"messages": [{"role": "assistant", "content": "Hi"}]}, "messages"),
    ({"messages": [5]}, "messages[0]"),
    ({"messages": [USER, {"role": "assistant", "content": "He"}]}, "messages"),
    ({"messages": [USER, CALL]}, "messages"),
    ({"messages": [USER, {"role": "tool", "content": "5"}]}, "messages[1].tool_call_id"),
    (parts(type="input_audio"), "messages[0].content[0].type"),
    (parts(type="file", file={"file_id": "f"}), "messages[0].content[0].file"),
    (parts(type="file", file={"file_data": "a"}), "messages[0].content[0].file.file_data"),
    (
        parts(type="file", file={"filename": "a.pdf", "file_data": "AAAA"}),
        "messages[0].content[0].file",
    ),
    (parts(type="text"), "messages[0].content[0].text"),
    (parts(type="image_url", image_url={"url": "a.png"}), "messages[0].content[0].image_url"),
    (parts(type="image_url", image_url={"url": "data:image/png;base64,AA"}), "messages[0].content"),
    ({"tools": [{"type": "custom"}]}, "tools[0].type"),
    ({"tools": [function(), function()]}, "tools"),
    ({"tools": [function(parameters={"type": "dict"})]}, "tools[0].function.parameters"),
    ({"tool_choice": function()}, "tool_choice"),
    ({"tool_choice": "any"}, "tool_choice.type"),
    ({"response_format": {"type": "json_schema"}}, "response_format.json_schema"),
    (
        {"response_format": {"type": "json_schema", "json_schema": {"schema": {"type": 1}}}},
        "response_format.json_schema.schema",
    ),
]


def test_a_wrong_field_is_refused_by_name(serve, stream):
    site = serve()
    for fields, name in WRONG:
        response = site.post(stream=stream, **fields)
        error = response.json()["error"]
        assert (response.status_code, error["param"]) == (400, name)
        assert name in error["message"]
    assert site.model.chats == []


def test_a_wrong_body_or_route(serve):
    site = serve()
    for body in (b"", b"[]", b"\xff", b"[" * 100_000):
        assert site.http.post("chat/completions", content=body).status_code == 400
    assert "POST /v1/chat/completions" in site.http.post("assistants").json()["error"]["message"]


def test_any_text_passes(serve):
    body = rb'{"messages": [{"role": "user", "content": "\ud83d \u0000"}], "stream": true}'
    response = serve("a\u2028b").http.post("chat/completions", content=body)
    assert r'"a\u2028b"' in response.text


def test_the_key(serve):
    site = serve("ok", key="s3cret")
    for header in (b"", b"Bearer", b"Bearer s3cre", b"Basic s3cret", "Bearer 鍵".encode()):
        assert site.post({"authorization": header}).status_code == 401
    assert site.http.get("models").status_code == 401
    assert site.http.get(site.url.replace("/v1", "/health")).status_code == 200
    assert site.post({"authorization": "bearer s3cret", "host": "office.example"}).is_success
    assert "s3cre" not in f"{site.model.requests}{site.served}"


def test_with_no_key_no_web_page_is_served(serve):
    site = serve("ok", "ok")
    for name, value in [
        ("host", "page.example"),
        ("host", "127.0.0.1.page.example:8765"),
        ("origin", "https://page.example"),
        ("origin", "http://localhost:3000"),
        ("origin", "null"),
    ]:
        assert site.post({name: value}).status_code == 403
    assert site.post({"host": "[::1]:8765"}).is_success
    assert site.post({"host": "localhost:8765", "origin": "http://localhost:8765"}).is_success


def test_too_large_a_body(serve):
    site, body = serve(), b" " * (MAX_BODY_BYTES + 1)
    for content in (body, iter([body])):
        assert site.http.post("chat/completions", content=content).status_code == 413


def test_a_full_queue(serve):
    go = threading.Event()
    site = serve(Say("ok", wait=go), "ok", "ok", max_turns=1, max_queue=1)
    with ThreadPoolExecutor() as pool:
        asked = [pool.submit(site.post) for _ in range(3)]
        site.until(lambda: site.served)
        go.set()
    assert sorted(each.result().status_code for each in asked) == [200, 200, 429]
    assert (site.model.most_open_chats, site.post().status_code) == (1, 200)


def test_stalled_uploads_take_no_place(serve):
    site = serve("ok", max_turns=1, max_queue=1)
    half = b"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: 90\r\n\r\n{"
    with ExitStack() as stack:
        for _ in range(20):
            address = ("127.0.0.1", site.http.base_url.port)
            stack.enter_context(socket.create_connection(address)).sendall(half)
        assert site.http.get("models").is_success
        assert site.post().is_success


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#"},
        {"$schema": 5},
        {"$schema": ["a"]},
        {"properties": {"a": {"$ref": "#/properties/a"}}},
        {
            "properties": {"a": {"$ref": "#/$defs/b"}},
            "$defs": {"b": {"allOf": [{"$ref": "#/$defs/b"}]}},
        },
        {"properties": {"a": {"$ref": "#/required"}}, "required": ["a"]},
    ],
)
def test_a_bad_schema_is_refused_with_its_tool_s_name(serve, schema):
    site = serve(call("lookup", a=1), '{"a": 1}')
    response = site.post(tools=[function(name="lookup", parameters=schema)])
    assert (response.status_code, "lookup" in response.text) == (400, True)
    form = {"type": "json_schema", "json_schema": {"schema": schema}}
    assert site.post(response_format=form).status_code == 400
    assert site.model.chats == []


def test_a_schema_of_a_tree_passes(serve):
    tree = {"properties": {"children": {"type": "array", "items": {"$ref": "#"}}}}
    assert serve("ok").post(tools=[function(parameters=tree)]).is_success


def hang_up_when(site, condition, stream):
    flag = str(stream).lower()
    body = f'{{"stream": {flag}, "messages": [{{"role": "user", "content": "Hi"}}]}}'
    head = f"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
    with socket.create_connection(("127.0.0.1", site.http.base_url.port)) as connection:
        connection.sendall(f"{head}\r\n\r\n{body}".encode())
        site.until(condition)
    site.until(lambda: site.served)
    assert site.served[0].hung_up


def test_a_hang_up_ends_the_model_s_request_and_frees_its_place(serve, stream):
    site = serve(Say("Never.", wait=threading.Event()), "ok", max_turns=1, max_queue=0)
    hang_up_when(site, lambda: site.model.open_chats, stream)
    site.until(lambda: site.model.hang_ups)
    assert site.post().is_success


def test_a_hang_up_stops_the_tool(serve, stream):
    states = []

    def wait():
        """Wait."""
        states.append("entered")
        site.until(stop_requested)
        states.append("left")

    site = serve(call("wait"), tools=[wait])
    hang_up_when(site, lambda: states, stream)
    site.until(lambda: "left" in states)
    assert len(site.model.chats) == 1
