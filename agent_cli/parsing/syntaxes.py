"""The ways in which model families write a call. Each reader takes the text after its opening."""

import ast
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from agent_cli.backends.base import ToolSpec
from agent_cli.core.messages import ToolCall
from agent_cli.parsing import literals
from agent_cli.parsing.literals import CutOffError, NoValueError, python_literal, read_value
from agent_cli.parsing.markup import GEMMA_QUOTE, INVOKE, NAMESPACE, folded

Specs = Mapping[str, ToolSpec]
Read = tuple[list[ToolCall], int]
"""The calls, and where their text ends."""

NAME_KEYS = ("name", "tool", "tool_name", "function", "function_name", "action")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "tool_input", "action_input")
LIST_KEYS = ("tool_calls", "tool_call", "function_call", "function")
ENVELOPE_KEYS = ("type", "id", "index", "tool_call_id")
CALL_KEYS = NAME_KEYS + ARGUMENT_KEYS + LIST_KEYS + ENVELOPE_KEYS

_NAME = r"([\w.\-]{1,100})"
_TAG_CLOSER = re.compile(r"</[\w:]{0,20}(?:tool_call|function)>|\[/TOOL_CALL\]|<\|\w{1,20}\|>")
_NAMED = rf"""["']?{_NAME}["']?[^<>]{{0,40}}>"""
_XML_PARAMETER = re.compile(
    rf"\s*+(?:<{NAMESPACE}param(?:eter)?(?:=| name=){_NAMED}"
    rf"|<[\w:]{{0,12}}arg_key[\w:]{{0,12}}>\s*+{_NAME}\s*+</[\w:]+>\s*+<[\w:]+>|<{_NAME}>)"
)
# Qwen may leave a parameter open and go on to the next.
_XML_PARAMETER_END = (
    rf"</{NAMESPACE}(?:param(?:eter)?|\w{{0,12}}arg_value[\w:]{{0,12}})>"
    r"|(?=\n<parameter=|</function>\s*+</tool_call>)"
)
_XML_END = re.compile(rf"(?<=/>)|\s*+</{NAMESPACE}(?:function|invoke|\w{{0,12}}tool[\w:]{{0,20}})>")
_LOOSE_TOKEN = re.compile(
    rf"""\s*+(?:{GEMMA_QUOTE}(?P<text>.*?){GEMMA_QUOTE} | "(?:[^"\\]|\\.)*+" | '[^']*+'
      | [{{}}\[\],:] | (?<!:)(?<!:\ )(?P<key>[^\W\d][\w-]*+)(?=\ ?:)
      | (?P<bare>(?:(?<=:)|(?<=:\ ))(?:[^{{}}\[\],<"]|,(?!\s*+(?:[\w"-]++\ ?:|\}})))++
               | [^{{}}\[\],<"]++))""",
    re.VERBOSE | re.DOTALL,
)
_JSON_WORD = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]*[1-9])?")


def read_calls(text: str, start: int, specs: Specs) -> Read:
    """Read whichever syntax is at `start`. Raises `NoValueError` where there is none."""
    for opening, reader in _SYNTAXES:
        if match := re.compile(opening).match(text, start):
            with suppress(RecursionError):
                return reader(text, match, specs)
    raise NoValueError("no call follows")


def end_of_data(text: str, start: int, specs: Specs) -> int | None:
    """Where the JSON at `start` ends, if it is data that at most happens to name a tool."""
    with suppress(NoValueError):
        value, end = read_value(text, start)
        items = value if isinstance(value, list) else [value]
        if all(_is_record(item, specs) for item in items):
            return end
    return None


def _is_record(value: Any, specs: Specs) -> bool:
    """Whether most of its keys belong neither to a call nor to the tool that it names."""
    if not isinstance(value, dict):
        return False
    if any(isinstance(value.get(key), dict | list) for key in ARGUMENT_KEYS + LIST_KEYS):
        return False
    name_key = next((key for key in NAME_KEYS if isinstance(value.get(key), str)), None)
    named = [
        spec for name, spec in specs.items() if name_key and folded(name) in folded(value[name_key])
    ]
    if any(spec.parameters.get("additionalProperties") for spec in named):
        return False
    parameters = (name for spec in named for name in spec.parameters.get("properties", ()))
    own = {*map(folded, parameters), *map(folded, ARGUMENT_KEYS)}
    keys = [folded(key) for key, item in value.items() if key != name_key and item != "function"]
    return 2 * sum(key in own for key in keys) < len(keys)


def _calls_in(value: Any, specs: Specs) -> list[ToolCall]:
    """The calls that a JSON value describes."""
    if isinstance(value, list):
        return [call for item in value for call in _calls_in(item, specs)]
    if not isinstance(value, dict):
        raise NoValueError("a call is an object")
    for key in LIST_KEYS:
        if isinstance(value.get(key), dict | list):
            return _calls_in(value[key], specs)
    if len(value) == 1 and (name := next(iter(value))) in specs and isinstance(value[name], dict):
        return [ToolCall(name, value[name])]
    name_key = next((key for key in NAME_KEYS if isinstance(value.get(key), str)), None)
    if name_key is None:
        raise NoValueError("a call has a name")
    rest = {key: item for key, item in value.items() if key != name_key}
    argument_key = next((key for key in ARGUMENT_KEYS if key in rest), None)
    if argument_key is None:
        return [_call(value[name_key], {k: v for k, v in rest.items() if v != "function"})]
    if "description" in rest:
        raise NoValueError("this describes a tool, and does not call it")
    arguments = rest.pop(argument_key)
    # Keys beside the arguments are kept, so that validation reports them.
    strays = {key: item for key, item in rest.items() if key not in ENVELOPE_KEYS}
    arguments = strays | arguments if isinstance(arguments, dict) else arguments
    return [_call(value[name_key], arguments)]


