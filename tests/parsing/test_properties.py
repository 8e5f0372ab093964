import json

from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from agent_cli.core.messages import ToolCall
from agent_cli.parsing.extract import extract
from agent_cli.parsing.gate import Gate
from agent_cli.parsing.thinking import Sifter
from tests.parsing.reader import SPECS, on_screen, read, stream

FRAGMENTS = [
    *"{}[]()\"',:=\n `\\",
    *("<tool_call>", "</tool_call>", "[TOOL_CALLS]", "<|python_tag|>", "```json\n", "```"),
    *("<function=add>", "</function>", "<parameter=a>", "</parameter>", '<|"|>', "call:add"),
    *("<think>", "</think>", "<|channel|>", "commentary to=add", "<|message|>", "<arg_key>"),
    *('{"name": "add", "arguments": ', '"a": ', "add(", "tag_note", "1e999", "null", "**", "\0"),
    *("[THINK]", "[/THINK]", "<|channel>thought", "<channel|>", "<|end|>", "<answer>", "~~~", ". "),
    *(
        "<0xC3>",
        "<0xA9>",
        "<|start|>assistant",
        "<|channel|>final<|message|>",
        '<invoke name="add">',
    ),
]
NOISE = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=30).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | NOISE,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)


def test_a_key_that_comes_twice_loses_nothing():
    first, second = (f'"name": "add", "arguments": {{"a": {n}, "b": 2}}' for n in (1, 5))
    calls = read(f"<tool_call>[{{{first}, {second}}}]</tool_call>").message.tool_calls
    assert [call.arguments["a"] for call in calls] == [1, 5]
    (call,) = read('{"name": "add", "arguments": {"a": 1, "a": 5, "b": 2}}').message.tool_calls
    assert call.unparsed


def test_a_repair_that_would_change_a_value_is_refused():
    found = extract(
        '<tool_call>{"name": "add", "arguments": {"a": 2*3, "b": 1}}</tool_call>', SPECS
    )
    assert all(call.arguments["a"] == "2*3" for call in found.calls)
    assert found.calls or found.fault == "unreadable"


@seed(1)
@settings(max_examples=1500, deadline=None, database=None)
@given(NOISE)
def test_no_text_raises(text):
    reading = read(text)
    assert reading.message.tool_calls or reading.fault or reading.message.content.strip()


@seed(2)
@settings(max_examples=300, deadline=None, database=None)
@given(st.sampled_from(list(SPECS)), st.dictionaries(st.sampled_from(["a", "tags"]), VALUES))
def test_coercion_never_raises_or_drops_a_value(name, arguments):
    (call,) = read("", [ToolCall(name, arguments)]).message.tool_calls
    assert {key for key, value in arguments.items() if value} <= call.arguments.keys()


@seed(3)
@settings(max_examples=200, deadline=None, database=None)
@given(st.text(max_size=20), st.data())
def test_a_whole_call_is_read_exactly_and_a_cut_one_never(title, data):
    arguments = {"title": title, "tags": ["x"]}
    text = "<tool_call>" + json.dumps({"name": "tag_note", "arguments": arguments})
    assert [call.arguments for call in extract(text, SPECS).calls] == [arguments]
    assert not extract(text[: data.draw(st.integers(0, len(text) - 1))], SPECS).calls


@seed(4)
@settings(max_examples=300, deadline=None, database=None)
@given(NOISE, st.integers(1, 9))
def test_streaming_never_shows_a_call_tag(noise, size):
    text = f'Well. {noise}\n<tool_call>{{"name": "get_time", "arguments": {{}}}}</tool_call>'
    assert "<tool_call" not in on_screen(stream(Gate(SPECS), text, size))


@seed(5)
@settings(max_examples=1000, deadline=None, database=None)
@given(NOISE, st.integers(1, 9))
def test_where_the_stream_is_cut_changes_nothing(text, size):
    whole, cut = Sifter(), Sifter()
    whole.feed(text, last=True)
    for at in range(0, len(text), size):
        cut.feed(text[at : at + size])
    cut.feed("", last=True)
    assert "".join(cut.prose) == "".join(whole.prose)
    assert "".join(cut.thinking) == "".join(whole.thinking)


@seed(6)
@settings(max_examples=200, deadline=None, database=None)
@given(st.text(max_size=20) | NOISE, st.sampled_from([None, 2]), st.integers(0, 2), st.booleans())
@example('0<|"|><|"|>', None, 0, False)
def test_a_call_in_a_source_never_runs(title, indent, escapings, only_ascii):
    arguments = {"title": title, "tags": ["x"]}
    source = json.dumps({"arguments": arguments, "name": "tag_note"}, indent=indent)
    for _ in range(escapings):
        source = json.dumps({"text": source}, ensure_ascii=only_ascii)
    text = "<tool_call>" + json.dumps({"name": "tag_note", "arguments": arguments})
    assert read(text).message.tool_calls
    assert not read(text, sources=[source]).message.tool_calls
