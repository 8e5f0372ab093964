"""Asked about two people, a small model gets as far as one, and gives both that one's figure.

This reads the same for the other, by the steps that worked for the first.
"""

from collections.abc import Iterator
from itertools import chain, pairwise, product

from agent_cli.aids.links import links_into, with_value
from agent_cli.core.messages import Message, ToolCall, ToolResult
from agent_cli.core.phrases import phrase
from agent_cli.core.values import as_written, is_mentioned, names_in, plain, scalars
from agent_cli.turn.aid import Aid, Propose
from agent_cli.turn.view import Cause, TurnView

_JOINING_CHARS = 6
"""Names that stand this close are in one list."""


class Subjects(Aid):
    name = "subjects"
    summary = "Read the same for each person or thing that the message names."

    def holds_answer(self) -> bool:
        return self._next_read() is not None

    def propose(self, draft: Message | None) -> Propose | None:
        call = self._next_read() if draft or not self.turn.model_plans else None
        return Propose(call, "The message names more than the call covered.") if call else None

    def _next_read(self) -> ToolCall | None:
        return next(filter(self.turn.is_new, chain(self._later_steps(), self._first_steps())), None)

    def _later_steps(self) -> Iterator[ToolCall]:
        turn = self.turn
        for start, step in _behind(turn):
            tool = turn.tools[step.name]
            if tool in turn.reads and not _was_tried(turn, start, step):
                links = links_into(turn, tool, [start], step)
                yield from (link.call for link in links if len(links) == 1)

    def _first_steps(self) -> Iterator[ToolCall]:
        turn = self.turn
        if not turn.found:
            return
        reads = {tool.name: tool for tool in turn.reads}
        together, listed = _called_together(turn), _listed_names(turn)
        for first in (result for result in turn.found if result.call.name in reads):
            tool, arguments = reads[first.call.name], first.call.arguments
            # Our own guess at a name is worth neither an approval nor a request to another host.
            may_guess = tool.read_only and not tool.is_builtin
            may_guess = may_guess and any(turn.feeds(first, r.call) for r in turn.found)
            lists = together + listed if may_guess else together
            for name, seed in arguments.items():
                for other in _unread_beside(turn, seed, lists):
                    yield from filter(None, [with_value(tool, arguments, name, other)])


def shortfall(turn: TurnView) -> str:
    """What to add to the results where they cover only some of what the message names."""
    language, together = turn.question.language, _called_together(turn)
    seeds = [value for result in turn.found for _, value in scalars(result.call.arguments)]
    unread = [name for seed in seeds for name in _unread_beside(turn, seed, together)]
    # A read that broke, or was refused, does not show that there is no such record.
    tries = {str(r.call.arguments): r for r in turn.results if r.call.added_by}
    sought = [given for given, r in tries.items() if r.is_not_found or not r.error]
    broken = [given for given in tries if given not in sought]
    if unread and all(is_mentioned(n, sought) and not is_mentioned(n, broken) for n in unread):
        return phrase("nothing_for", language, subject=", ".join(dict.fromkeys(unread)), because="")
    is_partial = unread or _has_unmade_guesses(turn)
    if is_partial or any(_was_tried(turn, start, step) for start, step in _behind(turn)):
        return phrase("nothing_more", language)
    return ""


def _behind(turn: TurnView) -> Iterator[tuple[ToolResult, ToolCall]]:
    """Each result that has not led on as another of its tool's has, with that one's next call."""
    found = turn.found
    for source, target in product(dict.fromkeys(r.call.name for r in found), repeat=2):
        peers = [result for result in found if result.call.name == source != target]
        calls = [result.call for result in found if result.call.name == target and peers[1:]]
        fed = [next((call for call in calls if turn.feeds(peer, call)), None) for peer in peers]
        if step := next(filter(None, fed), None):
            yield from ((peer, step) for peer, call in zip(peers, fed, strict=True) if not call)


def _was_tried(turn: TurnView, start: ToolResult, step: ToolCall) -> bool:
    return any(r.call.name == step.name and turn.feeds(start, r.call) for r in turn.results)


def _called_together(turn: TurnView) -> list[list[str]]:
    """The message's words by which the model's calls to one tool, in one reply, differed."""
    lists = []
    for reply in turn.replies:
        failed = [r.call for r in reply if turn.found_nothing(r) and not r.call.added_by]
        for tool, name in {(call.name, name): 0 for call in failed for name in call.arguments}:
            values = (call.arguments.get(name) for call in failed if call.name == tool)
            words = (as_written(v, [turn.question.typed]) for v in values if isinstance(v, str))
            lists.append(list(dict.fromkeys(filter(None, words))))
    return lists


def _listed_names(turn: TurnView) -> list[list[str]]:
    text = plain(turn.question.typed)
    return [
        [first, second]
        for first, second in pairwise(names_in(text))
        if text.find(second) - text.find(first) - len(first) <= _JOINING_CHARS
    ]


def _unread_beside(turn: TurnView, seed: object, lists: list[list[str]]) -> Iterator[str]:
    """The others in the lists that hold `seed`, for which nothing has been found."""
    read = [f"{result.call.arguments} {result.text}" for result in turn.found]
    for names in lists:
        others = [n for n in names if not (is_mentioned(seed, [n]) or is_mentioned(n, [str(seed)]))]
        if others != names:
            yield from (name for name in others if not is_mentioned(name, read))


def _has_unmade_guesses(turn: TurnView) -> bool:
    """One reply had several calls with made-up ids, and only some have been made since."""
    for guess in turn.dropped:
        made = [result.call for result in turn.found if result.call.name == guess.call.name]
        is_begun = guess.cause is Cause.UNTRACED and any(c.id not in guess.beside for c in made)
        if is_begun and len(made) < guess.alike:
            return True
    return False
