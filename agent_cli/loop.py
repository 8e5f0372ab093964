"""One turn: ask, run the calls, ask again. It knows no wire format and prints nothing."""

from collections.abc import Callable
from dataclasses import replace

from agent_cli.aids.panel import Panel, Screened, note
from agent_cli.aids.sentences import failure_sentence, result_sentence
from agent_cli.aids.state import TurnState
from agent_cli.context.window import last_turn_start
from agent_cli.core.errors import ModelError, ToolsUnsupportedError
from agent_cli.core.events import AidActed, Notice, TextDelta
from agent_cli.core.messages import Message
from agent_cli.model import prompts
from agent_cli.model.client import Work
from agent_cli.model.structured import structured_answer
from agent_cli.rounds import plan_round, run_round
from agent_cli.strategies.base import BrokenReplyError
from agent_cli.strategies.guided import Guided
from agent_cli.strategies.native import Native
from agent_cli.tools.runner import Runner

_MAX_FRUITLESS_ROUNDS = 3


class Loop:
    def __init__(self, state: TurnState, runner: Runner, record: Callable[[Message], None]) -> None:
        """`record` adds a message to the history."""
        self._state, self._client = state, state.client
        self._runner, self._record = runner, record
        self._aids = Panel(state)
        so_far = self._client.history[last_turn_start(self._client.history) :]
        self._rounds = sum(bool(m.tool_calls) and not m.tool_calls[0].added_by for m in so_far)
        self._fruitless = 0
        self._choice = self._client.settings.tool_choice

    def run(self) -> Work[None]:
        """Fills in the client's `turn`."""
        state, client = self._state, self._client
        yield from self._aids.brief()
        while True:
            message, screened = yield from self._next()
            if not screened:
                return (yield from self._finish(message))
            if not screened[0][0].added_by:
                if self._is_at_limit():
                    return (yield from self._stop())
                self._rounds += 1
            valid = [call for call, fault in screened if not fault]
            self._fruitless = 0 if valid else self._fruitless + 1
            if planned := [c for c in valid if state.dry_run or c.name in state.hand_back]:
                return (yield from plan_round(client, planned))
            self._record(replace(message, tool_calls=tuple(call for call, _ in screened)))
            yield from run_round(client, self._runner, screened, self._record)

    def _next(self) -> Work[tuple[Message, Screened]]:
        """Calls to make, or else an answer."""
        state, aids = self._state, self._aids
        choice, self._choice = self._choice, "auto"
        if choice not in ("auto", "none"):
            named = self._client.specs.get(choice)
            tools = [named] if named else state.strategy.brief.offered
            message = yield from state.strategy.required_calls(tools)
            return message, (yield from aids.screen(message.tool_calls, required=True))
        if choice == "none":
            state.strategy.brief.offered = []
            state.strategy = Native(self._client, state.strategy.brief)
        return (yield from self._free_move())

    def _free_move(self, *, may_be_brief: bool = True) -> Work[tuple[Message, Screened]]:
        state, aids = self._state, self._aids
        if screened := (yield from self._proposed(None)):
            return Message("assistant"), screened
        state.hide_dead_ends()
        briefly = may_be_brief and not state.results and aids.holds_answer()
        must_answer = not state.model_plans and (state.results or state.dropped or not may_be_brief)
        message = yield from (self._answer() if must_answer else self._move(briefly))
        if message.tool_calls:
            if screened := (yield from aids.screen(message.tool_calls)):
                return message, screened
            if screened := (yield from self._proposed(None)):
                return Message("assistant"), screened
            message, briefly = (yield from self._answer()), False
        if not self._client.shown and (screened := (yield from self._proposed(message))):
            return Message("assistant"), screened
        if briefly and not must_answer and not (message.content and state.model_plans):
            return (yield from self._free_move(may_be_brief=False))
        return message, []

    def _answer(self) -> Work[Message]:
        if self._state.dry_run or self._client.settings.answer_schema is not None:
            return Message("assistant")
        return (yield from self._state.strategy.answer(show=self._streams()))

    def _proposed(self, draft: Message | None) -> Work[Screened]:
        return [] if self._is_at_limit() else (yield from self._aids.propose(draft))

    def _move(self, briefly: bool) -> Work[Message]:
        """The model's own next move. A server or model that fails natively is guided instead."""
        state, client = self._state, self._client
        if not state.strategy.brief.offered and client.settings.answer_schema is not None:
            return Message("assistant")
        show = self._streams()
        is_native = isinstance(state.strategy, Native) and bool(state.strategy.brief.offered)
        if not is_native or client.settings.calling != "auto":
            return (yield from state.strategy.next_move(show=show, briefly=briefly))
        try:
            message = yield from state.strategy.next_move(show=show, briefly=briefly)
        except (BrokenReplyError, ToolsUnsupportedError) as error:
            refused = isinstance(error, ToolsUnsupportedError)
            cause = "The server takes no tools" if refused else "The reply was empty or broken"
            yield note(client.turn, "calling", "switched", f"{cause}, so calls are now guided.")
            state.strategy = Guided(client, state.strategy.brief)
            message = yield from state.strategy.next_move(show=show, briefly=briefly)
            # One bad reply is no case against a model that has called well before.
            if refused or not client.lessons.holds("calls_natively"):
                client.lessons.learn("needs_guiding")
        else:
            if message.tool_calls:
                client.lessons.learn("calls_natively")
        return message

    def _streams(self) -> bool:
        return self._client.settings.answer_schema is None and not self._aids.holds_answer()

    def _is_at_limit(self) -> bool:
        limit = self._client.settings.max_steps
        return self._rounds >= limit or self._fruitless >= _MAX_FRUITLESS_ROUNDS

    def _stop(self) -> Work[None]:
        yield Notice(
            f"Stopped after {self._rounds} rounds of calls, with more asked for.", "warning"
        )
        answer = Message("assistant")
        if self._client.settings.answer_schema is None:
            answer = yield from self._state.strategy.answer(prompts.CONCLUDE, show=False)
        yield from self._finish(answer)
        self._client.turn.status = "step_limit"

    def _finish(self, answer: Message) -> Work[None]:
        state, client = self._state, self._client
        flags: list[AidActed] = []
        shown = answer.content if client.shown else ""
        if client.settings.answer_schema is not None:
            answer = yield from structured_answer(client, answer if answer.content else None)
        elif not state.dry_run:
            answer, flags = yield from self._aids.review(answer)
            answer = answer if answer.content.strip() else self._results_as_answer()
        if rest := answer.content.removeprefix(shown):
            yield TextDelta(rest)
        self._record(answer)
        client.turn.answer = answer.content
        client.turn.status = "dry_run" if state.dry_run else "answered"
        yield from flags

    def _results_as_answer(self) -> Message:
        state = self._state
        lines = [result_sentence(result, state.question) for result in state.found] or [
            failure_sentence(result, state.question, is_read=False) for result in state.results[-1:]
        ]
        if not lines:
            raise ModelError(f"{prompts.FAULTS['empty']} {prompts.GAVE_UP}")
        return Message("assistant", "\n".join(dict.fromkeys(lines)), model_text=prompts.ANSWERED)
