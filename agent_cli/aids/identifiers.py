"""Stop a read whose identifier came from neither the person nor a result."""

import re
from dataclasses import replace
from datetime import date

from agent_cli.aids.links import open_parameters
from agent_cli.core.messages import ToolCall
from agent_cli.core.spoken import read_spoken
from agent_cli.core.values import codes_in, is_code, numbers_in, stems
from agent_cli.model import prompts
from agent_cli.tools.parameter_kinds import is_identifier, unit_of
from agent_cli.tools.tracing import Gap, as_number, gaps_in
from agent_cli.turn.actions import sources_of
from agent_cli.turn.aid import Aid, Drop, Mend, SendBack
from agent_cli.turn.view import Cause, TurnView


class Identifiers(Aid):
    name = "identifiers"
    summary = "Do not run a read with an identifier that nobody gave."
    serves = "tool users"

    def __init__(self, turn: TurnView) -> None:
        super().__init__(turn)
        self._challenged: dict[object, int] = {}

    def check_call(self, call: ToolCall) -> Mend | Drop | SendBack | None:
        turn, tool = self.turn, self.turn.tools[call.name]
        if tool.is_builtin or call.added_by:
            return None
        is_mendable = turn.small and turn.opinions.reads(tool)
        if mended := is_mendable and (self._with_whole_codes(call) or self._respelled(call)):
            return mended
        if not tool.read_only:
            return self._with_the_spare_number(call) if turn.small else None
        names = open_parameters(tool)
        gaps = (
            gap
            for gap in gaps_in(tool.spec, call.arguments, sources_of(turn))
            if gap.parameter in names
        )
        if not (gap := next(filter(self._is_made_up, gaps), None)):
            return None
        if turn.small:
            reason = (
                f"Nobody gave {str(gap.value)[:80] or gap.parameter}, so {call.name} did not run."
            )
            return Drop(reason, Cause.UNTRACED, gap.parameter)
        # A larger model that insists has its way, since a read does no harm.
        turn.client.lessons.note_slip()
        step = len(turn.client.turn.steps)
        is_first = self._challenged.setdefault(gap.value, step) == step
        return SendBack(prompts.unknown_value(gap.parameter, str(gap.value))) if is_first else None

    def _is_made_up(self, gap: Gap) -> bool:
        if not self.turn.small:
            return gap.kind == "invented" and is_code(gap.value) and len(gap.value) > 3
        if gap.kind == "unsaid":
            # A word may be a fair guess, but not while the person's own code lies unused.
            return (
                bool(codes_in(self.turn.question.typed))
                and not self.turn.results
                and not stems(gap.value) & stems(self.turn.question.typed)
            )
        return gap.kind == "invented" and not re.match(r"\d{4}-\d\d", str(gap.value))

    def _with_the_spare_number(self, call: ToolCall) -> Mend | None:
        """A small model makes up a record's number, and drops or misplaces the real one."""
        spec, typed = self.turn.tools[call.name].spec, self.turn.question.typed
        fields, gaps = (
            spec.parameters["properties"],
            gaps_in(spec, call.arguments, sources_of(self.turn)),
        )
        plain = [
            q.readings[0] for q in read_spoken(typed, date.today()).quantities if not q.seconds
        ]
        if len(gaps) != 1 or len(plain) != 1 or isinstance(gaps[0].value, str):
            return None
        name, number = gaps[0].parameter, as_number(plain[0])
        holders = [other for other, value in call.arguments.items() if value == number]
        is_id = is_identifier(spec, name) and str(number) in numbers_in(typed)
        if not is_id or not all(unit_of(other, fields.get(other, {})) for other in holders):
            return None
        arguments = call.arguments | dict.fromkeys(holders, gaps[0].value) | {name: number}
        return Mend(replace(call, arguments=arguments), f"{number} is the {name}.")

    def _respelled(self, call: ToolCall) -> Mend | None:
        """A tiny model swaps two letters of a name that it has seldom seen."""
        turn = self.turn
        words = {"".join(sorted(w.lower())): w for w in re.findall(r"\w{4,}", turn.question.typed)}
        for name in open_parameters(turn.tools[call.name]):
            value = str(call.arguments.get(name))
            word = words.get("".join(sorted(value.lower())))
            if word and value.isalpha() and not turn.was_given(value):
                mended = replace(call, arguments=call.arguments | {name: word})
                return Mend(mended, f"The message has {word}, not {value}.")
        return None

    def _with_whole_codes(self, call: ToolCall) -> Mend | None:
        """A small model keeps only the digits of BK-7790."""
        turn = self.turn
        for name in open_parameters(turn.tools[call.name]):
            value = call.arguments.get(name)
            for code in codes_in(turn.question.typed) if isinstance(value, str) else ():
                if value == re.sub(r"^[A-Za-z]+[-_#]?", "", code) and not turn.results:
                    mended = replace(call, arguments=call.arguments | {name: code})
                    return Mend(mended, f"{value} is only a part of {code}.")
        return None
