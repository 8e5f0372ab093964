"""Which value of a result another tool takes, judged from names, schemas and shapes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from agent_cli.core.messages import ToolCall, ToolResult
from agent_cli.core.values import (
    Path,
    codes_in,
    is_code,
    is_key,
    is_mentioned,
    names_an_id,
    numbers_in,
    picked_rows,
    scalars,
    shape,
    stems,
)
from agent_cli.tools.parameter_kinds import is_identifier
from agent_cli.tools.tool import Tool
from agent_cli.turn.view import TurnView

GUESS, LIKELY, SURE = 1, 2, 3
_MAX_VALUES, SHORT_RESULTS = 200, 1500


@dataclass(frozen=True)
class Link:
    call: ToolCall
    strength: int
    reason: str

    @property
    def carries_a_code(self) -> bool:
        return any(map(is_code, self.call.arguments.values()))


def links_into(
    turn: TurnView, tool: Tool, results: Sequence[ToolResult], base: ToolCall | None = None
) -> list[Link]:
    """New calls to `tool` with a value from `results`, the surest only. `base` has the rest."""
    arguments = base.arguments if base else {}
    found: dict[str, Link] = {}
    for result in reversed(results):
        for path, value in _offered_values(turn, result):
            for name in open_parameters(tool):
                strength = _strength(result, path, value, tool, name)
                call = strength and with_value(tool, arguments, name, value)
                if call and result.call.name != tool.name and turn.is_new(call):
                    reason = f"{result.call.name} gave {value}, which {tool.name} takes."
                    found.setdefault(turn.key(call), Link(call, strength, reason))
    best = max((link.strength for link in found.values()), default=0)
    return [link for link in found.values() if link.strength == best]


def next_link(turn: TurnView, results: Sequence[ToolResult]) -> Link | None:
    """The one likely way on from these results to a read that has not been made."""
    used = {result.call.name for result in turn.found}
    options = [links_into(turn, tool, results) for tool in turn.reads if tool.name not in used]
    single = [links[0] for links in options if len(links) == 1 and links[0].strength >= LIKELY]
    return max(single, key=lambda link: link.strength, default=None)


def sibling_of(turn: TurnView, results: Sequence[ToolResult]) -> ToolCall | None:
    """One of these reads again, for a code of the same series that the question has left over."""
    reads = {tool.name: tool for tool in turn.reads}
    calls = (
        with_value(reads[result.call.name], result.call.arguments, name, code)
        for result in results
        for name, value in result.call.arguments.items()
        for code in unused_codes(turn)
        if result.call.name in reads and shape(value) == shape(code)
        if is_code(code) or (names_an_id(name) and len(code) == len(str(value)))
    )
    return next((call for call in calls if call and turn.is_new(call)), None)


def open_parameters(tool: Tool) -> list[str]:
    """The required ones that take a free text or a whole number."""
    schema = tool.spec.parameters
    known = schema["properties"]
    fields = ((name, known[name]) for name in schema.get("required", ()) if name in known)
    return [
        name
        for name, field in fields
        if field.get("type", "string") in ("string", "integer")
        if not field.keys() & {"enum", "format"} and is_identifier(tool.spec, name)
    ]


def with_value(tool: Tool, others: dict[str, Any], name: str, value: object) -> ToolCall | None:
    """The call, if this value makes it valid."""
    is_number, text = _takes_an_integer(tool, name), str(value)
    arguments = others | {name: int(text) if is_number and text.isdecimal() else text}
    return None if tool.fault_in(arguments) else ToolCall(tool.name, arguments)


def example_shapes(tool: Tool, name: str) -> set[str]:
    field = tool.spec.parameters["properties"][name]
    return set(map(shape, codes_in(f"{tool.spec.description} {field}")))


def wants_a_code(tool: Tool, name: str) -> bool:
    return names_an_id(name) or _takes_an_integer(tool, name) or bool(example_shapes(tool, name))


def _takes_an_integer(tool: Tool, name: str) -> bool:
    return bool(tool.spec.parameters.get("properties", {}).get(name, {}).get("type") == "integer")


def suits(tool: Tool, name: str, value: object) -> bool:
    if shapes := example_shapes(tool, name):
        return shape(value) in shapes
    return is_code(value) or str(value).isdecimal() or not names_an_id(name)


def _offered_values(turn: TurnView, result: ToolResult) -> Iterator[tuple[Path, Any]]:
    """Of many records, only those that the question picks out. Never what the call was given."""
    value = result.value
    if isinstance(value, str):
        value = codes_in(value[:2000])
    given = [str(item) for _, item in scalars(result.call.arguments)]
    for path, item in list(scalars(picked_rows(value, turn.question.typed)))[:_MAX_VALUES]:
        is_bare_zero = not path and item == 0
        if not (isinstance(item, float) or is_bare_zero or is_mentioned(item, given)):
            yield path, item


def _strength(result: ToolResult, path: Path, value: object, tool: Tool, name: str) -> int:
    field, wanted = stems(path[-1]) - {"id"} if path else set(), stems(name) - {"id"}
    is_id = is_key(value) or not path or names_an_id(path[-1])
    if field and field == wanted:
        return SURE
    if wanted and wanted < field and not names_an_id(name):
        return LIKELY
    if not is_id or ((shapes := example_shapes(tool, name)) and shape(value) not in shapes):
        return 0
    # A bare `id` is named by its parent, or else by the tool that gave it.
    owner = field or (stems(path[-2]) if path[1:] else stems(result.call.name))
    if shapes or owner & wanted:
        return LIKELY
    subject = stems(tool.name) - (set() if field or path[1:] else _first_word(tool.name))
    return LIKELY if owner & subject and not (wanted and names_an_id(name)) else GUESS


def _first_word(name: str) -> set[str]:
    """Two tools may well start alike, so that shows no kinship."""
    words = stems(name)
    return {word for word in words if name.casefold().startswith(word) and len(words) > 1}


def unused_codes(turn: TurnView) -> list[str]:
    """Those in the question that no call has found anything for."""
    used = [str(result.call.arguments) for result in turn.found]
    codes = codes_in(turn.question.typed) or numbers_in(turn.question.typed)
    return [code for code in codes if not is_mentioned(code, used)]


def is_guess(turn: TurnView, call: ToolCall) -> bool:
    said = [turn.question.typed, *(result.text for result in turn.earlier_results)]
    return not all(is_mentioned(value, said) for _, value in scalars(call.arguments))


def has_short_results(turn: TurnView) -> bool:
    return 0 < sum(len(result.text) for result in turn.results) < SHORT_RESULTS
