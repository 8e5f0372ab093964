"""Whether the chat supports a call. A small model calls for anything, with made-up values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from agent_cli.backends.base import ToolSpec
from agent_cli.calling.figures import numbers_in
from agent_cli.calling.words import all_stems, is_mentioned, is_named_in, purpose_stems, stems
from agent_cli.core.messages import ToolCall

_NUMBER_WORDS = {
    2: "two|twice|second|double|pair|couple|square",
    3: "three|third|triple|cube",
    4: "four|quarter",
    5: "five|fifth|fifty|half",
    6: "six",
    7: "seven|week",
    8: "eight",
    9: "nine|ninth",
    10: "ten|decade|hundred|thousand|million",
    11: "eleven",
    12: "twelve|dozen|monthly",
    15: "fifteen",
    20: "twenty",
    30: "thirty|month",
    40: "forty",
}
_REFERS_BACK = re.compile(
    r"\b(?:it|its|that|there|them|those|same|again|yes|ok|okay|sure)\b", re.IGNORECASE
)
_PROPER_NOUN = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
_ABBREVIATION = re.compile(r"[A-Z]{2,5}")
# "The origin" implies [0, 0, 0]. A longer run of zeros and ones is filler.
_IMPLIED_ITEMS = 3


@dataclass(frozen=True)
class Evidence:
    question: str
    """With its English translation, where one was needed."""
    sources: Sequence[str]
    """All that the user and the tools have said, the question included."""

    @cached_property
    def _stems(self) -> set[str]:
        return set().union(*map(stems, self.sources))

    @cached_property
    def _digits(self) -> set[tuple[int, ...]]:
        spelled = {
            Decimal(number)
            for number, words in _NUMBER_WORDS.items()
            if re.search(rf"\b(?:{words})", self.question, re.IGNORECASE)
        }
        return set(map(_significant, numbers_in(self.sources) | spelled))

    def holds(self, value: Any) -> bool | None:
        """None for a value that people imply and do not spell, such as a flag or a ticker."""
        if isinstance(value, dict | list):
            items = value.values() if isinstance(value, dict) else value
            verdicts = {self.holds(item) for item in items}
            filler = len(items) > _IMPLIED_ITEMS and all(type(item) is int for item in items)
            return True if True in verdicts else False if False in verdicts or filler else None
        if value is None or isinstance(value, bool):
            return None
        numbers = set(map(_significant, numbers_in([str(value)])))
        if not isinstance(value, str):
            return bool(numbers & self._digits) or (None if value in (0, 1) else False)
        if len(value) > 1 and is_mentioned(value, self.sources):
            return True
        if numbers & self._digits or stems(value) & self._stems:
            return True
        if len(value) == 1 and re.search(rf"\b{re.escape(value)}\b", self.question):
            return True
        return None if _ABBREVIATION.fullmatch(value) or not re.search(r"\w", value) else False


def _significant(number: Decimal) -> tuple[int, ...]:
    """5% is passed as 0.05, and 2 million as 2000000."""
    return number.normalize().as_tuple().digits


def is_related(tool: ToolSpec, question: str) -> bool:
    return bool(purpose_stems(tool) & stems(question))


def resembles(tool: ToolSpec, name: str) -> bool:
    words = stems(name)
    return len(words & purpose_stems(tool)) * 2 >= len(words) > 0


def is_sum(expression: str) -> bool:
    """Not a formula that still lacks its numbers, and not a bare number."""
    bare = re.fullmatch(r"[\s0-9.,]*", expression)
    return not bare and bool(re.search(r"\d|\b(?:pi|e)\b|π", expression))


def is_about(tool: ToolSpec, question: str) -> bool:
    """Whether the tool's words make up most of the question."""
    asked = stems(question)
    return len(asked & all_stems(tool)) * 2 > len(asked)


def made_up(call: ToolCall, tool: ToolSpec, evidence: Evidence) -> list[str]:
    """The required parameters whose values come from nowhere, unless the rest outweigh them."""
    properties = tool.parameters.get("properties", {})
    verdicts = {
        name: evidence.holds(call.arguments[name])
        for name in tool.parameters.get("required", ())
        if name in call.arguments
    }
    missing = [
        name
        for name, verdict in verdicts.items()
        if verdict is False and not (isinstance(s := properties.get(name), dict) and "enum" in s)
    ]
    return [] if sum(map(bool, verdicts.values())) >= 2 * len(missing) else missing


def may_be_knowledge(call: ToolCall, tool: ToolSpec, question: str) -> bool:
    """As Paris is, for "the weather in the capital of France"."""
    values = [value for value in call.arguments.values() if isinstance(value, str)]
    unused = [noun for noun in _PROPER_NOUN.findall(question) if not is_mentioned(noun, values)]
    named = is_named_in(tool, question)
    return named and bool(unused) and not numbers_in(map(str, call.arguments.values()))


def is_asked_for(call: ToolCall, tool: ToolSpec, question: str) -> bool:
    """Values from earlier turns alone do not justify a call."""
    now = Evidence(question, [question])
    return (
        is_related(tool, question)
        or any(now.holds(value) for value in call.arguments.values())
        or bool(_REFERS_BACK.search(question))
    )
