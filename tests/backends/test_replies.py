import json
import random

import pytest

from agent_cli.backends.base import ToolSpec
from agent_cli.backends.openai_draft import OpenAIDraft
from agent_cli.backends.response_lines import TooLargeError, split_lines
from agent_cli.core.errors import ServerError
from agent_cli.core.events import Notice, TextDelta
from agent_cli.core.messages import Message, ToolCall
from agent_cli.core.settings import Sampling
from tests.scripted import MODEL, Fail, Raw, Say

ADD = ToolSpec("add", "Add.", {"type": "object", "properties": {"a": {"type": "integer"}}})
AWKWARD = "東京\u2028は\u0085晴れ 🌞"


@pytest.mark.parametrize("wire_piece", [1, 7, None])
def test_a_reply_survives_any_cut_of_its_bytes(dial, api, wire_piece):
    calls = [("add", {"a": AWKWARD}), ("now", {})]
    line = dial(api, Say(AWKWARD, calls, "hmm", piece=3, wire_piece=wire_piece, tokens=(12, 34)))
    reply = line.ask()
    assert (reply.message.content, reply.message.thinking) == (AWKWARD, "hmm")
    assert [(call.name, call.arguments) for call in reply.message.tool_calls] == calls
    assert "".join(e.text for e in line.events if isinstance(e, TextDelta)) == AWKWARD
    step = reply.step
    assert (step.input_tokens, step.output_tokens, step.request_id) == (12, 34, "req-1")
    assert not reply.cut_off


@pytest.mark.parametrize("text", ['{"a": 1', "[1]", "a=1", '{"a": NaN}', '{"a": "\\ud83d"}'])
def test_arguments_that_are_no_object_are_kept_as_they_came(dial, api, text):
    (call,) = dial(api, Say(calls=[("add", text)], piece=2)).ask().message.tool_calls
    assert (call.arguments, call.unparsed) == ({}, text)


def test_the_token_limit_is_reported(dial, api):
    assert dial(api, Say("half a", end="length")).ask().cut_off


def test_a_call_cut_off_before_its_arguments_is_not_an_empty_call(dial):
    (call,) = dial("openai", Say(calls=[("add", "")], end="length")).ask().message.tool_calls
    assert call.unparsed == ""


def test_requests_share_one_connection(dial, api):
    line = dial(api, Fail(503), "one", "two")
    line.backend.describe(MODEL), line.ask(), line.ask()
    assert len({seen.port for seen in line.server.requests}) == 1


def test_what_ollama_is_sent(dial):
    line = dial("ollama", "ok")
    sampling = Sampling(temperature=0, num_ctx=2048, max_tokens=9, think=True, keep_alive=-1)
    line.ask(
        Message("user", "a\udcff", images=("data:image/png;base64,QUJD",)),
        Message("assistant", "", "hmm", (ToolCall("add", {"a": 1}, "c1"),)),
        Message("tool", "1", tool_call_id="c1", tool_name="add"),
        sampling=sampling,
        tools=[ADD],
        stop=["END"],
    )
    call = {"id": "c1", "function": {"name": "add", "arguments": {"a": 1}}}
    function = {"name": "add", "description": "Add.", "parameters": ADD.parameters}
    assert line.server.chats == [
        {
            "model": MODEL,
            "messages": [
                {"role": "user", "content": "a?", "images": ["QUJD"]},
                {"role": "assistant", "content": "", "thinking": "hmm", "tool_calls": [call]},
                {"role": "tool", "content": "1", "tool_name": "add", "tool_call_id": "c1"},
            ],
            "tools": [{"type": "function", "function": function}],
            "think": True,
            "options": {"temperature": 0, "num_predict": 9, "num_ctx": 2048, "stop": ["END"]},
            "keep_alive": -1,
            "stream": True,
            "truncate": False,
            "shift": False,
        }
    ]


def test_a_schema_turns_ollamas_thinking_off(dial):
    line = dial("ollama", "{}")
    line.ask(schema={"type": "object"})
    assert (line.server.chats[0]["format"], line.server.chats[0]["think"]) == (
        {"type": "object"},
        False,
    )


@pytest.mark.parametrize(
    ("api", "refusal", "field"),
    [
        ("ollama", Fail(400, '"x" does not support thinking'), "think"),
        ("openai", Fail(400, '"x" does not support thinking'), "reasoning_effort"),
        ("openai", Fail(400, "Unrecognized request argument: stream_options"), "stream_options"),
        ("openai", Fail(422, "no"), "stream_options"),
        ("openai", Fail(400, "Use 'max_completion_tokens' instead."), "max_tokens"),
    ],
)
def test_a_refused_optional_field_is_left_out_from_then_on(dial, api, refusal, field):
    line = dial(api, refusal, "one", "two")
    for _ in range(2):
        line.ask(sampling=Sampling(think=True, max_tokens=9))
    assert [field in body for body in line.server.chats] == [True, False, False]
    assert ("max_completion_tokens" in line.server.chats[2]) == (field == "max_tokens")
    assert sum(isinstance(event, Notice) for event in line.events) == 1


