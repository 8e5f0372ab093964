"""What every way of asking for calls shares."""

import copy
import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from agent_cli.backends.base import Request, ToolSpec
from agent_cli.context.window import Build, last_turn_start
from agent_cli.core.errors import ModelError
from agent_cli.core.messages import NO_OUTPUT, Message, ToolCall
from agent_cli.core.question import read_question
from agent_cli.model import grammars, prompts
from agent_cli.model.client import Client, Work
from agent_cli.model.transcript import dialogue, leaving_out, with_instruction, without_calls
from agent_cli.parsing.replies import Reading

# A small model under a grammar may never stop.
_CHOICE_TOKENS, _CALLS_TOKENS = 60, 1000
_PLAIN_DIGITS = str.maketrans("０１２３４５６７８９", "0123456789")


class BrokenReplyError(ModelError):
    """The model's replies were unusable, asked in this way."""


@dataclass
class Brief:
    """What the model is shown in a turn, whichever strategy asks it."""

    offered: list[ToolSpec]
    hidden: set[str]
    """The ids of calls that led nowhere. A small model would copy them."""
    small: bool = False
    system: list[str] = field(default_factory=list)
    asides: list[str] = field(default_factory=list)
    """They follow the person's message, in this turn alone."""


class Strategy(ABC):
    plans = True
    """Whether the model is asked for further calls once it has results."""

    def __init__(self, client: Client, brief: Brief) -> None:
        self.client = client
        self.brief = brief

    @abstractmethod
    def request(self, messages: Sequence[Message], instruction: str = "", **fields: Any) -> Request:
        """The chat with its tools. All of these share one prefix, for the server's cache."""

    @abstractmethod
    def next_move(self, *, show: bool, briefly: bool = False) -> Work[Message]:
        """A message with calls, or else an answer.

        `briefly`: an answer that would take long is left empty, since it may not be wanted.
        """

    def after_tools(self, messages: Sequence[Message], **fields: Any) -> Request:
        """Plain messages in place of the chat, behind the same prefix."""
        return self.request(messages, **fields)

    def answer(self, instruction: str = "", *, show: bool) -> Work[Message]:
        """With no tools in sight. It is empty where the model gave nothing usable."""
        if not instruction and self._has_results():
            instruction = prompts.ANSWER if self.brief.small else prompts.ANSWER_AT_LENGTH
        reading = yield from self.client.ask(
            lambda messages: self._request(without_calls(self._seen(messages), instruction)),
            show=show,
        )
        return self._as_answer(reading)

    def required_calls(self, tools: Sequence[ToolSpec]) -> Work[Message]:
        schema = grammars.calls_to(tools, required=True)
        if calls := (yield from self._calls_under(schema, tools, "", "calls")):
            return Message("assistant", tool_calls=calls)
        raise ModelError(prompts.NO_REQUIRED_CALL)

    def one_call(self, tools: Sequence[ToolSpec], instruction: str = "") -> Work[ToolCall | None]:
        """A call that the grammar makes valid."""
        calls = yield from self._calls_under(grammars.call_to(tools), tools, instruction, "call")
        return calls[0] if calls else None

    def apart(self, tools: list[ToolSpec], hidden: Collection[str] = ()) -> "Strategy":
        """The same way of asking, with other tools."""
        twin = copy.copy(self)
        twin.brief = Brief(tools, set(hidden), small=True)
        return twin

    def tool_for(
        self, question: str, names: Sequence[str], *, alone: bool = False
    ) -> Work[str | None]:
        """The one of these tools that the model would call, had the user asked this.

        `alone`: the earlier turns are left out.
        """
        schema = grammars.record(name=grammars.one_of(names))

        def build(messages: Sequence[Message]) -> Request:
            asked = [
                *messages[: 0 if alone else last_turn_start(messages)],
                Message("user", question),
            ]
            return self.request(asked, schema=schema, limit=_CHOICE_TOKENS)

        chosen = yield from self.choice(build, "choice of tool")
        return name if (name := chosen.get("name")) in names else None

    def label(
        self, examples: Mapping[str, str], text: str, choices: Sequence[str] = ()
    ) -> Work[str]:
        """The label that the model gives `text`, after these texts and their labels.

        `choices`: the ways in which a label may open, where that is all that is wanted.
        """
        schema = grammars.one_of(choices or list(dict.fromkeys(examples.values())))
        quoted = {example: f'"{label}"' for example, label in examples.items()}
        request = self.after_tools(
            dialogue(quoted.items(), text), schema=schema, limit=_CHOICE_TOKENS
        )
        reading = yield from self.client.ask(
            lambda _: request, show=False, calls=False, purpose="kind of message"
        )
        return reading.message.content.strip().strip('"')

    def odds(self, examples: Mapping[str, str], text: str, purpose: str) -> Work[dict[str, float]]:
        """How likely the model finds each of the examples' labels for `text`.

        The request stands apart from the chat, so that the odds do not shift with its tools.
        Where the server gives none, the chosen label has them all.
        """
        settings = self.client.settings
        request = Request(settings.model, dialogue(examples.items(), text), settings.sampling)
        shares = yield from self._shares(lambda _: request, examples.values(), purpose)
        total = sum(shares.values())
        return {label: share / total for label, share in shares.items() if total}

    def choice(self, build: Build, purpose: str) -> Work[dict[str, Any]]:
        """The object that a constrained request gives, or an empty one."""
        reading = yield from self.client.ask(build, show=False, calls=False, purpose=purpose)
        if calls := reading.message.tool_calls:
            # Some templates have the server read any object that names a tool as a call.
            return {"name": calls[0].name}
        try:
            value = json.loads(reading.message.content)
        except (ValueError, RecursionError):
            return {}
        return value if isinstance(value, dict) else {}

    def _shares(
        self, build: Build, labels: Collection[str], purpose: str
    ) -> Work[dict[str, float]]:
        """The probability that the reply opens with each label."""

        def rated(messages: Sequence[Message]) -> Request:
            request = build(messages)
            sampling = replace(request.sampling, temperature=0, max_tokens=2, think=None)
            return replace(request, sampling=sampling, rates_choices=True)

        reading = yield from self.client.ask(rated, show=False, calls=False, purpose=purpose)
        word = "".join(re.findall(r"\w+", reading.message.content)[:1])
        choices = next(iter(reading.odds), {word: 0})
        starts = [(token.strip().lower(), math.exp(odds)) for token, odds in choices.items()]
        return {
            label: sum(
                p
                for start, p in starts
                if start and start == re.split(r"\W", label.lower())[0][: max(len(start), 3)]
            )
            for label in labels
        }

    def _calls_under(
        self, schema: grammars.Schema, tools: Sequence[ToolSpec], instruction: str, purpose: str
    ) -> Work[tuple[ToolCall, ...]]:
        reading = yield from self.client.ask(
            lambda messages: self.request(
                messages, instruction, schema=schema, limit=_CALLS_TOKENS
            ),
            show=False,
            expected=[*tools, *self.brief.offered],
            purpose=purpose,
        )
        names = {tool.name for tool in tools}
        return tuple(call for call in reading.message.tool_calls if call.name in names)

    def _request(
        self, messages: Sequence[Message], system: str = "", limit: int | None = None, **fields: Any
    ) -> Request:
        sampling = self.client.settings.sampling
        sampling = replace(sampling, max_tokens=limit or sampling.max_tokens)
        if self.brief.small and (system or fields.get("tools") or self.client.turn.calls):
            # Chance, and the penalty on repeats, make a small model miscopy values.
            sampling = replace(sampling, temperature=sampling.temperature or 0)
            fields["copies"] = True
        prompt = "\n\n".join(filter(None, [*self.brief.system, system]))
        return self.client.request(messages, system=prompt, sampling=sampling, **fields)

    def _seen(self, messages: Sequence[Message]) -> list[Message]:
        """The chat as the model is shown it."""
        start = last_turn_start(messages)
        if (
            self.brief.asides
            and messages[start].content
            == self.client.history[last_turn_start(self.client.history)].content
        ):
            asked = with_instruction(messages[: start + 1], "\n\n".join(self.brief.asides))
            messages = [*asked, *messages[start + 1 :]]
        if self.brief.small and self.brief.offered:
            messages = list(map(_with_plain_digits, messages))
        # A small model takes an action that returns nothing for one that failed.
        acting = {name for name, tool in self.client.tools.items() if not tool.read_only}
        return [
            replace(m, content=prompts.DONE)
            if self.brief.small and m.tool_name in acting and m.content == NO_OUTPUT
            else m
            for m in leaving_out(messages, self.brief.hidden)
        ]

    def _has_results(self) -> bool:
        return any(result.call.id not in self.brief.hidden for result in self.client.turn.calls)

    def _as_answer(self, reading: Reading) -> Message:
        return replace(self.client.whole_answer(reading), tool_calls=())


def _with_plain_digits(message: Message) -> Message:
    """A small model miscopies full-width digits into a call. A file's text stays as it is."""
    if message.role != "user" or read_question(message.content).attached:
        return message
    return replace(message, content=message.content.translate(_PLAIN_DIGITS))
