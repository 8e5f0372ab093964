"""A small model gives a value to the wrong read, which answers all the same, as with 0 in stock.

That result is set aside as a failure would be, so the other aids look for the right read.
"""

from agent_cli.aids.links import LIKELY, has_short_results, links_into
from agent_cli.aids.wording import called_in_vain, masked_question, pointed_to, words_for
from agent_cli.core.messages import Message
from agent_cli.core.values import subject_stems
from agent_cli.model.client import Work
from agent_cli.tools.tool import Tool
from agent_cli.turn.aid import Aid, SetAside
from agent_cli.turn.view import Detour


class Detours(Aid):
    name = "detours"
    summary = "Set aside a result that has nothing to do with the question."
    _has_asked = False

    def holds_answer(self) -> bool:
        return bool(self.turn.detour or self._likelier_read())

    def propose(self, draft: Message | None) -> Work[SetAside | None]:
        turn = self.turn
        if not ((draft or not turn.model_plans) and self._likelier_read()):
            return None
        # A result that only says "not found" is no detour.
        yield from turn.opinions.read_results()
        if not (goal := self._likelier_read()):
            return None
        self._has_asked, (result,) = True, turn.found
        if goal.name not in called_in_vain(turn):
            names = [result.call.name, goal.name]
            if (yield from turn.strategy.tool_for(masked_question(turn), names)) != goal.name:
                return None
        reason = f"The message is about {goal.name}, and not {result.call.name}."
        return SetAside(Detour(result, goal.name), reason)

    def _likelier_read(self) -> Tool | None:
        """The one that the message points to, if the only result is no step towards it."""
        turn = self.turn
        if self._has_asked or turn.detour or len(turn.found) != 1:
            return None
        (result,) = turn.found
        tool = turn.tools.get(result.call.name)
        if not (tool and tool.read_only) or tool.is_builtin or not has_short_results(turn):
            return None
        if subject_stems(masked_question(turn)) & words_for(turn, result):
            return None
        links = (link for other in turn.reads for link in links_into(turn, other, [result]))
        leads_on = any(link.strength >= LIKELY or link.carries_a_code for link in links)
        return None if leads_on else pointed_to(turn)
