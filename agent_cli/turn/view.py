"""What an aid can see of a turn."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import islice, takewhile
from typing import Any, NamedTuple, TypeVar

from agent_cli.context.window import last_turn_start
from agent_cli.core.history import results_of
from agent_cli.core.messages import ToolCall, ToolResult, Waiting
from agent_cli.core.question import Question
from agent_cli.core.values import is_mentioned, scalars, stems
from agent_cli.model.client import Client
from agent_cli.strategies.base import Strategy
from agent_cli.tools.parameter_kinds import is_identifier
from agent_cli.tools.tool import Tool
from agent_cli.turn.blanks import is_blank_try
from agent_cli.turn.opinions import Opinions
from agent_cli.turn.sentences import results_text

T = TypeVar("T")


class Cause(Enum):
    UNTRACED = auto()
    """Nobody gave one of its values."""
    UNASKED = auto()
    QUOTED = auto()
    INVALID = auto()


@dataclass(frozen=True)
class Dropped:
    call: ToolCall
    cause: Cause
    parameter: str = ""
    beside: frozenset[str] = frozenset()
    """The ids of the calls that were made before it, or in the same reply."""
    alike: int = 1
    """How many different calls to its tool that reply had."""


class Detour(NamedTuple):
    """A read that worked, and was not the one that the message is about."""

    result: ToolResult
    goal: str


@dataclass
class Memory:
    """What lasts from one turn of a chat to the next."""

    hidden: set[str] = field(default_factory=set)
    """The ids of calls that led nowhere. A small model would copy them."""
    _kept: dict[type, Any] = field(default_factory=dict)

    def of(self, kind: type[T]) -> T:
        """The chat's one object of an aid's own class."""
        if kind not in self._kept:
            self._kept[kind] = kind()
        kept: T = self._kept[kind]
        return kept


@dataclass
class TurnView:
    """Aids read it, and change the turn only through their verdicts."""

    client: Client
    memory: Memory
    dry_run: bool = False
    hand_back: frozenset[str] = frozenset()
    """Tools that the caller runs."""
    strategy: Strategy = field(init=False)
    """The way to ask the model for a call, a label or an answer."""
    accepted: list[ToolCall] = field(default_factory=list)
    """The calls of this round that have passed so far."""
    dropped: list[Dropped] = field(default_factory=list)
    detour: Detour | None = None
    finished_call: ToolCall | None = None
    """The call that this message gave the last value of."""
    is_bare_reply: bool = False
    """The message holds that value and nothing else."""

    @cached_property
    def opinions(self) -> Opinions:
        return Opinions(self.client, lambda: self.strategy)

    @property
    def small(self) -> bool:
        return self.strategy.brief.small

    @property
    def question(self) -> Question:
        return self.client.question

    @property
    def tools(self) -> dict[str, Tool]:
        return self.client.tools

    @property
    def reads(self) -> list[Tool]:
        """The tools that an aid may propose. One that only seems to read is shown first."""
        offered = (self.tools[spec.name] for spec in self.strategy.brief.offered)
        refused = {result.call.name for result in self.results if result.outcome == "refused"}
        free = (tool for tool in offered if tool.approval == "auto" and tool.name not in refused)
        # A dry run reports what would run, and nobody has approved these.
        return [t for t in free if t.read_only or (self.opinions.reads(t) and not self.dry_run)]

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
    def replies(self) -> list[list[ToolResult]]:
        """The results, by the reply that asked for them."""
        turn, results = (
            self.client.history[last_turn_start(self.client.history) :],
            iter(self.results),
        )
        # By place, since some servers use an id again in the next reply.
        return [list(islice(results, len(m.tool_calls))) for m in turn if m.tool_calls]

    @property
    def stuck(self) -> list[ToolResult]:
        """The model's calls that led nowhere, and that no later reply's call put right."""
        stuck: list[ToolResult] = []
        for reply in self.replies:
            worked = {result.call.name for result in reply if not self.found_nothing(result)}
            stuck = [result for result in stuck if result.call.name not in worked]
            stuck += [r for r in reply if self.found_nothing(r) and not r.call.added_by]
        # A detour's tool was the wrong one, so nothing that is found is carried back to it.
        return [r for r in stuck if not (self._is_detour(r) and self.found)]

    @property
    def guessed(self) -> list[Dropped]:
        """The model's calls that lacked a value, and that have not been made since."""

        def is_made(guess: Dropped) -> bool:
            since = (result.call for result in self.found if result.call.id not in guess.beside)
            return any(call.name == guess.call.name for call in since)

        guesses = (each for each in self.dropped if each.cause is Cause.UNTRACED)
        return [guess for guess in guesses if not guess.call.added_by and not is_made(guess)]

    @property
    def sought(self) -> list[ToolCall]:
        """The guesses that a read might put right. An amount or a date is for the person."""
        guesses = self.guessed
        return [g.call for g in guesses if is_identifier(self.tools[g.call.name].spec, g.parameter)]

    @property
    def was_refused(self) -> bool:
        """Whether an action met a bare no, which leaves nothing more to try."""
        refused = (r for r in self.results if r.outcome == "refused" and not r.has_reason)
        tools = (self.tools.get(result.call.name) for result in refused)
        return any(tool and not self.opinions.reads(tool) for tool in tools)

    @property
    def model_plans(self) -> bool:
        """Whether the model may still choose its next call. After help, a small one may not."""
        was_helped = bool(self.dropped) or any(r.call.added_by for r in self.results)
        was_helped = was_helped or self.was_refused
        needs_no_tool = self.opinions.known_intent == "general" and not self.results
        return self.strategy.plans and not (self.small and (was_helped or needs_no_tool))

    @property
    def is_remembered(self) -> bool:
        """Whether the person's standing notes speak of what the message does."""
        asked = {stem for stem in stems(self.question.typed) if len(stem.encode()) > 2}
        return len(asked & stems(self.client.settings.standing)) >= len(asked) / 2 > 0

    def take_up(self, guesses: Sequence[Waiting]) -> None:
        """For a turn that goes on after its caller has run a round of calls."""
        last = next((m.tool_calls for m in reversed(self.client.history) if m.tool_calls), ())
        before = frozenset(r.call.id for r in self.results) - {call.id for call in last}
        for guess in (each for each in guesses if each.name in self.tools):
            call = ToolCall(guess.name, guess.arguments)
            alike = sum(other.name == guess.name for other in guesses)
            self.dropped.append(Dropped(call, Cause.UNTRACED, guess.parameter, before, alike))

    def in_words(self, results: Sequence[ToolResult]) -> str:
        reads = {name for name, tool in self.tools.items() if self.opinions.reads(tool)}
        # Where there are several, an id alone would not show which is whose.
        origins = [self._origin(result) for result in results] if results[1:] else results
        return results_text(results, origins, self.question, reads)

    def feeds(self, result: ToolResult, call: ToolCall) -> bool:
        """Whether the call took a value from this result, and not from the question."""
        return call is not result.call and any(
            is_mentioned(value, [result.text]) and not is_mentioned(value, [self.question.typed])
            for _, value in scalars(call.arguments)
        )

    def found_nothing(self, result: ToolResult) -> bool:
        if result.outcome == "ok" and result.value is None:
            # An action often returns nothing.
            return result.call.name in self.tools and self.opinions.reads(
                self.tools[result.call.name]
            )
        is_empty = result.is_fruitless or self.opinions.found_nothing(result)
        return is_empty or self._is_detour(result) or self._is_blank_try(result)

    def was_given(self, value: object) -> bool:
        """Whether the user or a tool has said this."""
        return is_mentioned(value, self.client.sources())

    def is_new(self, call: ToolCall) -> bool:
        """Whether this call is untried. A dropped guess counts as untried."""
        dropped = (d.call for d in self.dropped if d.call.added_by or d.cause is not Cause.UNTRACED)
        made = [*(result.call for result in self.results), *dropped]
        return self.key(call) not in map(self.key, made)

    def key(self, call: ToolCall) -> str:
        """Equal for calls that differ only by order or by stating a default."""
        spec = self.client.specs.get(call.name)
        known = spec.parameters.get("properties", {}).items() if spec else ()
        defaults = {k: s["default"] for k, s in known if isinstance(s, dict) and "default" in s}
        return call.name + json.dumps(defaults | call.arguments, sort_keys=True, default=str)

    def _is_detour(self, result: ToolResult) -> bool:
        return self.detour is not None and result is self.detour.result

    def _is_blank_try(self, result: ToolResult) -> bool:
        tool = self.tools.get(result.call.name)
        if not (result.call.added_by and tool and self.opinions.reads(tool)) or tool.is_builtin:
            return False
        # With no call of the model's to put right, ours repeats or finishes one that was meant.
        is_search = bool(self.dropped) or not all(r.call.added_by for r in self.results)
        return is_search and is_blank_try(result, tool.spec, self.question.typed, self.results)

    def _origin(self, result: ToolResult) -> ToolResult:
        """The first link of the chain that led to it."""
        earlier = takewhile(lambda other: other is not result, self.found)
        source = next((other for other in earlier if self.feeds(other, result.call)), None)
        return self._origin(source) if source else result
