"""Calling through the server's own `tools` field. A model that behaves pays no extra request."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agent_cli.backends.base import Request, ToolSpec
from agent_cli.context.window import Build
from agent_cli.core.errors import MalformedCallError
from agent_cli.core.events import Notice
from agent_cli.core.messages import Message
from agent_cli.model import prompts
from agent_cli.model.client import Work
from agent_cli.model.transcript import with_instruction, without_calls
from agent_cli.parsing.replies import Reading
from agent_cli.strategies.base import BrokenReplyError, Strategy
from agent_cli.strategies.guided import Guided

_MAX_FEEDBACK = 2
_BRIEF_CHARS = 100


class Native(Strategy):
    def request(self, messages: Sequence[Message], instruction: str = "", **fields: Any) -> Request:
        tools, seen = self.brief.offered, self._seen(messages)
        # Only Ollama is known to take tools beside a schema, which keeps its cache.
        if "schema" in fields and self.client.backend.server.api != "ollama":
            system = prompts.guided_system(tools)
            return self._request(without_calls(seen, instruction), system, **fields)
        return self._request(with_instruction(seen, instruction), **{"tools": tools, **fields})

    def next_move(self, *, show: bool, briefly: bool = False) -> Work[Message]:
        """Raises `BrokenReplyError` once feedback has not helped."""
        feedback: list[Message] = []
        calls = bool(self.brief.offered)
        # The server may have swallowed a call, and would do so again.
        can_switch = calls and self.client.settings.calling == "auto"
        for attempt in range(_MAX_FEEDBACK + 1):
            reading = yield from self._read(
                lambda messages: self.request([*messages, *feedback]),
                show=show,
                calls=calls,
                prose_limit=_BRIEF_CHARS if briefly else None,
            )
            if reading.fault == "stopped":
                return Message("assistant")
            if reading.message.tool_calls and calls:
                return reading.message
            fault = reading.fault or ("needless" if reading.message.tool_calls else None)
            if not fault or (fault == "empty" and reading.cut_off):
                return self.client.whole_answer(reading)
            if attempt == _MAX_FEEDBACK or (can_switch and (attempt or fault == "empty")):
                break
            feedback[:] = prompts.feedback_messages(fault)
            yield Notice(f"{prompts.FAULTS[fault]} Asking again.", "warning")
        raise BrokenReplyError(f"{prompts.FAULTS[fault or 'empty']} {prompts.GAVE_UP}")

    def answer(self, instruction: str = "", *, show: bool) -> Work[Message]:
        """From results, first behind the tools: a prompt without them costs the server's cache."""
        if self.brief.small and self.brief.offered and self._has_results() and not instruction:
            reading = yield from self._read(self.request, show=show)
            if reading.message.content.strip():
                return self._as_answer(reading)
        return (yield from super().answer(instruction, show=show))

    def required_calls(self, tools: Sequence[ToolSpec]) -> Work[Message]:
        """Ollama ignores `tool_choice`, so a reply with no call is asked for again, constrained."""
        reading = yield from self._read(
            lambda messages: self.request(messages, tools=tools, require_call=True), show=False
        )
        names = {tool.name for tool in tools}
        if calls := tuple(call for call in reading.message.tool_calls if call.name in names):
            return replace(reading.message, content="", tool_calls=calls)
        yield Notice("The reply has no call, and --tool-choice requires one.")
        return (yield from Guided(self.client, self.brief).required_calls(tools))

    def _read(self, build: Build, *, calls: bool = True, **options: Any) -> Work[Reading]:
        purpose = "calls" if calls and not self.client.turn.calls else "answer"
        try:
            return (yield from self.client.ask(build, calls=calls, purpose=purpose, **options))
        except MalformedCallError:
            return Reading(Message("assistant"), "unreadable")
