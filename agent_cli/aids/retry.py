"""A small model gives up at a tool's error. It is asked once more, with the error in view."""

from dataclasses import replace
from typing import Any

from agent_cli.aids.links import LIKELY, is_guess, links_into
from agent_cli.core.messages import Message, ToolCall
from agent_cli.core.values import is_code, is_mentioned, scalars, stems
from agent_cli.model.client import Work
from agent_cli.model.prompts import words
from agent_cli.tools.tracing import is_composed
from agent_cli.turn.aid import Aid, Propose
from agent_cli.turn.view import TurnView

_NAME_WORDS = 3


class Retry(Aid):
    name = "retry"
    summary = "Ask a small model once more after a tool's error."

    def __init__(self, turn: TurnView) -> None:
        super().__init__(turn)
        self._tried: set[str] = set()
        self._has_moved_on = False

    def holds_answer(self) -> bool:
        return bool(self._due())

    def propose(self, draft: Message | None) -> Work[Propose | None]:
        turn = self.turn
        for failed in self._due():
            self._tried.add(failed.name)
            tool = turn.tools[failed.name]
            if tool.read_only and (bare := self._without_made_up_options(failed)):
                return Propose(bare, f"{failed.name} is tried without the values that nobody gave.")
            links = links_into(turn, tool, turn.found, failed)
            # A read that was added has taken the failed one's place.
            is_replaced = tool.read_only and any(result.call.added_by for result in turn.found)
            is_error = any(result.error for result in turn.stuck if result.call == failed)
            if turn.found and not links and (is_replaced or not is_error):
                continue
            if tool.read_only and links and links[0].strength < LIKELY:
                continue
            found = links[0].call.arguments if len(links) == 1 else {}
            news = {k: v for k, v in found.items() if v != failed.arguments.get(k)}
            hint = f"{turn.question.typed} ({words(news)})" if news else ""
            call = yield from turn.strategy.one_call([tool.spec], hint)
            call = call and _as_found(call, news, failed)
            if call and turn.is_new(call) and not self._swaps_the_subject(call):
                return Propose(call, f"Asked for {failed.name} again, with what is known.", True)
        return (yield from self._another_read())

    def _without_made_up_options(self, failed: ToolCall) -> ToolCall | None:
        """As for `folder="path/to/folder"`, which only repeats its parameter's name."""
        turn = self.turn
        required = turn.tools[failed.name].spec.parameters.get("required", ())
        kept = {
            name: value
            for name, value in failed.arguments.items()
            if name in required or turn.was_given(value) or not stems(name) <= stems(str(value))
        }
        # A guess counts as untried, and still has the identifier that nobody gave.
        is_guessed = failed in turn.sought
        return call if not is_guessed and turn.is_new(call := ToolCall(failed.name, kept)) else None

    def _another_read(self) -> Work[Propose | None]:
        """A read that needed a made-up value, and found nothing, was likely the wrong one."""
        turn = self.turn
        own = [*(result.call for result in turn.stuck), *turn.sought]
        reads = [tool.name for tool in turn.reads if tool.read_only]
        others = [name for name in reads if name not in {call.name for call in own}]
        is_astray = all(call.name in reads and is_guess(turn, call) for call in own)
        if self._has_moved_on or turn.found or not (own and others and is_astray):
            return None
        self._has_moved_on = True
        name = yield from turn.strategy.tool_for(turn.question.typed, others, alone=True)
        if not name:
            return None
        spec, tried = turn.tools[name].spec, {result.call.id for result in turn.results}
        call = yield from turn.strategy.apart([spec], tried).one_call([spec])
        if call and call.arguments and turn.is_new(call) and not is_guess(turn, call):
            return Propose(call, f"{own[0].name} led nowhere, so {name} is tried.")
        return None

    def _due(self) -> list[ToolCall]:
        turn = self.turn
        done = self._tried | {result.call.name for result in turn.found}
        guessed = turn.sought if turn.found else []
        failed = [
            result.call
            for result in turn.stuck
            if result.outcome in ("ok", "failed") and not result.in_doubt
            # The user's own code was simply not found.
            if turn.found or (result.error and not self._has_given_code(result.call))
        ]
        calls = {call.name: call for call in [*guessed, *failed] if call.name not in done}
        return list(calls.values())

    def _has_given_code(self, call: ToolCall) -> bool:
        values = [value for _, value in scalars(call.arguments)]
        return len(values) == 1 and is_code(values[0]) and self.turn.was_given(values[0])

    def _swaps_the_subject(self, call: ToolCall) -> bool:
        """A name from an earlier turn, or from nowhere, would answer another question."""
        turn = self.turn
        said = [turn.question.typed, *(result.text for result in turn.results)]
        properties = turn.tools[call.name].spec.parameters.get("properties", {})
        return any(
            not is_mentioned(value, said) and "enum" not in str(properties.get(path[0]))
            for path, value in scalars(call.arguments)
            if isinstance(value, str) and value[:1].isalpha() and turn.question.language != "ja"
            if value.count(" ") < _NAME_WORDS
        )


def _as_found(call: ToolCall, found: dict[str, Any], first: ToolCall) -> ToolCall:
    """A small model puts quotes around the value that it copies, and rewords the other texts."""
    copied = {k: v for k, v in found.items() if is_mentioned(v, [str(call.arguments.get(k))])}
    texts = {k: v for k, v in first.arguments.items() if k not in found and is_composed(str(v))}
    return replace(call, arguments=call.arguments | texts | copied) if copied else call
