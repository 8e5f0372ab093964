"""Calling through the prompt: one request chooses calls, and another answers from the results.

Every request of a chat starts with the same system prompt, so the server's cache holds.
"""

from collections.abc import Sequence
from dataclasses import replace

from agent_cli.backends.base import Request
from agent_cli.calling.answering import Answerer
from agent_cli.calling.families import Family
from agent_cli.calling.menu import Menu
from agent_cli.calling.planner import Planner
from agent_cli.calling.stage import Stage
from agent_cli.calling.strategy import Move
from agent_cli.calling.vetting import Vetter
from agent_cli.calling.words import is_small_talk
from agent_cli.core.errors import ModelError
from agent_cli.core.messages import Message, ToolCall
from agent_cli.model import prompts
from agent_cli.model.client import Client


class Staged:
    def __init__(self, exchange: Client, family: Family, menu: Menu) -> None:
        self._exchange = exchange
        self._stage = Stage(exchange, family, menu)
        self._vetter = Vetter(self._stage)
        self._planner = Planner(self._stage, self._vetter)
        self._answerer = Answerer(self._stage)

    def opening(self, messages: Sequence[Message]) -> Request:
        return self._stage.request(messages)

    def next_move(self) -> Move:
        exchange, stage = self._exchange, self._stage
        if exchange.tool_choice == "none" or self._needs_no_tool():
            return (yield from self.conclude())
        if not exchange.turn.calls:
            yield from stage.choose_tools()
        if exchange.tool_choice != "auto":
            calls = yield from stage.constrained_calls(exchange.chosen_specs(stage.offered))
            if not calls:
                raise ModelError(prompts.NO_REQUIRED_CALL)
            return Message("assistant", tool_calls=calls)
        if stage.family.small:
            return (yield from self._checked_move())
        reading = yield from stage.decide(show=False)
        if reading.message.tool_calls:
            return replace(reading.message, content="")
        return (yield from self.conclude())

    def conclude(self) -> Move:
        draft = yield from self._answerer.draft()
        return (yield from self._answerer.deliver(draft))

    def _needs_no_tool(self) -> bool:
        exchange = self._exchange
        checks = self._stage.family.small and "relevance" in exchange.aids
        return checks and exchange.tool_choice == "auto" and is_small_talk(exchange.question)

    def _checked_move(self) -> Move:
        exchange, planner = self._exchange, self._planner
        calls: tuple[ToolCall, ...] = ()
        if not exchange.turn.calls:
            may_answer = not planner.has_lead() and exchange.settings.answer_schema is None
            reading = yield from self._stage.decide(show=may_answer)
            if may_answer and self._stage.is_answer(reading):
                return exchange.whole_answer(reading)
            calls = yield from self._vetter.vet(reading)
        calls = calls or (yield from planner.follow_leads())
        if calls:
            return Message("assistant", tool_calls=calls)
        if self._vetter.missing and not exchange.turn.calls:
            return (yield from self._answerer.ask_for(self._vetter.missing))
        draft = yield from self._answerer.draft()
        if calls := (yield from planner.calculation_for(draft.content)):
            return Message("assistant", tool_calls=calls)
        return (yield from self._answerer.deliver(draft))
