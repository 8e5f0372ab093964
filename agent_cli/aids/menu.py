"""Offering the relevant part of a long menu, and keeping it stable for the prompt cache."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from agent_cli.backends.base import Request, ToolSpec
from agent_cli.core.messages import Message
from agent_cli.core.values import stems
from agent_cli.model import grammars, prompts
from agent_cli.model.client import Work
from agent_cli.turn.aid import Aid, Narrow

LONG_MENU = 12
_BY_WORDS, _BY_MODEL = 4, 3
_PICK_TOKENS, _NAME_TOKENS, _QUESTION_CHARS = 60, 14, 500


class _LastMenu(list[str]):
    """The names that the chat's last turn offered."""


class Menu(Aid):
    name = "menu"
    summary = "Offer only the relevant tools of a long menu."
    serves = "tool users"

    def prepare(self) -> Work[Narrow | None]:
        turn, specs = self.turn, self._specs
        if len(specs) <= LONG_MENU or (not turn.small and self._fits()):
            return None
        may_ask = turn.client.settings.calling != "native" and not turn.dry_run
        picked = (yield from self._picked()) if may_ask or turn.small else []
        imagined = (yield from self._imagined()) if turn.small else []
        similar = self._sharing_words(turn.question.typed, _BY_WORDS)
        wanted = [*imagined, *picked, *similar, turn.client.settings.tool_choice]
        menu = turn.memory.of(_LastMenu)
        # Tools join at the end, and leave only when the menu has grown long.
        names = [name for name in dict.fromkeys([*menu, *wanted]) if name in specs]
        if len(names) > LONG_MENU:
            names = [name for name in dict.fromkeys(wanted) if name in specs]
        menu[:] = names = names or list(specs)[:_BY_WORDS]
        reason = f"Offering {len(names)} of {len(specs)} tools: {', '.join(names)}."
        return Narrow([specs[name] for name in names], reason)

    @property
    def _specs(self) -> dict[str, ToolSpec]:
        return {spec.name: spec for spec in self.turn.strategy.brief.offered}

    def _fits(self) -> bool:
        client = self.turn.client
        size = client.context.counter.request(Request("", [], tools=list(client.specs.values())))
        return size < (client.window() or math.inf) / 2

    def _sharing_words(self, text: str, limit: int) -> list[str]:
        """Rare words count most, and those of a name double."""
        specs, asked = self._specs, stems(text)
        shared = {name: stems(f"{name} {spec.description}") & asked for name, spec in specs.items()}
        counts = Counter(stem for found in shared.values() for stem in found)
        scores = {
            name: sum(math.log(len(specs) / counts[s]) * (1 + (s in stems(name))) for s in found)
            for name, found in shared.items()
        }
        return [n for n in sorted(scores, key=lambda n: -scores[n])[:limit] if scores[n] > 0]

    def _picked(self) -> Work[list[str]]:
        """By their names alone, which fit where their schemas would not."""
        names = list(self._specs)
        choices = grammars.one_of(names)
        listed = {"type": "array", "items": choices, "minItems": _BY_MODEL, "maxItems": _BY_MODEL}
        # Asked for several, a small model runs down the list.
        schema = grammars.record(name=choices) if self.turn.small else grammars.record(tools=listed)
        request = self._request([], schema, _PICK_TOKENS, prompts.pick_tools(names))
        chosen = yield from self.turn.strategy.choice(lambda _: request, "menu")
        picked = chosen.get("tools")
        picked = picked if isinstance(picked, list) else [chosen.get("name")]
        return [name for name in picked if name in names]

    def _imagined(self) -> Work[list[str]]:
        """A small model is better at making up a fitting name than at finding one in a list."""
        request = self._request(prompts.NAMING_EXAMPLES, {"type": "string"}, _NAME_TOKENS)
        reading = yield from self.turn.client.ask(
            lambda _: request, show=False, calls=False, purpose="menu"
        )
        return self._sharing_words(reading.message.content, _BY_MODEL)

    def _request(
        self, before: Sequence[Message], schema: grammars.Schema, limit: int, system: str = ""
    ) -> Request:
        client = self.turn.client
        messages = [*before, Message("user", self.turn.question.typed[:_QUESTION_CHARS])]
        sampling = replace(client.settings.sampling, temperature=0, max_tokens=limit)
        return client.request(messages, system=system, schema=schema, sampling=sampling)
