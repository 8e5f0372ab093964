"""The ways in which model families write a call. Each reader takes the text after its opening."""

import ast
import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from agent_cli.backends.base import ToolSpec
from agent_cli.core.messages import ToolCall
from agent_cli.parsing.literals import (
    CutOffError,
    UnreadableError,
    closing_bracket,
    mend,
    python_expression,
    python_literal,
    read_value,
)

Specs = Mapping[str, ToolSpec]
Read = tuple[list[ToolCall], int]
"""The calls, and where their text ends."""

NAME_KEYS = ("name", "tool", "tool_name", "function", "function_name", "action")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "tool_input", "action_input")
LIST_KEYS = ("tool_calls", "tool_call", "function_call", "function")
ENVELOPE_KEYS = ("type", "id", "index", "tool_call_id")

_NAME = r"([\w.\-]{1,100})"
_TAG_CLOSER = re.compile(r"</tool_call>|</function>|<\|(?:tool_call_end|call|eom_id)\|>")
_XML_PARAMETER = re.compile(
    rf"""\s*+(?:<param(?:eter)?(?:=|\ name=)"?{_NAME}"?[^<>]{{0,40}}>
              |<arg_key>{_NAME}</arg_key>\s*+<arg_value>)""",
    re.VERBOSE,
)
_XML_PARAMETER_END = re.compile(r"</(?:param(?:eter)?|arg_value)>")
_XML_END = re.compile(r"\s*+</(?:function|invoke|tool_call)>")
_GEMMA_QUOTE = re.compile(r'<\|"\|>|<escape>')
_GEMMA_TOKEN = re.compile(r'(?:<\|"\|>|<escape>)|[{}]')


def read_calls(text: str, start: int, specs: Specs) -> Read:
    """Read whichever syntax is at `start`. Raises `UnreadableError` where there is none."""
    for opening, reader in _SYNTAXES:
        if match := opening.match(text, start):
            return reader(text, match, specs)
    raise UnreadableError("no call follows")


def calls_in(value: Any) -> list[ToolCall]:
    """The calls that a JSON value describes."""
    if isinstance(value, list):
        return [call for item in value for call in calls_in(item)]
    if not isinstance(value, dict):
        raise UnreadableError("a call is an object")
    for key in LIST_KEYS:
        if isinstance(value.get(key), dict | list):
            return calls_in(value[key])
    name_key = next((key for key in NAME_KEYS if isinstance(value.get(key), str)), None)
    if name_key is None:
        raise UnreadableError("a call has a name")
    rest = {key: item for key, item in value.items() if key != name_key}
    argument_key = next((key for key in ARGUMENT_KEYS if key in rest), None)
    if argument_key is None:
        return [_call(value[name_key], {k: v for k, v in rest.items() if v != "function"})]
    if "description" in rest:
        raise UnreadableError("this describes a tool, and does not call it")
    arguments = rest.pop(argument_key)
    # Keys beside the arguments are kept, so that validation reports them.
    strays = {key: item for key, item in rest.items() if key not in ENVELOPE_KEYS}
    return [
        _call(value[name_key], strays | arguments if isinstance(arguments, dict) else arguments)
    ]


def _call(name: str, arguments: Any) -> ToolCall:
    if isinstance(arguments, dict):
        return ToolCall(name, arguments)
    return ToolCall(name, unparsed=json.dumps(arguments, ensure_ascii=False))


def _read_json_value(text: str, start: int) -> tuple[Any, int]:
    try:
        return read_value(text, start)
    except CutOffError:
        # A closing tag shows that the model finished, and only forgot a bracket.
        closer = _TAG_CLOSER.search(text, start)
        source = text[start : closer.start()].rstrip() if closer else ""
        if not closer or not source.endswith(("}", "]")) or source.count('"') % 2:
            raise
        return mend(source), closer.start()


def _read_json(text: str, match: re.Match[str], specs: Specs) -> Read:
    value, end = _read_json_value(text, match.start())
    return calls_in(value), end


