"""Offering the relevant part of a long menu, and keeping it stable for the prompt cache."""

import math
from collections import Counter
from dataclasses import replace

from agent_cli.aids.hooks import Aid, Narrow
from agent_cli.aids.values import stems
from agent_cli.backends.base import Request
from agent_cli.core.messages import Message
from agent_cli.model import grammars, prompts
from agent_cli.model.client import Work

LONG_MENU = 12
_BY_WORDS, _BY_MODEL = 4, 3
_PICK_TOKENS, _QUESTION_CHARS = 60, 500


class Menu(Aid):
    name = "menu"

    def offer(self) -> Work[Narrow | None]:
        turn, specs = self.turn, self.turn.client.specs
        if len(specs) <= LONG_MENU or (not turn.small and self._fits()):
            return None
        may_ask = turn.client.settings.calling != "native" and not turn.dry_run
        picked = (yield from self._picked()) if may_ask or turn.small else []
        wanted = [*picked, *self._sharing_words(), turn.client.settings.tool_choice]
        # Tools join at the end, and leave only when the menu has grown long.
        names = [name for name in dict.fromkeys([*turn.memory.menu, *wanted]) if name in specs]
        if len(names) > LONG_MENU:
            names = [name for name in dict.fromkeys(wanted) if name in specs]
        turn.memory.menu[:] = names = names or list(specs)[:_BY_WORDS]
        reason = f"Offering {len(names)} of {len(specs)} tools: {', '.join(names)}."
        return Narrow([specs[name] for name in names], reason)

    def _fits(self) -> bool:
        client = self.turn.client
        size = client.context.counter.request(Request("", [], tools=list(client.specs.values())))
        return size < (client.window() or math.inf) / 2

    def _sharing_words(self) -> list[str]:
        """Rare words count most, and those of a name double."""
        specs, asked = self.turn.client.specs, stems(self.turn.question)
        shared = {name: stems(f"{name} {spec.description}") & asked for name, spec in specs.items()}
        counts = Counter(stem for found in shared.values() for stem in found)
        scores = {
            name: sum(math.log(len(specs) / counts[s]) * (1 + (s in stems(name))) for s in found)
            for name, found in shared.items()
        }
        return [n for n in sorted(scores, key=lambda n: -scores[n])[:_BY_WORDS] if scores[n] > 0]

    def _picked(self) -> Work[list[str]]:
        """By their names alone, which fit where their schemas would not."""
        client, names = self.turn.client, list(self.turn.tools)
        tools = {"type": "array", "items": grammars.one_of(names), "maxItems": _BY_MODEL}
        request = client.request(
            [Message("user", self.turn.question[:_QUESTION_CHARS])],
            system=prompts.pick_tools(names),
            schema=grammars.record(tools=tools | {"minItems": _BY_MODEL}),
            sampling=replace(client.settings.sampling, temperature=0, max_tokens=_PICK_TOKENS),
        )
        chosen = (yield from self.turn.strategy.choice(lambda _: request, "menu")).get("tools")
        return [name for name in chosen if name in names] if isinstance(chosen, list) else []
