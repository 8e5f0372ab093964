"""Signs that a small model left part of the question undone.

Asking again without such a sign provokes needless calls. A lead only ever offers tools that read.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_cli.backends.base import ToolSpec
from agent_cli.calling.chaining import found_numbers
from agent_cli.calling.figures import unsourced_figures
from agent_cli.calling.grounding import is_about, is_related
from agent_cli.calling.outcomes import is_fruitless
from agent_cli.calling.schemas import with_parameter
from agent_cli.calling.words import (
    identifiers_in,
    is_calculator,
    is_mentioned,
    shows_identifier_like,
    stems,
)
from agent_cli.core.messages import ToolCall, ToolResult

_ARITHMETIC = re.compile(
    r"\d\s*(?:[+*×÷^]|\s[-/x]\s|plus|minus|times|divided|multiplied)\D{0,6}\d|\d\s?%\D{1,20}\d"
)
_RATE = re.compile(
    r"\b(?:each|per|total|altogether|worth|split|share|plus|minus)\b|%|合計|あたり|ずつ",
    re.IGNORECASE,
)
CONVERSION = re.compile(r"\bconver[ts]|換算|変換", re.IGNORECASE)
_CHOICE = re.compile(r"^\W*(?:which|who)\b|どちら|どっち", re.IGNORECASE)
_AMOUNT = re.compile(
    r"\bhow (?:much|many)\b|\bdifference\b|いく[つら]|どれ[くぐ]らい|差", re.IGNORECASE
)
_OWN = re.compile(r"\bmy\b", re.IGNORECASE)
_TARGET = re.compile(r"\b(?:in)?to (?:degrees )?(\w+)")
_URL = re.compile(r"https?://[!-~]*[A-Za-z0-9/=]")
_FILE_NAME = re.compile(r"(?<![\w./@＠-])[\w./-]{1,120}\.[A-Za-z][A-Za-z0-9]{0,7}\b", re.ASCII)
_ANY_LOOKUP = stems("check fetch find list look lookup retrieve show view")
_MAX_CHARS = 1000


@dataclass(frozen=True)
class Lead:
    tools: tuple[ToolSpec, ...]
    reason: str
    """For the trace."""
    value: str | None = None
    """What the call has to use."""
    stands_in: bool = False
    """It takes the place of the tools that were put off."""


def find_leads(
    question: str,
    offered: Sequence[ToolSpec],
    readers: Sequence[ToolSpec],
    results: Sequence[ToolResult],
    put_off: Sequence[str],
) -> Iterator[Lead]:
    """`put_off` names the tools that the model wanted before it had values for them."""
    fruitful = [result for result in results if not is_fruitless(result)]
    stuck = {*put_off, *(result.call.name for result in results if is_fruitless(result))}
    stuck -= {result.call.name for result in fruitful}
    called = {result.call.name for result in results}
    in_use = [tool for tool in offered if tool.name in called | stuck]
    yield from _unread_places(question, readers, fruitful)
    yield from _unused_identifiers(question, readers, results, put_off)
    for tool in readers:
        if tool.name in called or tool.name in stuck or is_calculator(tool):
            continue
        # Only the user can say which record is theirs.
        may_stand_in = stuck and not results and not _OWN.search(question)
        if (stuck or fruitful) and _is_pointed_to(tool, question, in_use):
            yield Lead((tool,), f"The question also points to {tool.name}.")
        elif may_stand_in and is_about(tool, question):
            yield Lead((tool,), f"The question fits {tool.name} too.", stands_in=True)
    calculators = [tool for tool in readers if is_calculator(tool)][:1]
    if calculators and not results and _ARITHMETIC.search(question):
        yield Lead(tuple(calculators), "The question holds arithmetic.")
    if calculators and calculators[0].name not in called and found_numbers(calculators[0], results):
        used = [tool for tool in readers if tool.name in called]
        if _needs_working_out(question, used, fruitful):
            yield Lead(tuple(calculators), "The question asks for more than a result holds.")


def asks_only_for_a_choice(question: str) -> bool:
    """Then a calculation would take the answer's place."""
    return bool(_CHOICE.search(question)) and not (
        _AMOUNT.search(question) or _RATE.search(question)
    )


def _needs_working_out(
    question: str, used: Sequence[ToolSpec], results: Sequence[ToolResult]
) -> bool:
    """A rate whose figure no call took up, or a unit that no result is in."""
    handled = [f"{result.call.arguments} {result.text}" for result in results]
    if CONVERSION.search(question) and (targets := _TARGET.findall(question)):
        converts = any(is_related(tool, "convert") for tool in used)
        return not converts and not is_mentioned(targets[-1], handled)
    return bool(_RATE.search(question) and unsourced_figures(question, handled))


def _unread_places(
    question: str, readers: Sequence[ToolSpec], fruitful: Sequence[ToolResult]
) -> Iterator[Lead]:
    """A file has to exist, since a question may only be about its kind, as with package.json."""
    names = _FILE_NAME.findall(question[:_MAX_CHARS])[:8]
    places = [(name, "path file filename") for name in names if Path(name).is_file()]
    places += [(url, "url") for url in _URL.findall(question[:_MAX_CHARS])[:3]]
    for place, words in places:
        if any(uses(result.call, place) for result in fruitful):
            continue
        for tool in readers:
            required = tool.parameters.get("required", ())
            if len(required) == 1 and stems(required[0]) & stems(words):
                held = with_parameter(tool, required[0], {"type": "string", "enum": [place]})
                yield Lead((held,), f"Nothing has read {place}.", place)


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


def _is_pointed_to(tool: ToolSpec, question: str, used: Sequence[ToolSpec]) -> bool:
    """By more than a verb that fits any tool, and by a word that those in use do not explain."""
    words = stems(question) & stems(tool.name)
    return bool(words - _ANY_LOOKUP) and any(
        not any(is_related(other, word) for other in used) for word in words
    )
