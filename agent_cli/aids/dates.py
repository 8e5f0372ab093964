"""Tell the model today's date, and work out the days and lengths of time in the message."""

from dataclasses import replace
from datetime import date

from agent_cli.core.messages import ToolCall
from agent_cli.core.spoken import SECONDS, read_spoken
from agent_cli.core.values import is_date
from agent_cli.model import prompts
from agent_cli.tools.parameter_kinds import is_dated, unit_of
from agent_cli.tools.tracing import as_number
from agent_cli.turn.aid import Aid, Mend, Tell

_UNIT_NAMES = {size: name for name, size in SECONDS.items()}
_LONGEST_MESSAGE = 1000


class Dates(Aid):
    name = "dates"
    summary = "Tell the model today's date, and do a small model's date arithmetic."
    serves = "tool users"
    sees_invalid_calls = True

    def prepare(self) -> Tell:
        # With no time of day, the cached prefix lasts a day.
        today, turn = date.today(), self.turn
        tools = [
            spec for spec in turn.strategy.brief.offered if not turn.tools[spec.name].is_builtin
        ]
        if not (turn.small and tools) or len(turn.question.typed) > _LONGEST_MESSAGE:
            return Tell(system=prompts.calendar(today))
        spoken = read_spoken(turn.question.typed, today)
        fields = (pair for spec in tools for pair in spec.parameters.get("properties", {}).items())
        units = {unit_of(name, field) for name, field in fields if isinstance(field, dict)} - {None}
        # The system line already has the nearest days.
        far = (day for day in spoken.days if abs((day.readings[0] - today).days) > 1)
        hints = [
            str(day.readings[0]) for day in far if str(day.readings[0]) not in turn.question.typed
        ]
        for length in (each for each in spoken.quantities if each.seconds):
            for unit in filter(None, units if len(units) == 1 else ()):
                if str(count := as_number((length.seconds or 0) / unit)) not in turn.question.typed:
                    hints.append(f"{count} {_UNIT_NAMES[unit]}s")
        return Tell(prompts.calendar(today), f"(That is {' and '.join(hints)}.)" if hints else "")

    def check_call(self, call: ToolCall) -> Mend | None:
        """Put in the day that the message names. An action's wrong date is for the rule to show."""
        turn, tool = self.turn, self.turn.tools.get(call.name)
        if not (tool and turn.small):
            return None
        days, fields = (
            read_spoken(turn.question.typed, date.today()).days,
            tool.spec.parameters["properties"],
        )
        names = [
            k
            for k, v in call.arguments.items()
            if is_date(v) or (k in fields and is_dated(fields[k]))
        ]
        # A weekday or a date with no year may as well lie in the past.
        if not (len(names) == len(days) == 1 and days[0].is_sure and days[0].is_counted):
            return None
        day, given = str(days[0].readings[0]), str(call.arguments[names[0]])
        if given.startswith(day):
            return None
        if is_date(given) and not turn.opinions.reads(tool):
            return None
        arguments = call.arguments | {names[0]: day + given[len(day) :] * is_date(given)}
        return Mend(replace(call, arguments=arguments), f"The message means {day}.")
