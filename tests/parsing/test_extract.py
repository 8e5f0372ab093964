import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from agent_cli.backends.base import Reply
from agent_cli.calling.aids import AIDS
from agent_cli.core.events import TextDelta
from agent_cli.core.messages import Message, ToolCall
from agent_cli.core.turns import Step
from agent_cli.parsing.extract import extract
from agent_cli.parsing.gate import Gate
from agent_cli.parsing.reading import read_reply
from agent_cli.tools.tool import Tool
from tests.talk import TOOLS

SPECS = {tool.name: tool.spec for tool in map(Tool.from_function, TOOLS)}
FRAGMENTS = [
    *"{}[]()\"',:=\n `\\",
    *("<tool_call>", "</tool_call>", "[TOOL_CALLS]", "<|python_tag|>", "```json\n", "```"),
    *("<function=add>", "</function>", "<parameter=a>", "</parameter>", '<|"|>', "call:add"),
    *("<think>", "</think>", "<|channel|>", "commentary to=add", "<|message|>", "<arg_key>"),
    *('{"name": "add", "arguments": ', '"a": ', "add(", "tag_note", "1e999", "null", "**", "\0"),
]
NOISE = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=30).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | NOISE,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)
SYNTAXES = {
    "deepseek": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>add\n"
    '```json\n{"a": 1, "b": 2}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>',
    "glm": "<tool_call>add\n<arg_key>a</arg_key><arg_value>1</arg_value>"
    "<arg_key>b</arg_key><arg_value>2</arg_value></tool_call>",
    "kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.add:0"
    '<|tool_call_argument_begin|>{"a": 1, "b": 2}<|tool_call_end|>',
    "llama": '<function=add>{"a": 1, "b": 2}</function>',
    "mistral": '[TOOL_CALLS]add[ARGS]{"a": 1, "b": 2}',
    "phi": 'functools[{"name": "add", "arguments": {"a": 1, "b": 2}}]',
    "react": 'Action: add\nAction Input: {"a": 1, "b": 2}',
    "python quotes": "<tool_call>{'name': 'add', 'arguments': {'a': 1, 'b': 2,}}</tool_call>",
    "lost bracket": '<tool_call>{"name": "add", "arguments": {"a": 1, "b": 2}</tool_call>',
}


def read(text, *calls):
    reply = Reply(Message("assistant", text, tool_calls=calls), Step(0))
    return read_reply(reply, SPECS, (), AIDS)


@pytest.mark.parametrize("text", SYNTAXES.values(), ids=SYNTAXES)
def test_each_family_s_syntax(text):
    (call,) = read(text).message.tool_calls
    assert (call.name, call.arguments) == ("add", {"a": 1, "b": 2})
    assert call.repairs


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
    (call,) = read("", ToolCall(name, arguments)).message.tool_calls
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
    gate = Gate(SPECS)
    events = [e for at in range(0, len(text), size) for e in gate.feed(text[at : at + size])]
    shown = "".join(event.text for event in events if isinstance(event, TextDelta))
    assert text.startswith(shown)
    assert "<tool_call" not in shown
