"""Calls written as text: each family's syntax, and where in a reply one is meant."""

import json

import pytest

from agent_cli.core.messages import ToolCall
from agent_cli.parsing.quoted import is_quoted
from tests.parsing.reader import SPECS, outcome, read

ARGUMENTS = '{"a": 1, "b": 2}'
JSON = f'{{"name": "add", "arguments": {ARGUMENTS}}}'
TAGGED = f"<tool_call>\n{JSON}\n</tool_call>"
ADD = [("add", {"a": 1, "b": 2})]


def invoke(prefix):
    parameter = '<{0}parameter name="{1}">{2}</{0}parameter>\n'.format
    body = parameter(prefix, "a", 1) + parameter(prefix, "b", 2)
    call = f'<{prefix}invoke name="add">\n{body}</{prefix}invoke>'
    return f"<{prefix}function_calls>\n{call}\n</{prefix}function_calls>"


SYNTAXES = [
    JSON,
    TAGGED,
    *map(invoke, ["", "mm:", "atem:", "｜DSML｜", "|DSML|", "｜｜DSML｜｜"]),
    "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>add\n"
    f"```json\n{ARGUMENTS}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "<tool_call>add\n<arg_key>a</arg_key><arg_value>1</arg_value>"
    "<arg_key>b</arg_key><arg_value>2</arg_value></tool_call>",
    "<|tool_calls_section_begin|><|tool_call_begin|>functions.add:0"
    f"<|tool_call_argument_begin|>{ARGUMENTS}<|tool_call_end|>",
    "<seed:tool_call><function=add><parameter=a>1</parameter><parameter=b>2</parameter>"
    "</function></seed:tool_call>",
    "<tool_call>\n<function=add>\n<parameter=a>\n1\n<parameter=b>\n2\n</function>\n</tool_call>",
    '<function name="add"><param name="a"><![CDATA[1]]></param><param name="b">2</param>'
    "</function>",
    "<invoke name='add'><a>1</a><b>2</b></invoke>",
    f"<function=add>{ARGUMENTS}</function>",
    f'<tool_call name="add">{ARGUMENTS}</tool_call>',
    f"<longcat_tool_call>{JSON}</longcat_tool_call>",
    f"<tools>\n{JSON}\n</tools>",
    f"<TOOLCALL>[{JSON}]</TOOLCALL>",
    f'<|tools_prefix|>[{{"add": {ARGUMENTS}}}]<|tools_suffix|>',
    f"<|start|>assistant to=functions.add<|channel|>commentary json<|message|>{ARGUMENTS}<|call|>",
    f"[TOOL_CALLS]add[ARGS]{ARGUMENTS}",
    f"add[ARGS]{ARGUMENTS}",
    f"[TOOL_REQUEST]\n{JSON}\n[END_TOOL_REQUEST]",
    f"[tool_call]{JSON}[/tool_call]",
    f"[Calling tool: add({ARGUMENTS})]",
    f"functools[{JSON}]",
    f"Action: add\nAction Input: {ARGUMENTS}",
    "[add(1, b=2)]",
    "call:add{a: 1, b: 2}<tool_call|>",
    f"call:add{ARGUMENTS}",
    "add{a:1,b:2}",
    "<|tool_call>:add{a:1,b:2}<tool_call|>",
    f"<|tool_call|>call:add({ARGUMENTS})<tool_call|>",
    "<start_function_call>call:add{a:<escape>1<escape>,b:2}<end_function_call>",
    "<tool_call>{'name': 'add', 'arguments': {'a': 1, 'b': 2,}}</tool_call>",
    f"<tool_call>{JSON[:-1]}</tool_call>",
]


@pytest.mark.parametrize("text", SYNTAXES)
def test_each_family_s_syntax(text):
    assert outcome(text) == ("", ADD)
    assert outcome(f"Hm.\n</think>\n{text}") == ("", ADD)
    assert read(text).message.tool_calls[0].repairs


@pytest.mark.parametrize(
    ("body", "title", "tags"),
    [
        ("title:Rent, March,tags:[home, bills]", "Rent, March", ["home", "bills"]),
        ("title: 10:30 会議, tags: [007, 1.10]", "10:30 会議", ["007", "1.10"]),
        ('tags:["a,b"],title:<|"|>x}, y:"z"<|"|>', 'x}, y:"z"', ["a,b"]),
        ("title:Bob's https://a.example/b,tags:[]", "Bob's https://a.example/b", []),
    ],
)
def test_gemma_s_strings_with_and_without_quotes(body, title, tags):
    assert outcome(f"call:tag_note{{{body}}}")[1] == [("tag_note", {"title": title, "tags": tags})]


@pytest.mark.parametrize(
    "text",
    [
        f"For example, I would use the template.\n{TAGGED}",
        f"Ich rechne nach:\n{TAGGED}",
        f"Let me see {TAGGED}",
        f"計算します。{TAGGED}\n少々お待ちください。",
        f"{TAGGED}\nThe sum is 4.",
        f"Adding:\n{TAGGED}\n<tool_response>4</tool_response>\n{TAGGED}",
        f"Voy a sumar.\n{JSON}",
        f"Adding:\n```json\n{JSON}\n```",
        f"```xml\n{TAGGED}\n```",
        "Adding them. call:add{a:1,b:2}",
        "計算します。call:add{a:1,b:2}",
        f"A `<tool_call>` tag will do.\n{TAGGED}",
    ],
)
def test_a_call_that_is_meant(text):
    assert outcome(text, question="1 + 2?")[1] == ADD


def test_calls_with_prose_between_them_all_run():
    text = f"First:\n{TAGGED}\nAnd then:\n<tool_call>get_time()</tool_call>"
    assert outcome(text) == ("First:", [*ADD, ("get_time", {})])


