"""A figure, a date or a time in the answer that no result and no message holds is flagged."""

from datetime import date

from agent_cli.aids.numbers import unsourced_dates, unsourced_figures, unsourced_times
from agent_cli.core.messages import Message
from agent_cli.turn.aid import Aid, Flag
from agent_cli.turn.view import TurnView


class Figures(Aid):
    name = "figures"
    summary = "Flag a figure that has no source."
    serves = "tool users"

    def check_answer(self, answer: Message) -> Flag | None:
        # With no tool called, the answer is general knowledge and has no source here.
        if not (self.turn.results or self.turn.earlier_results or self.turn.guessed):
            return None
        figures = self.turn.client.turn.unsourced_figures = invented_figures(self.turn, answer)
        reason = f"No result or message holds {', '.join(figures[:10])}. Check before use."
        return Flag(reason) if figures else None


def invented_figures(turn: TurnView, answer: Message) -> list[str]:
    calls = [f"{result.call.arguments} {result.text}" for result in turn.results]
    counts = [str(len(r.value)) for r in turn.results if isinstance(r.value, list | dict)]
    sources, today = [*turn.client.sources(), *calls], date.today()
    figures = unsourced_figures(answer.content, [*sources, *counts, str(today)])
    dates = unsourced_dates(answer.content, sources, today)
    return figures + dates + unsourced_times(answer.content, sources, today)
