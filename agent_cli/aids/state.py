"""The state of a turn, which is all that an aid can see."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent_cli.aids import labels
from agent_cli.aids.labels import Intent
from agent_cli.aids.values import codes_in, is_mentioned, numbers_in, plain, scalars
from agent_cli.context.window import last_turn_start
from agent_cli.core.history import results_of
from agent_cli.core.messages import ToolCall, ToolResult
from agent_cli.model.client import Client, Work
from agent_cli.strategies.base import Strategy
from agent_cli.tools.tool import Tool

_SHORT_RESULTS = 1500
_SHORT_MESSAGE = 80
_TINY_PARAMETERS = 1_000_000_000


@dataclass
class Memory:
    """What aids keep from one turn of a chat to the next."""

    hidden: set[str] = field(default_factory=set)
    menu: list[str] = field(default_factory=list)


@dataclass
class TurnState:
    client: Client
    strategy: Strategy
    memory: Memory
    dry_run: bool = False
    hand_back: frozenset[str] = frozenset()
    """Tools that the caller runs."""
    accepted: list[ToolCall] = field(default_factory=list)
    """The calls of this round that have passed so far."""
    dropped: list[tuple[str, ToolCall]] = field(default_factory=list)
    """Each with the aid that dropped it."""
    known_intent: Intent | None = None
    _has_asked_intent: bool = False
    _is_remark: bool | None = None
    _says_nothing: dict[str, bool] = field(default_factory=dict)

    @property
    def small(self) -> bool:
        return self.strategy.brief.small

    @property
    def tiny(self) -> bool:
        return 0 < (self.client.model.parameter_count or 0) < _TINY_PARAMETERS

    @property
    def question(self) -> str:
        return self.client.typed

    @property
    def is_question(self) -> bool:
        return "?" in plain(self.question)

    @property
    def tools(self) -> dict[str, Tool]:
        return self.client.tools

    @property
    def results(self) -> Sequence[ToolResult]:
        return self.client.turn.calls

    @property
    def earlier_results(self) -> list[ToolResult]:
        """Those of the turn before that found something."""
        past = self.client.history[: last_turn_start(self.client.history)]
        return [r for r in results_of(past[last_turn_start(past) :]) if not r.is_fruitless]

    @property
    def found(self) -> list[ToolResult]:
        return [result for result in self.results if not self.found_nothing(result)]

    @property
    def stuck(self) -> list[ToolResult]:
        """The model's calls that led nowhere, and that no later call to their tool put right."""
        return [
            result
            for index, result in enumerate(self.results)
            if self.found_nothing(result) and not result.call.added_by
            if not any(
                later.call.name == result.call.name and not self.found_nothing(later)
                for later in self.results[index + 1 :]
            )
        ]

    @property
    def guessed(self) -> list[ToolCall]:
        """The model's calls that lacked a real value, and that have not been made since."""
        done = {result.call.name for result in self.found}
        dropped = (call for aid, call in self.dropped if aid == "identifiers")
        return [call for call in dropped if call.name not in done and not call.added_by]

    @property
    def unused_codes(self) -> list[str]:
        """Those in the question that no call has found anything for."""
        used = [str(result.call.arguments) for result in self.found]
        codes = codes_in(self.question) or numbers_in(self.question)
        return [code for code in codes if not is_mentioned(code, used)]

    @property
    def model_plans(self) -> bool:
        """Once it has needed help, a small model with tools in sight makes wild calls."""
        helped = any(note.action in ("added", "dropped") for note in self.client.turn.aids)
        needs_no_tool = self.known_intent == "general" and not self.results
        return self.strategy.plans and not (self.small and (helped or needs_no_tool))

    @property
    def has_short_results(self) -> bool:
        return 0 < sum(len(result.text) for result in self.results) < _SHORT_RESULTS

    @property
    def reads(self) -> list[Tool]:
        """The tools that may be called unprompted."""
        offered = (self.tools[spec.name] for spec in self.strategy.brief.offered)
        return [
            tool
            for tool in offered
            if tool.read_only and tool.approval == "auto" and tool.name not in self.hand_back
        ]

    def acts(self, name: str) -> bool:
        """Whether it is unmarked beside reads of the user's own. Otherwise it may be a read."""
        tool = self.tools.get(name)
        if tool is None or tool.read_only or name in self.hand_back:
            return False
        return any(other.read_only and not other.is_builtin for other in self.tools.values())

    def is_guess(self, call: ToolCall) -> bool:
        said = [self.question, *(result.text for result in self.earlier_results)]
        return not all(is_mentioned(value, said) for _, value in scalars(call.arguments))

    def was_given(self, value: object) -> bool:
        """Whether the user or a tool has said this."""
        return is_mentioned(value, self.client.sources())

    def is_new(self, call: ToolCall) -> bool:
        """A guess that was dropped may since have proved right."""
        dropped = (c for aid, c in self.dropped if c.added_by or aid != "identifiers")
        made = [*(result.call for result in self.results), *dropped]
        return self.key(call) not in map(self.key, made)

    def key(self, call: ToolCall) -> str:
        """Equal for calls that differ only by order or by stating a default."""
        spec = self.client.specs.get(call.name)
        known = spec.parameters.get("properties", {}).items() if spec else ()
        defaults = {k: s["default"] for k, s in known if isinstance(s, dict) and "default" in s}
        return call.name + json.dumps(defaults | call.arguments, sort_keys=True, default=str)

    def found_nothing(self, result: ToolResult) -> bool:
        if result.outcome == "ok" and result.value is None:
            # An action often returns nothing.
            return result.call.name in self.tools and self.tools[result.call.name].read_only
        return result.is_fruitless or self._says_nothing.get(result.call.id, False)

    def is_remark(self) -> Work[bool]:
        """Whether the model takes it for a statement that asks for nothing. It is asked once."""
        if self._is_remark is None and not self.is_question:
            self._is_remark = yield from labels.asks_nothing(self.strategy, self.question)
        return bool(self._is_remark)

    def intent(self) -> Work[Intent | None]:
        """What the model takes the message for. It is asked once."""
        if not self._has_asked_intent:
            self.known_intent = yield from self._ask_intent()
            self._has_asked_intent = True
        return self.known_intent

    def _ask_intent(self) -> Work[Intent | None]:
        if (yield from self.is_remark()):
            return "remark"
        if self.tiny and not self.is_question:
            return "request"
        ask = labels.intent_by_tools if self.tiny else labels.intent_by_examples
        intent = yield from ask(self.strategy, self.question)
        return "request" if intent == "remark" and not self.is_question else intent

    def hide_dead_ends(self) -> None:
        """Our reads that found nothing, and the model's that we put right."""
        is_mended = any(result.call.added_by for result in self.found)
        for result in filter(self.found_nothing, self.results):
            tool = self.tools.get(result.call.name)
            if result.call.added_by or (is_mended and tool and tool.read_only):
                self.memory.hidden.add(result.call.id)

    def read_messages(self) -> Work[None]:
        """Have a small model say which of the reads' bare messages mean "not found"."""
        for result in self.results if self.small else ():
            if result.call.id not in self._says_nothing and self._is_bare_message(result):
                said = yield from labels.says_not_found(
                    self.strategy, result.text, is_tiny=self.tiny
                )
                self._says_nothing[result.call.id] = said

    def _is_bare_message(self, result: ToolResult) -> bool:
        text, tool = result.value, self.tools.get(result.call.name)
        if not (tool and tool.read_only and isinstance(text, str) and result.call.arguments):
            return False
        for _, value in scalars(result.call.arguments):
            text = text.replace(str(value), "")
        is_one_word = text.isascii() and " " not in text
        return len(text) < _SHORT_MESSAGE and not is_one_word and not any(map(str.isdigit, text))