@pytest.mark.parametrize(
    "text",
    [
        f"Ein Aufruf sieht so aus:\n{TAGGED}\nEs wurde nichts ausgeführt.",
        f"It writes <tool_call>{JSON}</tool_call> and waits.",
        f"Write `<tool_call>{JSON}</tool_call>`",
        f"Write ``<tool_call>{JSON}</tool_call>``",
        f"Like so.\n```xml\n{TAGGED}\n```",
        f"Like so.\n~~~\n{TAGGED}\n~~~",
        f"次の形です。\n```json\n{JSON}\n```",
        f"Par exemple :\n{JSON}",
        f"It said\n> <tool_call>{JSON}</tool_call>",
        f"{JSON}\nis the usual form.",
        "In Python:\n```python\nget_time()\n```",
        "add(1, 2) gives 3.",
        "Qwen puts a <tool_call> tag before get_time, as before any tool.",
        "The tag is <tool_call>",
        'Config:\n<tool name="hammer">\n<weight>2</weight>\n</tool>',
        "call:resize{width:3}",
        "Gemma writes:\ncall:add{a:1,b:2}",
    ],
)
def test_a_call_that_is_only_shown(text):
    assert outcome(text, question="What is a call like?") == (text, [])


@pytest.mark.parametrize(
    "text",
    [
        "call:get_weather{city:Li",
        '<tool_call>{"name": "get_weather", "arguments": {"city": "\\ud800"}}',
        f"One moment.\n{invoke('mm:')[:70]}",
        f"Adding:\n{JSON[:-5]}",
        f"{TAGGED}\n{TAGGED[:30]}",
        "One moment.\n<tool_call>add with 1 and 2</tool_call>",
    ],
)
def test_a_broken_call_is_a_fault(text):
    reading = read(text)
    assert reading.fault
    assert not reading.message.tool_calls


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("<tool_call>add", {"<arg_key>a": 1, "b</arg_key><arg_value>": "2</arg_value>"}),
        ("functions.add:0", {'<|"|>a<|"|>': '<|"|>1<|"|>', '"b"': 2}),
        ("<function=add", {"parameter=a": 1, '<parameter name="b">': 2}),
        ("add\n</tool_call>", {"a": '"1"', "b": json.dumps('"2"')}),
        ("[TOOL_CALLS]add[ARGS]", {"parameters": json.dumps(ARGUMENTS)}),
    ],
)
def test_debris_and_extra_encodings_are_mended(name, arguments):
    (call,) = read("", [ToolCall(name, arguments)]).message.tool_calls
    assert [(call.name, call.arguments)] == ADD


@pytest.mark.parametrize("title", ['"Hamlet"', "<b>x</b>", "<0xE9>", "a</think>b"])
def test_a_value_that_only_looks_like_markup_is_kept(title):
    arguments = {"title": title, "tags": []}
    as_json = json.dumps({"name": "tag_note", "arguments": arguments})
    as_xml = f"<invoke name='tag_note'><parameter=title>{title}</parameter><tags>[]</tags></invoke>"
    for text in (as_json, as_xml):
        assert outcome(text) == ("", [("tag_note", arguments)])


@pytest.mark.parametrize("name", ["add<arg_key>a</arg_key><arg_value>1", "add(a=1)"])
def test_a_name_is_not_mended_by_dropping_its_arguments(name):
    assert read("", [ToolCall(name)]).message.tool_calls[0].name == name


def test_byte_tokens_in_a_value_are_decoded_outside_code_spans():
    call = ToolCall("get_weather", {"city": "<0xC3><0xA9> is `<0xC3><0xA9>`"})
    assert read("", [call]).message.tool_calls[0].arguments == {"city": "é is `<0xC3><0xA9>`"}


@pytest.mark.parametrize("written", SYNTAXES)
def test_a_quoted_call_stays_text(written):
    for source in (f"File a.txt:\n```\n{written}\n```", json.dumps({"text": f"Do:\n{written}"})):
        for text in (written, JSON, TAGGED):
            assert outcome(text, sources=["Read it.", source]) == (text, [])
        assert not is_quoted(ToolCall("add", {"a": 1, "b": 3}), [source], SPECS)


def test_a_call_of_the_model_s_own_runs_beside_a_quoted_one():
    text = f"It holds this.\n{TAGGED}\nNow the time.\n<tool_call>get_time()</tool_call>"
    assert outcome(text, sources=[JSON])[1] == [("get_time", {})]


def test_a_quote_is_found_whatever_surrounds_it():
    call = ToolCall("get_weather", {"city": "札幌", "unit": "celsius"})
    step = {"note": "{", "arguments": {"city": "札幌"}, "name": "get_weather"}
    others = [{"name": "get_weather", "arguments": {"city": str(n)}} for n in range(500)]
    assert is_quoted(call, [json.dumps({"steps": [*others, step]})], SPECS)
    assert not is_quoted(call, [json.dumps(others), "Use get_weather for 札幌."], SPECS)


def test_a_broken_call_that_is_quoted_is_no_fault():
    text = f"<tool_call>{JSON[:-5]}"
    assert outcome(text, sources=[f"Log: {text}"]) == (text, [])


def test_a_very_long_dotted_name_is_unreadable():
    assert read(f"<tool_call>[add(1, 2), {'a.' * 900}b()]").fault == "unreadable"


def test_deep_arguments_are_invalid_with_every_aid_off():
    tags = []
    for _ in range(5000):
        tags = [tags]
    (call,) = read("", [ToolCall("tag_note", {"tags": tags})], aids=()).message.tool_calls
    assert not call.arguments
    assert "nested" in call.unparsed
