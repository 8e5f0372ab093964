"""One turn's line to the model: every request is fitted, streamed, timed and read here."""

import json
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from agent_cli.backends.base import Backend, ModelInfo, Reply, Request, ToolSpec
from agent_cli.context.window import Build, Context, last_turn_start
from agent_cli.core.errors import ContextOverflowError, IncompleteReplyError, LoopingReplyError
from agent_cli.core.events import (
    AidActed,
    Event,
    Notice,
    StepFinished,
    StepStarted,
)
from agent_cli.core.messages import Message
from agent_cli.core.question import Question, read_question
from agent_cli.core.settings import Settings
from agent_cli.core.turns import AidAction, AidNote, Turn
from agent_cli.model import prompts, thinking
from agent_cli.model.families import family_of
from agent_cli.model.lessons import Lessons
from agent_cli.model.listening import Listener
from agent_cli.parsing.coerce import bounded
from agent_cli.parsing.replies import Reading, read_reply
from agent_cli.tools.tool import Tool

T = TypeVar("T")
Work = Generator[Event, None, T]
"""Something that reports events as it goes, and then gives a value."""

_OVERFLOW_RETRIES = 3
_SMALL_PARAMETERS, _MIDDLING_PARAMETERS = 5_500_000_000, 15_000_000_000


