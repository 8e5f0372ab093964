"""Calling through the server's own `tools` field. A model that behaves pays no extra request."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace

from agent_cli.backends.base import Request, ToolSpec
from agent_cli.calling.outcomes import hides_failure
from agent_cli.calling.schemas import call_list_schema, structured_answer
from agent_cli.calling.strategy import MAX_FEEDBACK, Move
from agent_cli.context.window import Build
from agent_cli.core.errors import MalformedCallError, ModelError
from agent_cli.core.events import Event, Notice, TextDelta
from agent_cli.core.messages import Message
from agent_cli.model import prompts
from agent_cli.model.client import Client
from agent_cli.model.transcript import without_calls
from agent_cli.parsing.reading import Reading


class Native:
    def __init__(self, exchange: Client, offered: Sequence[ToolSpec]) -> None:
        self._exchange = exchange
        self._offered = offered

    def opening(self, messages: Sequence[Message]) -> Request:
        return self._exchange.request(messages, tools=self._offered)

    def next_move(self) -> Move:
        exchange = self._exchange
        structured = exchange.settings.answer_schema is not None
        if not self._offered or exchange.tool_choice == "none":
            if structured:
                return (yield from structured_answer(exchange))
            return (yield from self._ask(self._without_tools, show=True, calls=False))
        if exchange.tool_choice != "auto":
            return (yield from self._required_call())
        message = yield from self._ask(self.opening, show=not structured)
        if structured and not message.tool_calls:
            return (yield from structured_answer(exchange, message))
        return message if message.tool_calls else (yield from self._owning_up(message))

    def conclude(self) -> Move:
        exchange = self._exchange
        if exchange.settings.answer_schema is not None:
            return (yield from structured_answer(exchange))
        reading = yield from self._read(
            lambda messages: exchange.request(without_calls(messages, prompts.CONCLUDE)), show=False
        )
        usable = not (reading.fault or reading.cut_off or reading.message.tool_calls)
        text = reading.message.content if usable else prompts.results_as_answer(exchange.turn.calls)
        yield TextDelta(text)
        return Message("assistant", text)

    def _owning_up(self, answer: Message) -> Move:
        results = self._exchange.turn.calls
        if "faithfulness" not in self._exchange.aids or not hides_failure(results, answer.content):
            return answer
        addition = f"\n\n{prompts.results_as_answer(results)}"
        yield TextDelta(addition)
        yield Notice("The model's answer leaves out that no call worked, so that is added.")
        return replace(answer, content=answer.content + addition)

    def _without_tools(self, messages: Sequence[Message]) -> Request:
        return self._exchange.request(messages)

    def _required_call(self) -> Move:
        """Ollama ignores `tool_choice`, so a reply with no call is asked for again, constrained."""
        exchange = self._exchange
        tools = exchange.chosen_specs(self._offered)
        schema = call_list_schema(tools, required=True)
        system = prompts.guided_system(tools)
        builds: list[Callable[[Sequence[Message]], Request]] = [
            lambda messages: exchange.request(messages, tools=tools, require_call=True),
            lambda messages: exchange.request(
                without_calls(messages), system=system, schema=schema
            ),
        ]
        for build in builds:
            message = (yield from self._read(build, show=False)).message
            calls = tuple(c for c in message.tool_calls if c.name in {t.name for t in tools})
            if calls:
                return replace(message, content="", tool_calls=calls)
            yield Notice("The reply has no call, and --tool-choice requires one.")
        raise ModelError(prompts.NO_REQUIRED_CALL)

    def _ask(self, build: Build, *, show: bool, calls: bool = True) -> Move:
        feedback: list[Message] = []
        for attempt in range(MAX_FEEDBACK + 1):
            reading = yield from self._read(
                lambda messages: build([*messages, *feedback]), show=show, calls=calls
            )
            if reading.message.tool_calls and calls:
                return reading.message
            fault = reading.fault or ("needless" if reading.message.tool_calls else None)
            if not fault or (fault == "empty" and reading.cut_off):
                return self._exchange.whole_answer(reading)
            feedback[:] = prompts.feedback_messages(fault)
            if attempt < MAX_FEEDBACK:
                yield Notice(f"{prompts.FAULTS[fault]} Asking again.", "warning")
        raise ModelError(f"{prompts.FAULTS[fault or 'empty']} {prompts.GAVE_UP}")

    def _read(
        self, build: Build, *, show: bool, calls: bool = True
    ) -> Generator[Event, None, Reading]:
        try:
            return (yield from self._exchange.ask(build, show=show, calls=calls))
        except MalformedCallError:
            return Reading(Message("assistant"), "unreadable")
