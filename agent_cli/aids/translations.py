"""A small model puts a name into English, and a tool that does not know that word gives 0."""

from agent_cli.aids.links import open_parameters, with_value
from agent_cli.core.messages import Message, ToolCall, ToolResult
from agent_cli.core.values import names_in
from agent_cli.turn.aid import Aid, Propose, SetAside
from agent_cli.turn.blanks import is_blank_guess
from agent_cli.turn.view import Detour


class Translations(Aid):
    name = "translations"
    summary = "Where a translated name gives only zeros, try the message's own words."

    def holds_answer(self) -> bool:
        return bool(self._next_try())

    def propose(self, draft: Message | None) -> Propose | SetAside | None:
        if not (first := self._doubted()):
            return None
        if any(r.call.added_by == self.name for r in self.turn.found):
            reason = f"{first.call.name} knows the message's own word, so its zeros are set aside."
            return SetAside(Detour(first, first.call.name), reason)
        if call := self._next_try():
            return Propose(call, "The model's word gave only zeros, so yours is tried.")
        return None

    def _doubted(self) -> ToolResult | None:
        turn = self.turn
        own = [result for result in turn.results if not result.call.added_by]
        tool = turn.tools.get(own[0].call.name) if len(own) == 1 else None
        if not (tool and tool.read_only) or tool.is_builtin or own[0] not in turn.found:
            return None
        return own[0] if is_blank_guess(own[0], turn.question.typed) else None

    def _next_try(self) -> ToolCall | None:
        turn = self.turn
        if not (first := self._doubted()):
            return None
        tool, given = turn.tools[first.call.name], first.call.arguments
        calls = (
            with_value(tool, given, parameter, name)
            for name in names_in(turn.question.typed)
            for parameter in open_parameters(tool)
            if not name.isascii() and str(given.get(parameter)).isascii()
        )
        return next((call for call in calls if call and turn.is_new(call)), None)
