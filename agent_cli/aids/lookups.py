"""A small model refuses a lookup that it has a tool for, or invents a follow-up's answer."""

from agent_cli.aids.links import LIKELY, is_guess, links_into, sibling_of, unused_codes
from agent_cli.aids.wording import subject_of
from agent_cli.core.messages import Message
from agent_cli.core.values import codes_in, stems
from agent_cli.model.client import Work
from agent_cli.turn.aid import Aid, Propose

_TELLING_STEM = 4
# The words of a follow-up. Fewer are likelier to be thanks.
_SHORT = range(3, 9)


class Lookups(Aid):
    name = "lookups"
    summary = "Ask a small model for the read that it left out."
    _has_tried = False

    def holds_answer(self) -> bool:
        turn = self.turn
        is_due = not (turn.results or self._has_tried or turn.question.attached)
        if not (is_due and turn.reads):
            return False
        # With tools in sight it may refuse general knowledge too, which a label shows.
        can_label = turn.strategy.plans and not turn.opinions.is_tiny
        is_asking = turn.question.has_question_mark
        may_follow = turn.earlier_results and (
            is_asking or len(stems(turn.question.typed)) in _SHORT
        )
        return bool(may_follow) or (is_asking and can_label) or self._names_the_tools()

    def propose(self, draft: Message | None) -> Work[Propose | None]:
        turn = self.turn
        if not (self.holds_answer() and (draft or turn.dropped)) or turn.guessed:
            return None
        self._has_tried = True
        if turn.opinions.known_kind in ("statement", "writing", "stop"):
            return None
        # The model has declined once, so its label alone is not enough.
        is_likely = bool(turn.earlier_results) or self._names_the_tools()
        sibling = sibling_of(turn, turn.earlier_results)
        is_sure = turn.question.has_question_mark and (sibling or self._names_a_record())
        if not is_sure and not (yield from turn.opinions.is_lookup()):
            return None
        if sibling:
            return Propose(sibling, "The message asks the last question of another record.")
        return (yield from self._models_read()) if is_likely else None

    def _models_read(self) -> Work[Propose | None]:
        turn = self.turn
        # With the earlier calls in sight, it names the last one's tool whatever is asked.
        names, alone = [tool.name for tool in turn.reads], self._names_the_tools()
        name = yield from turn.strategy.tool_for(turn.question.typed, names, alone=alone)
        if not name or not (call := (yield from turn.strategy.one_call([turn.tools[name].spec]))):
            return None
        links = links_into(turn, turn.tools[name], turn.earlier_results, call)
        if len(links) == 1 and links[0].strength >= LIKELY and is_guess(turn, call):
            call = links[0].call
        return Propose(call, f"The answer needs {name}, which was not called.", is_own=True)

    def _names_a_record(self) -> bool:
        """It has a code and a word of one of the user's reads, so no model knows the answer."""
        typed, own = self.turn.question.typed, (t for t in self.turn.reads if not t.is_builtin)
        return bool(codes_in(typed)) and any(subject_of(tool) & stems(typed) for tool in own)

    def _names_the_tools(self) -> bool:
        turn = self.turn
        specs = (turn.client.specs[tool.name] for tool in turn.reads)
        described = stems(" ".join(f"{spec.name} {spec.description}" for spec in specs))
        shared = described & stems(turn.question.typed)
        is_known = turn.opinions.known_intent == "lookup" and all(t.is_builtin for t in turn.reads)
        return (
            is_known
            or bool(unused_codes(turn))
            or any(len(stem) >= _TELLING_STEM for stem in shared)
        )