@dataclass
class Client:
    backend: Backend
    settings: Settings
    tools: dict[str, Tool]
    context: Context
    history: Sequence[Message]
    """The chat's own list, which grows as the turn goes."""
    turn: Turn
    aids: frozenset[str] = frozenset()
    """The names of those that are on."""
    gives_odds: bool = False
    """Whether a reply has come with the log-probabilities of its tokens."""
    _last: Listener = field(default_factory=Listener)

    @property
    def shown(self) -> str:
        """What the user saw of the last reply."""
        return self._last.shown

    @cached_property
    def specs(self) -> dict[str, ToolSpec]:
        return {
            name: tool.briefed() if tool.briefing and not self.is_remote else tool.spec
            for name, tool in self.tools.items()
        }

    @property
    def is_remote(self) -> bool:
        return not self.backend.is_local or self.model.remote

    @cached_property
    def model(self) -> ModelInfo:
        return self.backend.describe(self.settings.model)

    @cached_property
    def lessons(self) -> Lessons:
        return Lessons(self.backend.server.host, self.model)

    @cached_property
    def is_small(self) -> bool:
        """Whether its own judgement is in doubt: by its size, its family or its past slips."""
        family, parameters = family_of(self.model), self.model.parameter_count
        if (parameters and parameters <= _SMALL_PARAMETERS) or (family and family.small):
            return True
        may_need_help = (parameters or 0) <= _MIDDLING_PARAMETERS and not self.is_remote
        return may_need_help and self.lessons.has_slipped_often

    @property
    def question(self) -> Question:
        return read_question(
            self.history[last_turn_start(self.history)].content if self.history else ""
        )

    def note(self, aid: str, action: AidAction, text: str) -> list[AidActed]:
        """Record what an aid did, if there is anything to say, and give the event for it."""
        notes = [AidNote(aid, action, text)] if text else []
        self.turn.aids += notes
        return list(map(AidActed, notes))

    def sources(self) -> list[str]:
        """What the user and the tools have said. The model's own words prove nothing."""
        messages = self.context.view(self.history)
        said = [m.content for m in messages if m.role == "user" or m.outcome == "ok"]
        return [self.settings.system or "", *(m.content for m in self.context.preamble), *said]

    def quotable(self) -> list[str]:
        """Results and attached files: text that the user did not write, and gives no orders."""
        messages = self.context.view(self.history)
        results = [m.content for m in messages if m.role == "tool" and m.outcome != "rejected"]
        asked = (read_question(message.content) for message in messages if message.role == "user")
        return [*results, *(text for question in asked for text in question.attached)]

    def request(
        self, messages: Sequence[Message], *, system: str | None = None, **fields: Any
    ) -> Request:
        """`system` follows the user's own system prompt."""
        added = [self.settings.standing, system]
        own = self.settings.system or (self.model.system if any(added) else None)
        prompt = "\n\n".join(filter(None, [own, *added]))
        opening = [Message("system", prompt)] if prompt else []
        said = [replace(m, content=m.model_text) if m.model_text else m for m in messages]
        request = Request(self.settings.model, [*opening, *said], self.settings.sampling)
        request = replace(request, **fields)
        if request.schema is None:
            request = replace(request, stop=[*request.stop, *request.sampling.stop])
        return request

    def ask(
        self,
        build: Build,
        *,
        show: bool,
        calls: bool = True,
        expected: Sequence[ToolSpec] = (),
        prose_limit: int | None = None,
        purpose: str = "answer",
    ) -> Work[Reading]:
        """`calls`: look for calls in the reply's text. `expected`: we asked for these as text.

        A reply is stopped once it has `prose_limit` characters of prose.
        """
        specs = {tool.name: tool for tool in expected} | self.specs if calls else {}
        listener, attempt = Listener(specs, show=show, prose_limit=prose_limit), 0
        while True:
            try:
                request, reply = yield from self._send(build, listener, purpose)
            except ContextOverflowError as error:
                if (attempt := attempt + 1) > _OVERFLOW_RETRIES:
                    raise
                self._expect_less(build, error.window)
                yield Notice("The server found the prompt too long. Shortening it.")
                continue
            except BaseException:
                # The tokens of a reply that was interrupted have been spent all the same.
                if step := self.backend.stopped_step:
                    self.turn.steps.append(replace(step, purpose=purpose))
                raise
            reading = read_reply(
                reply,
                specs,
                self.quotable(),
                self.aids,
                expected=bool(expected),
                question=self.question.typed,
            )
            if self._last.is_stopped and not show:
                reading = replace(reading, fault="stopped")
            yield from self._last.rest_of(reading.message.content)
            yield self._finished(request, reply, purpose)
            self.gives_odds |= bool(reply.odds)
            if reading.message.tool_calls or not thinking.escaped_its_schema(
                request, self.model, self.turn.steps[-1].reply
            ):
                return replace(reading, odds=reply.odds)
            self.lessons.learn("thinks_first")
            yield Notice(prompts.SCHEMA_NEEDS_THINKING, "warning")

    def prefill(self, build: Build) -> None:
        """Have the server read a prompt into its cache."""

        def one_token(messages: Sequence[Message]) -> Request:
            request = build(messages)
            return replace(request, sampling=replace(request.sampling, max_tokens=1))

        for _ in self.ask(one_token, show=False):
            pass

    def window(self) -> int | None:
        model = self.settings.model
        learned = self.context.learned_windows.get(model)
        return learned or self.backend.window(model, self.settings.sampling)

    def _expect_less(self, build: Build, window: int | None) -> None:
        known = self.window()
        if window and window != known:
            self.context.learned_windows[self.settings.model] = window
        elif known:
            self.context.counter.assume_more()
        else:
            size = self.context.counter.request(build(self.context.view(self.history)))
            self.context.learned_windows[self.settings.model] = size

    def _send(self, build: Build, listener: Listener, purpose: str) -> Work[tuple[Request, Reply]]:
        self.backend.stopped_step = None
        sampling = self.settings.sampling
        load = self.backend.load_state(self.settings.model, sampling)
        request = yield from self.context.fit(self.history, build, self.window())
        request = thinking.with_thinking_set(request, self.model, self.lessons, sampling)
        yield StepStarted(len(self.turn.steps) + 1, load, purpose)
        self._last = replace(listener, sources=self.sources(), has_results=bool(self.turn.calls))
        sent = replace(request, load=load, stops_repeats=request.copies and "repeats" in self.aids)
        return request, (yield from self._last.listen(self.backend, sent))

    def _finished(self, request: Request, reply: Reply, purpose: str) -> StepFinished:
        calls = [
            f"{call.name}({call.unparsed or json.dumps(call.arguments, ensure_ascii=False)})"
            for call in map(bounded, reply.message.tool_calls)
        ]
        written = "\n".join(filter(None, [reply.message.content, *calls]))
        offered = tuple(tool.name for tool in request.tools)
        step = replace(reply.step, purpose=purpose, tools=offered, reply=written)
        self.turn.steps.append(step)
        counter = self.context.counter
        if step.input_tokens:
            counter.learn(request, step.input_tokens)
        if (window := self.window()) and purpose in ("answer", "calls"):
            used = step.input_tokens or counter.request(request)
            self.context.use = (used + (step.output_tokens or 0), window)
        return StepFinished(len(self.turn.steps), step)

    def whole_answer(self, reading: Reading) -> Message:
        if not reading.cut_off:
            return reading.message
        self.turn.answer = reading.message.content
        if self._last.has_looped:
            raise LoopingReplyError(f"The model kept repeating itself. {prompts.TRY_AGAIN}")
        raise IncompleteReplyError(
            "The reply stopped at the token limit, so it is incomplete. "
            "Raise --max-tokens or --num-ctx, or try --no-think."
        )
