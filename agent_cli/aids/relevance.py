"""Drop calls that the message did not ask for."""

from agent_cli.core.messages import ToolCall
from agent_cli.core.values import is_date, is_mentioned, plain, scalars, stems
from agent_cli.model.client import Work
from agent_cli.parsing.quoted import is_quoted
from agent_cli.tools.tracing import is_composed
from agent_cli.turn.aid import Aid, Drop
from agent_cli.turn.view import Cause

_BARE_REPLY_CHARS = 25


class Relevance(Aid):
    name = "relevance"
    summary = "Do not run a small model's call on a remark."
    sees_invalid_calls = True

    def check_call(self, call: ToolCall) -> Work[Drop | None]:
        turn = self.turn
        if call.added_by or call == turn.finished_call or self._answers_the_model():
            return None
        is_needless = yield from self._is_needless(call)
        return (
            Drop(f"The message does not ask for {call.name}.", Cause.UNASKED)
            if is_needless
            else None
        )

    def _is_needless(self, call: ToolCall) -> Work[bool]:
        turn, tool = self.turn, self.turn.tools.get(call.name)
        if tool is None:
            # Such as a function that an attached diff defines.
            is_copied = any(call.name in text for text in turn.question.attached)
            return is_copied or (yield from turn.opinions.intent()) in (
                "remark",
                "general",
                "lookup",
            )
        if not turn.opinions.reads(tool):
            return False  # The rule for actions decides.
        if turn.results or turn.opinions.known_intent == "lookup" or self._only_swaps_a_value(call):
            return False
        is_follow_up = turn.question.has_question_mark and (turn.results or turn.earlier_results)
        if self._is_baseless(call) and not is_follow_up:
            return (yield from turn.opinions.intent()) in ("remark", "general")
        if not (tool.read_only or (yield from turn.opinions.may_be_remark())):
            return False
        return (yield from turn.opinions.is_remark())

    def _only_swaps_a_value(self, call: ToolCall) -> bool:
        """A value and one more word, as in "and Osaka", ask the last question again."""
        turn = self.turn
        values = [
            str(v) for _, v in scalars(call.arguments) if is_mentioned(v, [turn.question.typed])
        ]
        rest = stems(turn.question.typed) - stems(" ".join(values))
        is_again = any(result.call.name == call.name for result in turn.earlier_results)
        return is_again and bool(values) and len(rest) <= 1

    def _is_baseless(self, call: ToolCall) -> bool:
        """It needs values, and has none from the chat or the calendar."""
        tool, values = self.turn.tools.get(call.name), scalars(call.arguments)
        # A composed text, such as a query, is judged by its parts.
        known = {stem for stem in stems(self.turn.question.typed) if len(stem) > 3}
        is_given = any(
            is_date(value)
            or self.turn.was_given(value)
            or (is_composed(str(value)) and stems(str(value)) & known)
            for _, value in values
        )
        return bool(tool and tool.spec.parameters.get("required")) and not is_given

    def _answers_the_model(self) -> bool:
        """A bare value, or a yes, is a request only in the light of the question before it."""
        turn = self.turn
        said = [m for m in turn.client.history if m.role == "assistant" and not m.tool_calls]
        is_short = len(turn.question.typed.encode()) < _BARE_REPLY_CHARS
        return is_short and bool(said) and "?" in plain(said[-1].content)


class Quotes(Aid):
    name = "quotes"
    summary = "Do not run a call that was copied from a file or a result."
    serves = "tool users"
    sees_invalid_calls = True

    def check_call(self, call: ToolCall) -> Drop | None:
        client = self.turn.client
        if not call.added_by and is_quoted(call, client.quotable(), client.specs):
            return Drop(
                f"The call to {call.name} was copied from a file or a result.", Cause.QUOTED
            )
        return None
