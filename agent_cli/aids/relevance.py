"""A small model calls a tool for any message that names a thing, even a passing remark."""

from agent_cli.aids.hooks import Aid, Drop
from agent_cli.aids.values import is_date, plain, scalars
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
        may_act = tool is not None and not tool.read_only
        is_statement, is_baseless = "?" not in plain(turn.question), self._is_baseless(call)
        # An approval is a better guard than the model's opinion.
        if tool is None or (turn.acts(call.name) and tool.approval == "auto"):
            needless = {"remark", "unclear", "general", "lookup"}
        elif is_statement and (may_act or not turn.results):
            needless = {"remark", "unclear" if may_act else "", "general" if is_baseless else ""}
        elif is_baseless and not (turn.results or turn.earlier_results):
            needless = {"remark", "general"}
        else:
            return None
        is_needless = (yield from turn.intent()) in needless
        return Drop(f"The message does not ask for {call.name}.") if is_needless else None

    def _is_baseless(self, call: ToolCall) -> bool:
        """It needs values, and has none from the chat or the calendar."""
        tool, values = self.turn.tools.get(call.name), scalars(call.arguments)
        is_given = any(is_date(value) or self.turn.was_given(value) for _, value in values)
        return bool(tool and tool.spec.parameters.get("required")) and not is_given

    def _answers_the_model(self) -> bool:
        """A bare value, or a yes, is a request only in the light of the question before it."""
        turn = self.turn
        said = [m for m in turn.client.history if m.role == "assistant" and not m.tool_calls]
        is_short = len(turn.question.encode()) < _BARE_REPLY_CHARS
        return is_short and bool(said) and "?" in plain(said[-1].content)
