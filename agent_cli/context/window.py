"""What of the history is sent. The history itself is never changed."""

import copy
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace

from agent_cli.backends.base import Request
from agent_cli.context.tokens import TokenCounter
from agent_cli.context.trimming import trim
from agent_cli.core.errors import ContextError
from agent_cli.core.events import Notice
from agent_cli.core.messages import Message

Build = Callable[[Sequence[Message]], Request]
"""Makes a request from the messages that fit."""

_REPLY_SHARE, _REPLY_MAX = 0.2, 4096
_RESULT_SHARE, _RESULT_MAX, _RESULT_MIN = 0.6, 16_000, 24
# Each drop costs the server's prompt cache, so it frees room for many turns.
_KEPT_SHARE = 0.4


class Context:
    def __init__(self) -> None:
        self.counter = TokenCounter()
        self.start = 0
        """The index of the first message that is still sent."""
        self.preamble: list[Message] = []
        """A summary, sent in place of the messages before `start`."""
        self.learned_windows: dict[str, int] = {}
        """By model, from servers that name their window only when it overflows."""
        self.use: tuple[int, int] | None = None
        self._stand_ins: dict[int, Message] = {}
        """By index, the trimmed form that is sent in a message's place."""

    def copy(self) -> "Context":
        twin = copy.copy(self)
        twin._stand_ins = dict(self._stand_ins)
        return twin

    def view(self, history: Sequence[Message]) -> list[Message]:
        indexes = range(self.start, len(history))
        return self.preamble + [self._stand_ins.get(index, history[index]) for index in indexes]

    def replace_with(self, length: int, summary: list[Message]) -> None:
        """Send `summary` in place of the first `length` messages."""
        self.start, self.preamble, self._stand_ins, self.use = length, summary, {}, None

    def rewind(self, length: int) -> None:
        """The history is now only this long."""
        if length < self.start or length == 0:
            self.start, self.preamble = 0, []
        self._stand_ins = {index: m for index, m in self._stand_ins.items() if index < length}
        self.use = None

    def fit(
        self, history: Sequence[Message], build: Build, window: int | None
    ) -> Generator[Notice, None, Request]:
        """A request that leaves room for the reply. It keeps the whole of the current turn."""
        turn = last_turn_start(history)
        bare = build(history[turn : turn + 1])
        base = self.counter.request(bare)
        budget = _budget(window, bare.sampling.max_tokens) if window else None
        if window and budget is not None and base > budget:
            raise _too_long(base, budget, window)
        if budget is not None:
            self._shorten_refused(history, budget - base)
        room = _RESULT_MAX if budget is None else (budget - base) * _RESULT_SHARE
        yield from self._trim_results(history, int(min(room, _RESULT_MAX)), again=False)
        request = build(self.view(history))
        if window and budget is not None and self.counter.request(request) > budget:
            yield from self._drop_turns(history, build, base + (budget - base) * _KEPT_SHARE)
            request = yield from self._squeeze(history, build, budget, window)
        return request

    def _shorten_refused(self, history: Sequence[Message], room: int) -> None:
        """An earlier question that was too long to send would push out every turn before it."""
        for index in range(self.start, last_turn_start(history)):
            message = history[index]
            unanswered = message.role == history[index + 1].role == "user"
            if unanswered and index not in self._stand_ins and self.counter.message(message) > room:
                text = trim(message.content, _RESULT_MIN, self.counter.text)
                self._stand_ins[index] = Message("user", text)

    def _trim_results(
        self, history: Sequence[Message], limit: int, *, again: bool
    ) -> Generator[Notice, None, None]:
        """A result keeps its first trimmed form for as long as it can, for the prompt cache."""
        turn = last_turn_start(history)
        for index in range(self.start, len(history)):
            message = history[index]
            if message.role != "tool" or (index in self._stand_ins and not again):
                continue
            text = trim(message.content, max(limit, _RESULT_MIN), self.counter.text)
            first_cut = self._stand_ins.get(index, message).content == message.content != text
            self._stand_ins[index] = replace(message, content=text)
            if first_cut and index > turn:
                sizes = f"{len(text):,} of its {len(message.content):,} characters"
                yield Notice(f"The result of {message.tool_name} is long: the model gets {sizes}.")

    def _drop_turns(
        self, history: Sequence[Message], build: Build, target: float
    ) -> Generator[Notice, None, None]:
        turn, dropped = last_turn_start(history), 0
        while self.start < turn:
            excess = self.counter.request(build(self.view(history))) - target
            if excess <= 0:
                break
            while self.start < turn and (excess > 0 or history[self.start].role != "user"):
                message = self._stand_ins.pop(self.start, history[self.start])
                excess -= self.counter.message(message)
                dropped += message.role == "user"
                self.start += 1
        if dropped:
            turns = "turn" if dropped == 1 else f"{dropped} turns"
            yield Notice(
                f"The context window is full, so the model no longer sees the oldest {turns}. "
                "The chat's record is whole; --num-ctx gives more room.",
                "warning",
            )

    def _squeeze(
        self, history: Sequence[Message], build: Build, budget: int, window: int
    ) -> Generator[Notice, None, Request]:
        limit = max((self.counter.text(m.content) for m in self._stand_ins.values()), default=0)
        while (size := self.counter.request(request := build(self.view(history)))) > budget:
            if limit > _RESULT_MIN:
                limit = limit * 2 // 3
                yield from self._trim_results(history, limit, again=True)
            elif self.preamble:
                self.preamble = []
                yield Notice("The summary of the earlier turns no longer fits.", "warning")
            else:
                raise _too_long(size, budget, window)
        return request


def last_turn_start(history: Sequence[Message]) -> int:
    return next((i for i in reversed(range(len(history))) if history[i].role == "user"), 0)


def _budget(window: int, max_tokens: int | None) -> int:
    reply = max_tokens if max_tokens and max_tokens > 0 else min(window * _REPLY_SHARE, _REPLY_MAX)
    return int(window - min(max(reply, window * 0.1), window / 2))


def _too_long(size: int, budget: int, window: int) -> ContextError:
    return ContextError(
        f"The input is about {size:,} tokens with the system prompt and tools. The model's window "
        f"of {window:,} leaves {budget:,} for it. Shorten the input, or raise --num-ctx."
    )