def _read_named_json(text: str, match: re.Match[str], specs: Specs) -> Read:
    arguments, end = _read_json_value(text, match.end())
    return [_call(match[1], arguments)], end


def _read_xml(text: str, match: re.Match[str], specs: Specs) -> Read:
    arguments: dict[str, Any] = {}
    position = match.end()
    while parameter := _XML_PARAMETER.match(text, position):
        if not (closer := _XML_PARAMETER_END.search(text, parameter.end())):
            raise CutOffError("a parameter is never closed")
        value = text[parameter.end() : closer.start()]
        arguments[parameter[1] or parameter[2]] = value.removeprefix("\n").removesuffix("\n")
        position = closer.end()
    if not (end := _XML_END.match(text, position)):
        raise CutOffError("the call is never closed")
    return [ToolCall(match[1], arguments)], end.end()


def _read_gemma(text: str, match: re.Match[str], specs: Specs) -> Read:
    depth, quoted = 0, False
    for token in _GEMMA_TOKEN.finditer(text, match.end()):
        if token[0] not in "{}":
            quoted = not quoted
        elif not quoted and (depth := depth + (1 if token[0] == "{" else -1)) == 0:
            parts = _GEMMA_QUOTE.split(text[match.end() : token.end()])
            source = "".join(
                json.dumps(part) if index % 2 else re.sub(r"([{,]) ?(\w++) ?:", r'\1"\2":', part)
                for index, part in enumerate(parts)
            )
            return [_call(match[1], read_value(source)[0])], token.end()
    raise CutOffError("the call is never closed")


def _read_python(text: str, match: re.Match[str], specs: Specs) -> Read:
    end = closing_bracket(text, match.start())
    node = python_expression(text[match.start() : end])
    nodes = node.elts if isinstance(node, ast.List) else [node]
    return [_python_call(item, specs) for item in nodes], end


def _python_call(node: ast.expr, specs: Specs) -> ToolCall:
    match node:
        case ast.Call(func=ast.Name(id="print"), args=[ast.Call() as inner]):
            return _python_call(inner, specs)
        case ast.Call(func=ast.Name() | ast.Attribute() as function, args=args, keywords=keywords):
            name = ast.unparse(function)
            names = list(specs[name].parameters.get("properties", ())) if name in specs else []
            pairs = [*zip(names, args, strict=False), *((k.arg, k.value) for k in keywords)]
            arguments = {key: python_literal(value) for key, value in pairs if key}
            if len(arguments) == len(args) + len(keywords):
                return ToolCall(name, arguments)
    raise UnreadableError("not a call with plain arguments")


_Reader = Callable[[str, re.Match[str], Specs], Read]
_SYNTAXES: list[tuple[re.Pattern[str], _Reader]] = [
    (re.compile(pattern), reader)
    for pattern, reader in [
        (r"\{|\[\s*+[{\]]", _read_json),
        (rf"<function={_NAME}>\s*+(?=\{{)", _read_named_json),  # Llama
        (rf'<(?:function=|function name=|invoke name=)"?{_NAME}"?>', _read_xml),  # Qwen, MiniMax
        (rf"{_NAME}(?=\s*+(?:<arg_key>|</tool_call>))", _read_xml),  # GLM
        (rf"call:{_NAME}(?=\{{)", _read_gemma),
        (rf"Action: {_NAME}\s*+Action Input:\s*+(?=\{{)", _read_named_json),  # ReAct
        (rf"to={_NAME}[^{{\n]{{0,80}}<\|message\|>\s*+", _read_named_json),  # gpt-oss
        (rf"function<｜tool▁sep｜>{_NAME}\s*+```json\s*+", _read_named_json),  # DeepSeek V3
        # Mistral, Kimi and later DeepSeek: the name, a separator, and JSON.
        (
            rf"{_NAME}(?::\d+)?(?:\[CALL_ID\]\w+)?\s*+"
            r"(?:\[ARGS\]|<\|tool_call_argument_begin\|>|<｜tool▁sep｜>)?\s*+(?=\{)",
            _read_named_json,
        ),
        (rf"\[?\s*+{_NAME}\(", _read_python),
    ]
]
