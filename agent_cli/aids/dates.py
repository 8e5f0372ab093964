"""Today's date, for "tomorrow" and the like. With no time of day, the cached prefix lasts a day."""

from datetime import date

from agent_cli.aids.hooks import Aid
from agent_cli.model import prompts


class Dates(Aid):
    name = "dates"

    def system_line(self) -> str:
        # The weakest models copy the last date of a longer list.
        week = self.turn.small and self.turn.strategy.plans and not self.turn.tiny
        return prompts.calendar(date.today(), week=week)
