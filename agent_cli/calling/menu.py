"""Offering the relevant part of a long menu, and keeping it stable for the prompt cache."""

import math
from collections import Counter
from collections.abc import Sequence

from agent_cli.backends.base import ToolSpec
from agent_cli.calling.words import (
    all_stems,
    identifiers_in,
    is_calculator,
    is_small_talk,
    shows_identifier_like,
    stems,
)
from agent_cli.model.client import Client

LONG_MENU = 12
_SHORTLIST = 6


class Menu:
    """One for each chat. Tools join at the end, and leave only when it has grown long."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        self._names = list(names)

    def copy(self) -> "Menu":
        return Menu(self._names)

    def offer(self, exchange: Client) -> list[ToolSpec]:
        """Where no word of the question matches a tool, all of them."""
        tools = list(exchange.specs.values())
        if not is_long(exchange):
            return tools
        wanted = shortlist(exchange.question, tools)
        if wanted or (self._names and is_small_talk(exchange.question)):
            return self.including(wanted, exchange)
        return tools

    def including(self, wanted: Sequence[str], exchange: Client) -> list[ToolSpec]:
        specs = exchange.specs
        # Any result may need arithmetic, whatever words the question has.
        calculators = [name for name, tool in specs.items() if is_calculator(tool)][:1]
        needed = [*calculators, *wanted, exchange.tool_choice]
        names = list(dict.fromkeys(name for name in [*self._names, *needed] if name in specs))
        if len(names) > LONG_MENU:
            names = list(dict.fromkeys(name for name in needed if name in specs))
        self._names = names
        return [specs[name] for name in names]


def is_long(exchange: Client) -> bool:
    return "menu" in exchange.aids and len(exchange.specs) > LONG_MENU


def shortlist(question: str, tools: Sequence[ToolSpec]) -> list[str]:
    """The best matches by rare words, those of a name counting double."""
    asked, identifiers = stems(question), identifiers_in(question)
    shared = {tool.name: all_stems(tool) & asked for tool in tools}
    counts = Counter(stem for found in shared.values() for stem in found)

    def score(tool: ToolSpec) -> float:
        in_name = stems(tool.name)
        weights = (
            math.log(len(tools) / counts[stem]) * (2 if stem in in_name else 1)
            for stem in shared[tool.name]
        )
        return sum(weights) + 4 * any(shows_identifier_like(tool, word) for word in identifiers)

    scores = {tool.name: score(tool) for tool in tools}
    return [n for n in sorted(scores, key=lambda n: -scores[n])[:_SHORTLIST] if scores[n] > 0]
