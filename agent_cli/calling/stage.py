"""The requests of staged calling."""

import json
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from typing import Any

from agent_cli.backends.base import Request, ToolSpec
from agent_cli.calling.families import Family
from agent_cli.calling.menu import Menu, is_long, shortlist
from agent_cli.calling.outcomes import is_refusal
from agent_cli.calling.schemas import call_list_schema, call_schema, with_parameter
from agent_cli.calling.words import is_calculator, is_foreign
from agent_cli.context.window import last_turn_start
from agent_cli.core.events import Event, Notice
from agent_cli.core.messages import Message, ToolCall
from agent_cli.model import prompts
from agent_cli.model.client import Client
from agent_cli.model.transcript import in_family_format
from agent_cli.parsing.gate import OPENING_CHARS
from agent_cli.parsing.reading import Reading

# A small model under a grammar may never stop.
_SHORT_REPLY_TOKENS, _CALLS_TOKENS = 120, 1000
_TRANSLATED_CHARS = 300
_EXPRESSION = {"type": "string", "pattern": "^[0-9a-zA-Z(-][0-9a-zA-Z.,()*/+%^ -]+$"}


class Stage:
    def __init__(self, exchange: Client, family: Family, menu: Menu) -> None:
        self.exchange = exchange
        self.family = family
        self.question = exchange.question
        """With its English translation, once there is one."""
        self._menu = menu
        self._translated = False
        long = is_long(exchange)
        self.offered = menu.including([], exchange) if long else list(exchange.specs.values())

    def request(
        self,
        messages: Sequence[Message],
        instruction: str = "",
        *,
        chat: bool = False,
        limit: int | None = None,
        **fields: Any,
    ) -> Request:
        template = self.family.prompt
        system = (
            template.replace("{tools}", prompts.tools_json(self.offered))
            if template
            else prompts.guided_system(self.offered)
        )
        transcript = in_family_format(messages, self.family, instruction, chat=chat)
        sampling = self.exchange.settings.sampling
        sampling = replace(sampling, max_tokens=sampling.max_tokens or limit)
        if self.family.small and not chat:
            # Chance makes it miscopy values.
            sampling = replace(sampling, temperature=sampling.temperature or 0)
            fields["copies"] = True
        return self.exchange.request(transcript, system=system, sampling=sampling, **fields)

    def decide(self, *, show: bool) -> Generator[Event, None, Reading]:
        """Ask which calls to make, if any. `show`: a reply that is an answer goes to the user."""
        if self.family.prompt:
            shows = show and (lambda opening: not is_refusal(opening))
            return (yield from self.exchange.ask(self.request, show=shows, expected=True))
        schema = call_list_schema(self.offered, required=False)
        instruction = prompts.MORE_CALLS if self.exchange.turn.calls else ""
        reading = yield from self.exchange.ask(
            lambda messages: self.request(
                messages, instruction, schema=schema, limit=_CALLS_TOKENS
            ),
            show=False,
            expected=True,
        )
        return replace(reading, message=replace(reading.message, content=""))

    def is_answer(self, reading: Reading) -> bool:
        message = reading.message
        plain = message.content and not message.tool_calls and not reading.fault
        return bool(plain) and not is_refusal(message.content[:OPENING_CHARS])

    def constrained_calls(
        self, tools: Sequence[ToolSpec], instruction: str = "", *, single: bool = False
    ) -> Generator[Event, None, tuple[ToolCall, ...]]:
        tools = [_plain_arithmetic(tool) if self.family.small else tool for tool in tools]
        schema = call_schema(tools) if single else call_list_schema(tools, required=True)
        limit = _SHORT_REPLY_TOKENS if single else _CALLS_TOKENS
        reading = yield from self.exchange.ask(
            lambda messages: self.request(messages, instruction, schema=schema, limit=limit),
            show=False,
            expected=True,
        )
        names = {tool.name for tool in tools}
        return tuple(call for call in reading.message.tool_calls if call.name in names)

    def translate(self) -> Generator[Event, None, bool]:
        """Add an English form of the question, once. Whether that happened now."""
        question = self.exchange.question
        if self._translated or not is_foreign(question):
            return False
        self._translated = True
        asked = Message("user", prompts.translate(question[:_TRANSLATED_CHARS]))

        def build(messages: Sequence[Message], **fields: Any) -> Request:
            return self.request([*messages[: last_turn_start(messages)], asked], **fields)

        english = yield from self.one_field(build, "english_translation")
        if english:
            self.question = f"{question}\n{english}"
            yield Notice(f"Read the question as: {english}")
        return bool(english)

    def one_field(self, build: Callable[..., Request], name: str) -> Generator[Event, None, str]:
        """A short text, from a reply that cannot turn into a call."""
        whole = {"type": "object", "properties": {name: {"type": "string"}}, "required": [name]}
        reading = yield from self.exchange.ask(
            lambda messages: build(messages, schema=whole, limit=_SHORT_REPLY_TOKENS),
            show=False,
            calls=False,
        )
        try:
            return str(json.loads(reading.message.content)[name])
        except (ValueError, TypeError, KeyError):
            return ""

    def choose_tools(self) -> Generator[Event, None, None]:
        """From a long menu, by the question's words."""
        exchange = self.exchange
        if not is_long(exchange):
            return
        tools = list(exchange.specs.values())
        yield from self.translate()
        wanted = shortlist(self.question, tools)
        self.offered = self._menu.including(wanted, exchange) or tools


def _plain_arithmetic(tool: ToolSpec) -> ToolSpec:
    """Under a grammar, a small model tends to open an expression with a brace."""
    return (
        with_parameter(tool, tool.parameters["required"][0], _EXPRESSION)
        if is_calculator(tool)
        else tool
    )
