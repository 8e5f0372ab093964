"""One turn's line to the model: every request is fitted, streamed, timed and read here."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from agent_cli.backends.base import Backend, Reply, Request, ToolSpec
from agent_cli.calling.aids import active_aids
from agent_cli.context.window import Build, Context, last_turn_start
from agent_cli.core.errors import ContextOverflowError, IncompleteReplyError
from agent_cli.core.events import Event, Notice, Retrying, StepFinished, StepStarted, TextDelta
from agent_cli.core.messages import Message
from agent_cli.core.settings import Settings
from agent_cli.core.turns import Step, Turn
from agent_cli.parsing.gate import Gate, Show
from agent_cli.parsing.looping import LoopWatch
from agent_cli.parsing.reading import Reading, read_reply
from agent_cli.tools.tool import Tool

_OVERFLOW_RETRIES = 3


@dataclass
class Client:
    backend: Backend
    settings: Settings
    tools: dict[str, Tool]
    context: Context
    history: Sequence[Message]
    """The chat's own list, which grows as the turn goes."""
    turn: Turn
    dry_run: bool = False
    hand_back: frozenset[str] = frozenset()

    @cached_property
    def aids(self) -> frozenset[str]:
        return active_aids(self.settings)

    @cached_property
    def specs(self) -> dict[str, ToolSpec]:
        return {name: tool.spec for name, tool in self.tools.items()}

    @property
    def question(self) -> str:
        return self.history[last_turn_start(self.history)].content if self.history else ""

    @property
    def tool_choice(self) -> str:
        return "auto" if self.turn.calls else self.settings.tool_choice

    def chosen_specs(self, offered: Sequence[ToolSpec]) -> Sequence[ToolSpec]:
        return [self.specs[self.tool_choice]] if self.tool_choice in self.specs else offered

    def sources(self) -> list[str]:
        """What the user and the tools have said. The model's own words prove nothing."""
        messages = self.context.view(self.history)
        said = [m.content for m in messages if m.role == "user" or m.outcome in ("ok", "failed")]
        return [self.settings.system or "", *(m.content for m in self.context.preamble), *said]

    def request(
        self, messages: Sequence[Message], *, system: str | None = None, **fields: Any
    ) -> Request:
        """`system` follows the user's own system prompt."""
        prompt = "\n\n".join(filter(None, [self.settings.system, system]))
        opening = [Message("system", prompt)] if prompt else []
        request = Request(self.settings.model, [*opening, *messages], self.settings.sampling)
        request = replace(request, **fields)
        if request.schema is not None:
            # Ollama applies a schema to a thinking model only if it does think.
            capabilities = self.backend.describe(request.model).capabilities or ()
            if "thinking" in capabilities:
                request = replace(request, sampling=replace(request.sampling, think=False))
        return request

    def ask(
        self, build: Build, *, show: Show, calls: bool = True, expected: bool = False
    ) -> Generator[Event, None, Reading]:
        """`calls`: look for calls in the reply's text. `expected`: we asked for them as text."""
        specs = self.specs if calls else {}
        attempt = 0
        while True:
            try:
                return (yield from self._ask_once(build, specs, show=show, expected=expected))
            except ContextOverflowError as error:
                if (attempt := attempt + 1) > _OVERFLOW_RETRIES:
                    raise
                self._expect_less(build, error.window)
                yield Notice("The server found the prompt too long. Shortening it.")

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

    def _ask_once(
        self, build: Build, specs: dict[str, ToolSpec], *, show: Show, expected: bool
    ) -> Generator[Event, None, Reading]:
        load = self.backend.load_state(self.settings.model, self.settings.sampling)
        request = yield from self.context.fit(self.history, build, self.window())
        number = len(self.turn.steps) + 1
        yield StepStarted(number, load)
        reply, gate = yield from self._stream(replace(request, load=load), specs, show=show)
        self.turn.steps.append(reply.step)
        self._note_use(request, reply)
        reading = read_reply(reply, specs, self.sources(), self.aids, expected=expected)
        if rest := gate.rest_of(reading.message.content):
            yield TextDelta(rest)
        yield StepFinished(number, reply.step)
        return reading

    def _stream(
        self, request: Request, specs: dict[str, ToolSpec], *, show: Show
    ) -> Generator[Event, None, tuple[Reply, Gate]]:
        gate, watch, started = Gate(specs, show), self._watch(request), time.monotonic()
        with closing(self.backend.chat(request)) as stream:
            while True:
                try:
                    event = next(stream)
                except StopIteration as end:
                    return end.value, gate
                if isinstance(event, TextDelta):
                    yield from gate.feed(event.text)
                    if watch and watch.is_stuck_after(event.text):
                        step = Step(time.monotonic() - started, request.load)
                        yield Notice("The model kept repeating itself. Stopped it.", "warning")
                        return Reply(Message("assistant", watch.text), step, cut_off=True), gate
                    continue
                if isinstance(event, Retrying):
                    gate, watch = Gate(specs, show), self._watch(request)
                yield event

    def _watch(self, request: Request) -> LoopWatch | None:
        """A request to copy values has no repeat penalty, so nothing else would end a loop."""
        return LoopWatch(self.sources()) if request.copies and "repeats" in self.aids else None

    def _note_use(self, request: Request, reply: Reply) -> None:
        counter, step = self.context.counter, reply.step
        if step.input_tokens:
            counter.learn(request, step.input_tokens)
        if window := self.window():
            used = step.input_tokens or counter.request(request)
            self.context.use = (used + (step.output_tokens or 0), window)

    def whole_answer(self, reading: Reading) -> Message:
        if not reading.cut_off:
            return reading.message
        self.turn.answer = reading.message.content
        raise IncompleteReplyError(
            "The reply stopped at the token limit, so it is incomplete. "
            "Raise --max-tokens or --num-ctx, or try --no-think."
        )
