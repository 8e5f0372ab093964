"""The answer stage. A small model's answer is checked against the results before anyone sees it."""

from collections.abc import Generator, Sequence
from typing import Any

from agent_cli.backends.base import Request
from agent_cli.calling.figures import unsourced_figures
from agent_cli.calling.outcomes import admits_failure, is_fruitless, is_reflected, is_refusal
from agent_cli.calling.schemas import structured_answer
from agent_cli.calling.screening import only_reads
from agent_cli.calling.stage import Stage
from agent_cli.calling.strategy import Move
from agent_cli.core.errors import ModelError
from agent_cli.core.events import Event, Notice, TextDelta
from agent_cli.core.messages import Message, ToolResult
from agent_cli.model import prompts
from agent_cli.model.transcript import answer_instruction, current_results, without_calls

_DRAFT_TOKENS = 250


class Answerer:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._exchange = stage.exchange
        self._shown = False

    def draft(self) -> Move:
        """Empty where the model gave nothing usable."""
        exchange, stage = self._exchange, self._stage
        self._shown = False
        if exchange.settings.answer_schema is not None or (exchange.dry_run and stage.family.small):
            return Message("assistant")
        results = current_results(exchange.history)
        held = bool(results) and stage.family.small
        instruction = answer_instruction(stage.family) if results else ""
        if held and all(map(is_fruitless, results)):
            instruction = prompts.ANSWER_FAILURE

        def build(messages: Sequence[Message], **fields: Any) -> Request:
            return stage.request(messages, instruction, chat=not results, **fields)

        limit = _DRAFT_TOKENS if held else None
        reading = yield from exchange.ask(
            lambda messages: build(messages, limit=limit, stop=stage.family.call_openings),
            show=not held,
        )
        if reading.message.content.strip() and not (held and reading.cut_off):
            self._shown = not held
            return Message("assistant", exchange.whole_answer(reading).content)
        if not results:
            return (yield from self._unaided())
        return Message("assistant", (yield from stage.one_field(build, "answer")))

    def _unaided(self) -> Move:
        """With no tools in the prompt. It costs the server's cache, so it is the last resort."""
        exchange = self._exchange
        reading = yield from exchange.ask(
            lambda messages: exchange.request(without_calls(messages)), show=True
        )
        self._shown = bool(reading.message.content.strip())
        return Message("assistant", exchange.whole_answer(reading).content)

    def deliver(self, draft: Message) -> Move:
        exchange = self._exchange
        if exchange.settings.answer_schema is not None:
            return (yield from structured_answer(exchange))
        if self._shown or exchange.dry_run:
            return draft
        text = draft.content.strip()
        if results := current_results(exchange.history):
            text = yield from self._checked(text, results)
        if not text:
            raise ModelError(f"{prompts.FAULTS['empty']} {prompts.GAVE_UP}")
        yield TextDelta(text)
        return Message("assistant", text)

    def ask_for(self, parameters: Sequence[str]) -> Move:
        return (yield from self.deliver(Message("assistant", prompts.ask_for_values(parameters))))

    def _checked(self, text: str, results: list[ToolResult]) -> Generator[Event, None, str]:
        exchange = self._exchange
        if not text:
            return prompts.results_as_answer(results)
        if "faithfulness" not in exchange.aids:
            return text
        ignored = [result for result in self._final(results) if not self._is_told(result, text)]
        invents = unsourced_figures(text, exchange.sources())
        nothing_found = all(map(is_fruitless, results))
        if (nothing_found and (ignored or invents)) or (ignored and (invents or is_refusal(text))):
            yield Notice("The model's answer goes against the results, so they are shown instead.")
            return prompts.results_as_answer(results)
        if ignored:
            yield Notice("The model's answer leaves out a result, so it is added.")
            return f"{text}\n\n{prompts.results_as_answer(ignored)}"
        return text

    def _is_told(self, result: ToolResult, text: str) -> bool:
        if is_fruitless(result):
            return admits_failure(text)
        return is_reflected(result, text, self._exchange.question)

    def _final(self, results: list[ToolResult]) -> list[ToolResult]:
        """Without the reads that only fed a later call."""
        readers = {name for name, tool in self._exchange.tools.items() if only_reads(tool)}
        return [
            result
            for index, result in enumerate(results)
            if is_fruitless(result)
            or result.call.name not in readers
            or not any(
                _feeds(result, later, self._exchange.question) for later in results[index + 1 :]
            )
        ]


def _feeds(result: ToolResult, later: ToolResult, question: str) -> bool:
    return is_reflected(result, " ".join(map(str, later.call.arguments.values())), question)
