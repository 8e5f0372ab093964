"""Calling with the tools in the prompt: a grammar chooses calls, and another request answers."""

import json
from collections.abc import Sequence
from typing import Any

from agent_cli.backends.base import Request
from agent_cli.context.window import last_turn_start
from agent_cli.core.messages import Message, ToolCall
from agent_cli.model import grammars, prompts
from agent_cli.model.client import Client, Work
from agent_cli.model.families import Family
from agent_cli.model.transcript import with_instruction, with_written_calls
from agent_cli.strategies.base import Brief, Strategy

# Past this, reading the question a second time costs more than a refusal might.
_SHORT_QUESTION = 1000


class Guided(Strategy):
    def __init__(self, client: Client, brief: Brief, family: Family | None = None) -> None:
        super().__init__(client, brief)
        self.family = family or Family()
        self.plans = not self.family.small
        self._has_declined = False
        self._to_answer = prompts.ANSWER if self.family.small else prompts.ANSWER_AT_LENGTH

    def request(self, messages: Sequence[Message], instruction: str = "", **fields: Any) -> Request:
        return self._written(with_instruction(self._transcript(messages), instruction), **fields)

    def after_tools(self, messages: Sequence[Message], **fields: Any) -> Request:
        return self._written(messages, **fields)

    def next_move(self, *, show: bool, briefly: bool = False) -> Work[Message]:
        decides = (self.plans or not self.client.turn.calls) and not self._has_declined
        if decides and (calls := (yield from self._decide())):
            return Message("assistant", tool_calls=calls)
        self._has_declined = briefly
        return Message("assistant") if briefly else (yield from self.answer(show=show))

    def answer(self, instruction: str = "", *, show: bool) -> Work[Message]:
        def build(messages: Sequence[Message]) -> Request:
            stop = self.family.call_openings
            if self._seen(messages)[-1].role == "tool":
                return self.request(messages, instruction or self._to_answer, stop=stop)
            return self._written(self._chatting(messages), stop=stop)

        answer = self._as_answer((yield from self.client.ask(build, show=show)))
        if answer.content.strip():
            return answer
        # It costs the server's cache, so it is the last resort.
        return (yield from super().answer(instruction, show=show))

    def _decide(self) -> Work[tuple[ToolCall, ...]]:
        tools = self.brief.offered
        instruction = prompts.MORE_CALLS if self.client.turn.calls else ""
        schema = grammars.calls_to(tools, required=False)
        return (yield from self._calls_under(schema, tools, instruction, "calls"))

    def _chatting(self, messages: Sequence[Message]) -> list[Message]:
        transcript = self._transcript(messages)
        start = last_turn_start(transcript)
        if len(transcript[start].content) < _SHORT_QUESTION:
            return [*transcript[:start], *prompts.TOOLS_OFF, *transcript[start:]]
        no_calls = Message("assistant", self._write([]))
        return [*transcript, no_calls, Message("user", prompts.ANSWER_UNAIDED)]

    def _transcript(self, messages: Sequence[Message]) -> list[Message]:
        return with_written_calls(self._seen(messages), self._write, self._to_answer)

    def _written(self, transcript: Sequence[Message], **fields: Any) -> Request:
        tools, template = self.brief.offered, self.family.prompt
        system = template and template.replace("{tools}", prompts.tools_json(tools))
        return self._request(transcript, system or prompts.guided_system(tools), **fields)

    def _write(self, calls: Sequence[ToolCall]) -> str:
        listed = [{"name": call.name, self.family.arguments_key: call.arguments} for call in calls]
        return self.family.call_format.replace("{calls}", json.dumps(listed, ensure_ascii=False))
