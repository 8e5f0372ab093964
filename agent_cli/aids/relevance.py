"""A small model calls a tool for any message that names a thing, even a passing remark."""

from agent_cli.aids.hooks import Aid, Drop
from agent_cli.aids.labels import ASKS_OR_TELLS, INTENT
from agent_cli.aids.values import plain, scalars
from agent_cli.core.messages import ToolCall
from agent_cli.model.client import Work

_BARE_REPLY_CHARS = 25


class Relevance(Aid):
    name = "relevance"

    def check_call(self, call: ToolCall) -> Work[Drop | None]:
        turn = self.turn
        if not turn.small or call.added_by or self._answers_the_model():
            return None
        tool = turn.tools.get(call.name)
        # Where no tool is declared to read, any of them may be a mere lookup.
        acts = tool is not None and not tool.read_only
        is_known_to_act = acts and any(other.read_only for other in turn.tools.values())
        is_question = "?" in plain(turn.question)
        if acts and not is_question:
            is_needless = (yield from turn.kind_of(ASKS_OR_TELLS)) == "chat_reply"
        elif is_known_to_act:
            is_needless = (yield from turn.kind_of(INTENT)) not in ("perform_action", None)
        elif turn.results or (is_question and not self._is_baseless(call)):
            return None
        else:
            is_needless = yield from self._needs_no_read(call)
        return Drop(f"The message does not ask for {call.name}.") if is_needless else None

    def _needs_no_read(self, call: ToolCall) -> Work[bool]:
        turn = self.turn
        if self._is_baseless(call) and "?" in plain(turn.question):
            return (yield from turn.kind_of(INTENT)) in ("general_knowledge", "acknowledge_remark")
        if (yield from turn.kind_of(ASKS_OR_TELLS)) != "chat_reply":
            return False
        # A dropped read ends in an invented answer, and other scripts are judged less surely.
        return turn.question.isascii() or (yield from turn.kind_of(INTENT)) == "acknowledge_remark"

    def _is_baseless(self, call: ToolCall) -> bool:
        """No such tool, or one that needs values and has none from the chat."""
        tool = self.turn.tools.get(call.name)
        if tool is None:
            return True
        is_given = any(self.turn.was_given(value) for _, value in scalars(call.arguments))
        return bool(tool.spec.parameters.get("required")) and not is_given

    def _answers_the_model(self) -> bool:
        """A bare value, or a yes, is a request only in the light of the question before it."""
        turn = self.turn
        said = [m for m in turn.client.history if m.role == "assistant" and not m.tool_calls]
        is_short = len(turn.question.encode()) < _BARE_REPLY_CHARS
        return is_short and bool(said) and "?" in plain(said[-1].content)
