"""A value that nobody gave names somebody else's record, or none."""

import re
from dataclasses import replace

from agent_cli.aids.hooks import Aid, Drop, Mend, SendBack
from agent_cli.aids.links import open_parameters
from agent_cli.aids.state import TurnState
from agent_cli.aids.values import codes_in, is_code, names_an_id, scalars, stems
from agent_cli.core.messages import ToolCall
from agent_cli.model import prompts


class Identifiers(Aid):
    name = "identifiers"

    def __init__(self, turn: TurnState) -> None:
        super().__init__(turn)
        self._challenged: dict[object, int] = {}

    def check_call(self, call: ToolCall) -> Mend | Drop | SendBack | None:
        turn = self.turn
        if mended := self._with_whole_codes(call):
            return mended
        if turn.small and (blank := self._blank(call)):
            return Drop(f"{call.name} had no {blank}, so it did not run.")
        value = self._invented_code(call) or (turn.small and self._invented_name(call))
        if not value:
            return None
        if turn.small:
            return Drop(f"Nobody gave {str(value)[:80]}, so {call.name} did not run.")
        # A larger model that insists has its way: it may have been asked to make the value up.
        step = len(turn.client.turn.steps)
        is_first = self._challenged.setdefault(value, step) == step
        return SendBack(prompts.unknown_identifier(str(value))) if is_first else None

    def _with_whole_codes(self, call: ToolCall) -> Mend | None:
        """A small model keeps only the digits of BK-7790."""
        turn, tool = self.turn, self.turn.tools[call.name]
        for name in open_parameters(tool) if turn.small and tool.read_only else ():
            value = call.arguments.get(name)
            for code in codes_in(turn.question) if isinstance(value, str) else ():
                if value == re.sub(r"^[A-Za-z]+[-_#]?", "", code) and not turn.results:
                    mended = replace(call, arguments=call.arguments | {name: code})
                    return Mend(mended, f"{value} is only a part of {code}.")
        return None

    def _blank(self, call: ToolCall) -> str | None:
        tool = self.turn.tools[call.name]
        names = open_parameters(tool) if tool.read_only else []
        return next((name for name in names if call.arguments.get(name) == ""), None)

    def _invented_code(self, call: ToolCall) -> object:
        properties = self.turn.tools[call.name].spec.parameters.get("properties", {})
        for path, value in scalars(call.arguments):
            field = properties.get(path[0], {})
            is_declared = "enum" in str(field) or value == field.get("default")
            is_long_code = is_code(value) and (self.turn.small or len(str(value)) > 3)
            is_serial = isinstance(value, str) and value.isdecimal() and len(value) > 4
            is_id = names_an_id(path[-1]) or is_long_code or (is_serial and self.turn.small)
            if is_id and not is_declared and not self.turn.was_given(value):
                return value
        return None

    def _invented_name(self, call: ToolCall) -> object:
        """A name with no trace in the chat, in a call that leaves the user's own code unused."""
        turn = self.turn
        said = " ".join(turn.client.sources())
        codes = codes_in(turn.question)
        if not codes or any(code in str(call.arguments) for code in codes):
            return None
        values = (call.arguments.get(name) for name in open_parameters(turn.tools[call.name]))
        names = (v for v in values if isinstance(v, str) and v.replace(" ", "").isalpha())
        # A name in another script may be a translation.
        return next((n for n in names if said.isascii() and not stems(n) & stems(said)), None)