def _call(name: str, arguments: Any) -> ToolCall:
    unparsed = None if isinstance(arguments, dict) else json.dumps(arguments, ensure_ascii=False)
    return ToolCall(name, {} if unparsed else arguments, unparsed=unparsed)


def _read_json(text: str, match: re.Match[str], specs: Specs) -> Read:
    """Only the arguments where the opening has named the tool, and otherwise the whole call."""
    try:
        value, end = read_value(text, match.end())
    except CutOffError:
        # A closing tag shows that the model finished, and only forgot a bracket.
        closer = _TAG_CLOSER.search(text, match.end())
        source = text[match.end() : closer.start()].rstrip() if closer else ""
        if not closer or not source.endswith(("}", "]")) or source.count('"') % 2:
            raise
        value, end = literals.mend(source), closer.start()
    return [_call(match[1], value)] if match.groups() else _calls_in(value, specs), end


def _read_xml(text: str, match: re.Match[str], specs: Specs) -> Read:
    arguments: dict[str, Any] = {}
    position = match.end()
    while parameter := _XML_PARAMETER.match(text, position):
        ending = f"</{re.escape(parameter[3])}>" if parameter[3] else _XML_PARAMETER_END
        if not (closer := re.compile(ending).search(text, parameter.end())):
            raise CutOffError("a parameter is never closed")
        value = text[parameter.end() : closer.start()].removeprefix("\n").removesuffix("\n")
        value = re.sub(r"(?s)\A<!\[CDATA\[(.*)\]\]>\Z", r"\1", value)
        arguments[parameter[1] or parameter[2] or parameter[3]] = value
        position = closer.end()
    if not (end := _XML_END.match(text, position)):
        raise CutOffError("the call is never closed")
    return [ToolCall(match[1], arguments)], end.end()


def _read_loose(text: str, match: re.Match[str], specs: Specs) -> Read:
    """Gemma's object: keys are bare, and a string has quotes of its own or none."""
    depth, position, parts = 0, match.end(), []
    while token := _LOOSE_TOKEN.match(text, position):
        part, position = token[0].strip(), token.end()
        depth += (part == "{") - (part == "}")
        if token.lastgroup and not _JSON_WORD.fullmatch(part):
            part = json.dumps(part if token["text"] is None else token["text"], ensure_ascii=False)
        parts.append(part)
        if not depth:
            return [_call(match[1], read_value("".join(parts))[0])], position
    raise CutOffError("the call is never closed")


def _read_python(text: str, match: re.Match[str], specs: Specs) -> Read:
    end = literals.closing_bracket(text, match.start())
    node = literals.python_expression(text[match.start() : end].removeprefix("call:"))
    nodes = node.elts if isinstance(node, ast.List) else [node]
    return [_python_call(item, specs) for item in nodes], end


def _python_call(node: ast.expr, specs: Specs) -> ToolCall:
    match node:
        case ast.Call(func=ast.Name(id="print"), args=[ast.Call() as inner]):
            return _python_call(inner, specs)
        case ast.Call(func=ast.Name() | ast.Attribute() as function, args=args, keywords=keywords):
            name = ast.unparse(function)
            names = list(specs[name].parameters.get("properties", ())) if name in specs else []
            whole = python_literal(args[0]) if len(args) == 1 and not keywords else None
            if isinstance(whole, dict) and whole.keys() <= set(names):
                return ToolCall(name, whole)
            pairs = [*zip(names, args, strict=False), *((k.arg, k.value) for k in keywords)]
            arguments = {key: python_literal(value) for key, value in pairs if key}
            if len(arguments) == len(args) + len(keywords):
                return ToolCall(name, arguments)
    raise NoValueError("not a call with plain arguments")


# Mistral, Kimi and later DeepSeek put one of these between the name and the JSON.
_SEPARATOR = r"(?:\[ARGS\]|<\|tool_call_argument_begin\|>|<｜tool▁sep｜>)"
_SYNTAXES: list[tuple[str, Callable[[str, re.Match[str], Specs], Read]]] = [
    (r"(?=\{|\[\s*+[{\]])", _read_json),
    (rf"{INVOKE}{_NAMED}\s*+(?=\{{)", _read_json),  # Llama
    (rf"(?:function<｜tool_sep｜>)?{INVOKE}{_NAMED}", _read_xml),  # Qwen, MiniMax, DeepSeek
    (rf"{_NAME}(?:<tool_sep[\w:]*>)?(?=\s*+<(?:\w*arg_key|/\w*tool_call))", _read_xml),  # GLM
    (rf"(?:call:|:|(?=[\w.-]+\{{\w)){_NAME} ?(?=\{{)", _read_loose),
    (rf"Action: {_NAME}\s*+Action Input:\s*+(?=\{{)", _read_json),  # ReAct
    (rf"to={_NAME}[^{{\n]{{0,80}}<\|message\|>\s*+", _read_json),  # gpt-oss
    (rf"function<｜tool▁sep｜>{_NAME}\s*+```json\s*+", _read_json),  # DeepSeek V3
    (rf"{_NAME}(?::\d+)?(?:\[CALL_ID\]\w+)?\s*+{_SEPARATOR}?\s*+(?=\{{)", _read_json),
    (rf"(?:call:|\[)?\s*+{_NAME}\(", _read_python),
]
