"""A small model calls a tool for any message that names a thing, even a passing remark."""

from agent_cli.aids.hooks import Aid, Drop
from agent_cli.aids.values import is_date, is_mentioned, plain, scalars, stems
from agent_cli.core.messages import ToolCall
from agent_cli.model.client import Work

_BARE_REPLY_CHARS = 25


class Relevance(Aid):
    name = "relevance"

    def check_call(self, call: ToolCall) -> Work[Drop | None]:
        turn = self.turn
        if not turn.small or call.added_by or self._answers_the_model():
            return None
        is_needless = yield from self._is_needless(call)
        return Drop(f"The message does not ask for {call.name}.") if is_needless else None

    def _is_needless(self, call: ToolCall) -> Work[bool]:
        turn, tool = self.turn, self.turn.tools.get(call.name)
        # An approval is a better guard than the model's opinion.
        if tool is None or (turn.acts(call.name) and tool.approval == "auto"):
            return (yield from turn.intent()) in ("remark", "general", "lookup")
        if tool.read_only and (turn.results or self._only_swaps_a_value(call)):
            return False
        is_follow_up = turn.is_question and (turn.results or turn.earlier_results)
        if self._is_baseless(call) and not is_follow_up:
            return (yield from turn.intent()) in ("remark", "general")
        return (yield from turn.is_remark())

    def _only_swaps_a_value(self, call: ToolCall) -> bool:
        """A value and one more word, as in "and Osaka", ask the last question again."""
        turn = self.turn
        values = [str(v) for _, v in scalars(call.arguments) if is_mentioned(v, [turn.question])]
        rest = stems(turn.question) - stems(" ".join(values))
        is_again = any(result.call.name == call.name for result in turn.earlier_results)
        return is_again and bool(values) and len(rest) <= 1

    def _is_baseless(self, call: ToolCall) -> bool:
        """It needs values, and has none from the chat or the calendar."""
        tool, values = self.turn.tools.get(call.name), scalars(call.arguments)
        is_given = any(is_date(value) or self.turn.was_given(value) for _, value in values)
        # A query is written from what the tool told of its data.
        needs_values = tool and not tool.briefing and tool.spec.parameters.get("required")
        return bool(needs_values) and not is_given

    def _answers_the_model(self) -> bool:
        """A bare value, or a yes, is a request only in the light of the question before it."""
        turn = self.turn
        said = [m for m in turn.client.history if m.role == "assistant" and not m.tool_calls]
        is_short = len(turn.question.encode()) < _BARE_REPLY_CHARS
        return is_short and bool(said) and "?" in plain(said[-1].content)
