"""Signs that a small model left part of the question undone.

Asking again without such a sign provokes needless calls. A lead only ever offers tools that read.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent_cli.backends.base import ToolSpec
from agent_cli.calling.grounding import is_related
from agent_cli.calling.outcomes import is_fruitless
from agent_cli.calling.words import (
    identifiers_in,
    is_calculator,
    is_mentioned,
    shows_identifier_like,
    stems,
)
from agent_cli.messages import ToolCall, ToolResult

_ARITHMETIC = re.compile(
    r"\d\s*(?:[+*×÷^]|\s[-/x]\s|plus|minus|times|divided|multiplied)\D{0,6}\d|\d\s?%\D{1,20}\d"
)


@dataclass(frozen=True)
class Lead:
    tools: tuple[ToolSpec, ...]
    reason: str
    """For the trace."""
    value: str | None = None
    """What the call has to use."""


def find_leads(
    question: str,
    readers: Sequence[ToolSpec],
    results: Sequence[ToolResult],
    put_off: Sequence[str],
) -> Iterator[Lead]:
    """`put_off` names the tools that the model wanted before it had values for them."""
    fruitful = [result for result in results if not is_fruitless(result)]
    stuck = {*put_off, *(result.call.name for result in results if is_fruitless(result))}
    stuck -= {result.call.name for result in fruitful}
    called = {result.call.name for result in results}
    yield from _unused_identifiers(question, readers, results, put_off)
    for tool in readers:
        if tool.name in called or tool.name in stuck or is_calculator(tool):
            continue
        in_use = [t for t in readers if t.name in called | stuck]
        if (stuck or fruitful) and _is_named(tool, question, in_use):
            yield Lead((tool,), f"The question also points to {tool.name}.")
    calculators = [tool for tool in readers if is_calculator(tool)][:1]
    if calculators and not results and _ARITHMETIC.search(question):
        yield Lead(tuple(calculators), "The question holds arithmetic.")


def _unused_identifiers(
    question: str,
    readers: Sequence[ToolSpec],
    results: Sequence[ToolResult],
    put_off: Sequence[str],
) -> Iterator[Lead]:
    for identifier in identifiers_in(question)[:8]:
        users = [result for result in results if uses(result.call, identifier)]
        if not all(map(is_fruitless, users)):
            continue
        tried = {*put_off, *(result.call.name for result in users)}
        others = [t for t in readers if t.name not in tried and _takes_text(t)]
        fitting = [tool for tool in others if shows_identifier_like(tool, identifier)]
        fitting = fitting or [tool for tool in others if _labels(tool, identifier, question)]
        if fitting:
            yield Lead(tuple(fitting[:3]), f"Nothing has been found for {identifier}.", identifier)


def uses(call: ToolCall, value: str) -> bool:
    return is_mentioned(value, map(str, call.arguments.values()))


def _takes_text(tool: ToolSpec) -> bool:
    return bool(tool.parameters.get("required")) and not is_calculator(tool)


def _labels(tool: ToolSpec, identifier: str, question: str) -> bool:
    """As "order A1002" does for a parameter `order_id`."""
    before = question.partition(identifier)[0].split()[-2:]
    return bool(stems(" ".join(before)) & stems(" ".join(tool.parameters["required"])))


def _is_named(tool: ToolSpec, question: str, used: Sequence[ToolSpec]) -> bool:
    """By a word that the tools in use do not account for."""
    words = stems(question) & stems(tool.name)
    return any(not any(is_related(other, word) for other in used) for word in words)
