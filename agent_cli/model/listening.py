"""Listening to one reply: what of it is shown, and when it is cut short."""

import json
import re
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field

from agent_cli.backends.base import Backend, Reply, Request, ToolSpec
from agent_cli.core.errors import LoopingReplyError
from agent_cli.core.events import Event, Notice, Retrying, TextDelta, ThinkingDelta
from agent_cli.core.messages import Message
from agent_cli.core.turns import Step
from agent_cli.model import prompts
from agent_cli.parsing.gate import Gate
from agent_cli.parsing.looping import LoopWatch


@dataclass
class Listener:
    specs: dict[str, ToolSpec] = field(default_factory=dict)
    """Text that may be a call to one of these is held back."""
    sources: list[str] = field(default_factory=list)
    """A reply may copy these without being taken for a loop."""
    show: bool = False
    prose_limit: int | None = None
    has_results: bool = False
    """They can stand in for an answer that nobody has seen."""
    is_stopped: bool = False
    has_looped: bool = False
    _prose: list[str] = field(default_factory=list)

    @property
    def shown(self) -> str:
        return "".join(self._prose) if self.show else ""

    def listen(self, backend: Backend, request: Request) -> Generator[Event, None, Reply]:
        thoughts, started = LoopWatch([]), time.monotonic()
        can_do_without = request.stops_repeats and self.has_results and not self.show
        self._restart()
        with closing(backend.chat(request)) as stream:
            while True:
                try:
                    event = next(stream)
                except StopIteration as end:
                    whole: Reply = end.value
                    return whole
                except LoopingReplyError:
                    if not can_do_without:
                        raise
                    self.has_looped = True
                    break
                if isinstance(event, TextDelta):
                    yield from self._pass_on(event.text)
                    if self._is_enough(event.text, request):
                        break
                    continue
                if isinstance(event, Retrying):
                    self._restart()
                yield event
                if isinstance(event, ThinkingDelta) and thoughts.is_stuck_after(event.text):
                    raise LoopingReplyError(prompts.THOUGHT_LOOPED)
        step = backend.stopped_step or Step(time.monotonic() - started, request.load)
        if self.has_looped:
            yield Notice("The model kept repeating itself. Stopped it.", "warning")
        if self.has_looped and can_do_without:
            self.is_stopped = True
            return Reply(Message("assistant"), step)
        return Reply(Message("assistant", self._watch.text), step, cut_off=self.has_looped)

    def rest_of(self, answer: str) -> list[TextDelta]:
        """What was held back, and has turned out to be prose."""
        rest = self._gate.rest_of(answer) if self.show else ""
        self._prose.append(rest)
        return [TextDelta(rest)] if rest else []

    def _restart(self) -> None:
        self._gate = Gate(self.specs, self.show or bool(self.prose_limit))
        self._watch, self._prose, self.is_stopped = LoopWatch(self.sources), [], False

    def _pass_on(self, text: str) -> Generator[Event, None, None]:
        for event in self._gate.feed(text):
            if isinstance(event, Retrying):
                self._prose = []
            elif isinstance(event, TextDelta):
                self._prose.append(event.text)
            if self.show or not isinstance(event, TextDelta):
                yield event

    def _is_enough(self, text: str, request: Request) -> bool:
        # With no penalty on repeats, nothing else would end a loop.
        self.has_looped = self._watch.is_stuck_after(text) and request.stops_repeats
        limit = self.prose_limit
        self.is_stopped = bool(limit and len("".join(self._prose).strip()) >= limit)
        may_pad = request.schema is not None and text.isspace()
        return self.has_looped or self.is_stopped or (may_pad and _pads(self._watch.text))


def _pads(text: str) -> bool:
    """A grammar lets a small model go on with blank space after its object is whole."""
    if not re.search(r"}\s{2,}\Z", text[-40:]):
        return False
    try:
        return bool(json.loads(text))
    except (ValueError, RecursionError):
        return False
