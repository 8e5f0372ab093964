"""Today's date, for "tomorrow" and the like. With no time of day, the cached prefix lasts a day."""

from datetime import date

from agent_cli.model import prompts
from agent_cli.turn.aid import Aid, Tell


class Dates(Aid):
    name = "dates"
    summary = "Tell the model today's date."
    serves = "tool users"

    def prepare(self) -> Tell:
        # The weakest models copy the last date of a longer list.
        week = self.turn.small and self.turn.strategy.plans and not self.turn.opinions.is_tiny
        return Tell(system=prompts.calendar(date.today(), week=week))