def events(*deltas):
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
    return "".join(f"data: {json.dumps(chunk)}\r\n\r\n" for chunk in chunks) + "data:[DONE]\r\n"


def fragment(arguments, name=None, **fields):
    return {"tool_calls": [{**fields, "function": {"name": name, "arguments": arguments}}]}


ONE, TWO = '{"a": 1}', '{"a": 2}'
QUIRKS = {
    "no index": [fragment('{"a"', "add", id="x"), fragment(": 1}"), fragment(TWO, "add", id="y")],
    "index always 0": [fragment(ONE, "add", id=n, index=0) for n in "x"]
    + [fragment("", "add", id="y", index=0), fragment(TWO, index=0)],
    "id and name repeated": [
        fragment(piece, "add", id=call_id, index=index)
        for index, call_id, piece in [(0, "x", '{"a":'), (0, "x", "1}"), (1, "y", TWO)]
    ],
    "no ids": [fragment(ONE, "add", id="", index=0), fragment(TWO, "add", index=1)],
    "no ids and no index": [fragment(ONE, "add"), fragment(TWO, "add")],
    "one id for all": [
        fragment(ONE, "add", id="x", index=0),
        fragment(TWO, "add", id="x", index=1),
    ],
    "objects": [fragment({"a": 1}, "add", id="x"), fragment({"a": 2}, "add", id="y")],
    "interleaved": [
        fragment("", "add", id="x", index=0),
        fragment("", "add", id="y", index=1),
        fragment(ONE, index=0),
        fragment(TWO, index=1),
    ],
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_fragments_join_into_the_same_two_calls(dial, quirk):
    calls = (
        dial("openai", Raw(": keep-alive\n\n" + events(*QUIRKS[quirk]))).ask().message.tool_calls
    )
    assert [(call.name, call.arguments) for call in calls] == [("add", {"a": n}) for n in (1, 2)]
    assert len({call.id for call in calls} - {""}) == 2


@pytest.mark.parametrize("name", ["reasoning", "reasoning_content"])
def test_what_the_server_attached_to_a_call_goes_back(dial, name):
    signed = fragment("", "now", id="x", extra_content={"signature": "s"})
    line = dial("openai", Raw(events({name: "hmm"}, signed)), "ok")
    line.ask(line.ask().message)
    call = {"id": "x", "type": "function", "function": {"name": "now", "arguments": "{}"}}
    assert line.server.chats[1]["messages"] == [
        {
            "role": "assistant",
            "content": None,
            name: "hmm",
            "tool_calls": [{**call, "extra_content": {"signature": "s"}}],
        }
    ]


def test_a_server_that_does_not_stream(dial):
    whole = {"choices": [{"message": {"content": "hi"}}], "usage": {"prompt_tokens": 3}}
    reply = dial("openai", Raw(json.dumps(whole, indent=2))).ask()
    assert (reply.message.content, reply.step.input_tokens) == ("hi", 3)


def test_a_surrogate_pair_in_two_deltas_is_joined(dial):
    line = dial("openai", Raw(events({"content": "\ud83c"}, {"content": "\udf1e"})))
    assert line.ask().message.content == "🌞"


def test_lines_do_not_depend_on_chunking():
    dice = random.Random(1)
    for _ in range(200):
        data = bytes(dice.choices(b"ab\n\r\x85", k=40))
        cuts = sorted(dice.sample(range(41), 6))
        chunks = [data[a:b] for a, b in zip([0, *cuts], [*cuts, 40], strict=True)]
        assert list(split_lines(chunks)) == [s.strip() for s in data.split(b"\n") if s.strip()]


@pytest.mark.parametrize("chunks", [[b"x" * 6, b"x" * 6], [b"x" * 11 + b"\nok\n"]])
def test_a_line_is_bounded(chunks):
    with pytest.raises(TooLargeError):
        list(split_lines(chunks, limit=10))


def test_fields_of_any_type_give_a_reply_or_a_server_error(dial, api):
    dice = random.Random(2)
    keys = ["message", "choices", "delta", "content", "tool_calls", "function", "arguments"]
    keys += ["name", "id", "index", "usage", "prompt_tokens", "done", "load_duration", "error"]

    def value(depth):
        if depth == 0 or dice.random() < 0.2:
            return dice.choice([None, True, -1, 1.5, "", "x", [], {}])
        inner = {key: value(depth - 1) for key in dice.sample(keys, 4)}
        return dice.choice([inner, [inner]])

    line, outcomes = dial(api, retries=0), set()
    for _ in range(80):
        text = json.dumps(value(4))
        line.server.add(Raw(f"data: {text}\n\ndata: [DONE]\n" if api == "openai" else text))
        try:
            outcomes.add(type(line.ask().message.content))
        except ServerError:
            outcomes.add(ServerError)
    assert outcomes == {str, ServerError}


def test_keep_alives_are_not_progress():
    draft = OpenAIDraft()
    for line in (": ping", "event: ping", 'data: {"choices": [{"delta": {"role": "assistant"}}]}'):
        assert list(draft.read(line)) == []
    assert draft.size == 0
