"""One turn's line to the model: every request is fitted, streamed, timed and read here."""

import json
import re
import time
from collections.abc import Generator, Sequence
from contextlib import closing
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
    Retrying,
    StepFinished,
    StepStarted,
    TextDelta,
    ThinkingDelta,
)
from agent_cli.core.messages import Message
from agent_cli.core.question import Question, read_question
from agent_cli.core.settings import Settings
from agent_cli.core.turns import AidAction, AidNote, Step, Turn
from agent_cli.model import prompts
from agent_cli.model.families import family_of
from agent_cli.model.lessons import Lessons
from agent_cli.parsing.coerce import bounded
from agent_cli.parsing.gate import Gate
from agent_cli.parsing.looping import LoopWatch
from agent_cli.parsing.replies import Reading, read_reply
from agent_cli.tools.tool import Tool

T = TypeVar("T")
Work = Generator[Event, None, T]
"""Something that reports events as it goes, and then gives a value."""

_OVERFLOW_RETRIES = 3
_SMALL_PARAMETERS, _MIDDLING_PARAMETERS = 5_500_000_000, 15_000_000_000
_THINKING_TOKENS = 8000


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
    _shown: list[str] = field(default_factory=list)
    _has_looped: bool = False

    @property
    def shown(self) -> str:
        """What the user saw of the last reply."""
        return "".join(self._shown)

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
        attempt = 0
        while True:
            try:
                request, reply = yield from self._send(build, specs, show, prose_limit, purpose)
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
            if not show:
                self._shown = []
                reading = replace(reading, fault="stopped") if self._stopped else reading
            elif rest := self._gate.rest_of(reading.message.content):
                self._shown.append(rest)
                yield TextDelta(rest)
            yield self._finished(request, reply, purpose)
            self.gives_odds |= bool(reply.odds)
            if not self._escaped_its_schema(request, reading):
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

    def _send(
        self,
        build: Build,
        specs: dict[str, ToolSpec],
        show: bool,
        prose_limit: int | None,
        purpose: str,
    ) -> Work[tuple[Request, Reply]]:
        self.backend.stopped_step = None
        load = self.backend.load_state(self.settings.model, self.settings.sampling)
        request = self._with_thinking_set(
            (yield from self.context.fit(self.history, build, self.window()))
        )
        yield StepStarted(len(self.turn.steps) + 1, load, purpose)
        self._has_looped, thoughts = False, LoopWatch([])
        watch, started = self._restart(specs, show or bool(prose_limit)), time.monotonic()
        is_watched = request.copies and "repeats" in self.aids
        can_do_without = is_watched and not show and bool(self.turn.calls)
        with closing(self.backend.chat(replace(request, load=load))) as stream:
            while True:
                try:
                    event = next(stream)
                except StopIteration as end:
                    return request, end.value
                except LoopingReplyError:
                    if not can_do_without:
                        raise
                    stuck = True
                    break
                if not isinstance(event, TextDelta):
                    if isinstance(event, Retrying):
                        watch = self._restart(specs, show or bool(prose_limit))
                    yield event
                    if isinstance(event, ThinkingDelta) and thoughts.is_stuck_after(event.text):
                        raise LoopingReplyError(prompts.THOUGHT_LOOPED)
                    continue
                yield from self._pass_on(event.text, show=show)
                # With no penalty on repeats, nothing else would end a loop.
                stuck = watch.is_stuck_after(event.text) and is_watched
                self._stopped = bool(prose_limit and len(self.shown.strip()) >= prose_limit)
                may_pad = request.schema is not None and event.text.isspace()
                if stuck or self._stopped or (may_pad and _pads(watch.text)):
                    break
        step = self.backend.stopped_step or Step(time.monotonic() - started, load)
        self._has_looped = stuck
        if stuck:
            yield Notice("The model kept repeating itself. Stopped it.", "warning")
        if stuck and can_do_without:
            # The results can stand in for an answer.
            self._stopped = True
            return request, Reply(Message("assistant"), step)
        return request, Reply(Message("assistant", watch.text), step, cut_off=stuck)

    def _restart(self, specs: dict[str, ToolSpec], show: bool) -> LoopWatch:
        self._gate, self._shown, self._stopped = Gate(specs, show), [], False
        return LoopWatch(self.sources())

    def _pass_on(self, text: str, *, show: bool) -> Work[None]:
        for event in self._gate.feed(text):
            if isinstance(event, Retrying):
                self._shown = []
            elif isinstance(event, TextDelta):
                self._shown.append(event.text)
            if show or not isinstance(event, TextDelta):
                yield event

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

    def _with_thinking_set(self, request: Request) -> Request:
        """By its version, Ollama applies a schema only if the model thinks, or only if not."""
        sampling = request.sampling
        if self._is_constrained_thinker(request):
            sampling = replace(sampling, think=False)
            if self.lessons.holds("thinks_first"):
                sampling = replace(sampling, think=True, max_tokens=_THINKING_TOKENS)
        if "thinking" in (self.model.capabilities or ()) and sampling.think is not False:
            # With no chance in it, a thought can go round for ever.
            sampling = replace(sampling, temperature=self.settings.sampling.temperature)
        return replace(request, sampling=sampling)

    def _is_constrained_thinker(self, request: Request) -> bool:
        return request.schema is not None and "thinking" in (self.model.capabilities or ())

    def _escaped_its_schema(self, request: Request, reading: Reading) -> bool:
        if not self._is_constrained_thinker(request) or request.sampling.think:
            return False
        text = self.turn.steps[-1].reply.lstrip()
        return not reading.message.tool_calls and not re.match(r'[\[{"0-9-]|true|false|null', text)

    def whole_answer(self, reading: Reading) -> Message:
        if not reading.cut_off:
            return reading.message
        self.turn.answer = reading.message.content
        if self._has_looped:
            raise LoopingReplyError(f"The model kept repeating itself. {prompts.TRY_AGAIN}")
        raise IncompleteReplyError(
            "The reply stopped at the token limit, so it is incomplete. "
            "Raise --max-tokens or --num-ctx, or try --no-think."
        )


def _pads(text: str) -> bool:
    """A grammar lets a small model go on with blank space after its object is whole."""
    if not re.search(r"}\s{2,}\Z", text[-40:]):
        return False
    try:
        return bool(json.loads(text))
    except (ValueError, RecursionError):
        return False
