"""A small model gives up at a tool's error. It is asked once more, with the error in view."""

from agent_cli.aids.hooks import Aid, Propose
from agent_cli.aids.links import LIKELY, links_into
from agent_cli.aids.state import TurnState
from agent_cli.aids.values import is_code, is_mentioned, scalars
from agent_cli.core.messages import Message, ToolCall
from agent_cli.model.client import Work
from agent_cli.model.prompts import words

_NAME_WORDS = 3


class Retry(Aid):
    name = "retry"

    def __init__(self, turn: TurnState) -> None:
        super().__init__(turn)
        self._tried: set[str] = set()

    def holds_answer(self) -> bool:
        return bool(self._due())

    def next_call(self, draft: Message | None) -> Work[Propose | None]:
        turn = self.turn
        for failed in self._due():
            self._tried.add(failed.name)
            tool = turn.tools[failed.name]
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
            hint = f"{turn.question} ({words(news)})" if news else ""
            call = yield from turn.strategy.one_call([tool.spec], hint)
            if call and turn.is_new(call) and not self._swaps_the_subject(call):
                return Propose(call, f"Asked for {failed.name} again, with what is known.", True)
        return None

    def _due(self) -> list[ToolCall]:
        turn = self.turn
        done = self._tried | {result.call.name for result in turn.found}
        guessed = turn.guessed if turn.found else []
        failed = [
            result.call
            for result in turn.stuck
            if result.outcome in ("ok", "failed")
            # The user's own code was simply not found.
            if turn.found or (result.error and not self._has_given_code(result.call))
        ]
        calls = {call.name: call for call in [*guessed, *failed] if call.name not in done}
        return list(calls.values()) if turn.small else []

    def _has_given_code(self, call: ToolCall) -> bool:
        values = [value for _, value in scalars(call.arguments)]
        return len(values) == 1 and is_code(values[0]) and self.turn.was_given(values[0])

    def _swaps_the_subject(self, call: ToolCall) -> bool:
        """A name from an earlier turn, or from nowhere, would answer another question."""
        turn = self.turn
        said = [turn.question, *(result.text for result in turn.results)]
        properties = turn.tools[call.name].spec.parameters.get("properties", {})
        return any(
            not is_mentioned(value, said) and "enum" not in str(properties.get(path[0]))
            for path, value in scalars(call.arguments)
            if isinstance(value, str) and value[:1].isalpha() and turn.question.isascii()
            if value.count(" ") < _NAME_WORDS
        )
