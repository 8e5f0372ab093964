"""A call that the model copied from a file or a result is text, whoever parsed it."""

from agent_cli.aids.hooks import Aid, Drop
from agent_cli.core.messages import ToolCall
from agent_cli.parsing.quoted import is_quoted


class Quotes(Aid):
    name = "quotes"

    def check_call(self, call: ToolCall) -> Drop | None:
        client = self.turn.client
        if not call.added_by and is_quoted(call, client.quotable(), client.specs):
            return Drop(f"The call to {call.name} was copied from a file or a result.")
        return None
