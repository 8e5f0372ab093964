"""Running each hook over the aids that are on, and recording what they did."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from agent_cli.aids.arguments import Arguments
from agent_cli.aids.binding import Binding
from agent_cli.aids.dates import Dates
from agent_cli.aids.faithfulness import Faithfulness
from agent_cli.aids.figures import Figures
from agent_cli.aids.hooks import Aid, Drop, Flag, Mend, Rewrite, SendBack, Verdict
from agent_cli.aids.identifiers import Identifiers
from agent_cli.aids.lookups import Lookups
from agent_cli.aids.menu import Menu
from agent_cli.aids.onward import Onward
from agent_cli.aids.quotes import Quotes
from agent_cli.aids.relevance import Relevance
from agent_cli.aids.repeats import Repeats
from agent_cli.aids.retry import Retry
from agent_cli.aids.state import TurnState
from agent_cli.core.events import AidActed
from agent_cli.core.messages import Message, ToolCall
from agent_cli.core.turns import AidNote, Turn
from agent_cli.model import prompts
from agent_cli.model.client import Work

T = TypeVar("T")
Screened = list[tuple[ToolCall, str | None]]
"""Each call, with the feedback that takes the place of its result if it is not to run."""

# Those that see a call before it is known to be valid come first.
_EARLY = (Dates, Menu, Quotes, Relevance, Arguments)
_LATE = (Identifiers, Repeats, Lookups, Binding, Retry, Onward, Faithfulness, Figures)
_MAX_PROPOSALS = 16


class Panel:
    def __init__(self, turn: TurnState) -> None:
        self._turn = turn
        on = turn.client.aids if turn.tools else ()
        kinds: tuple[type[Aid], ...] = (*_EARLY, *_LATE)
        self._aids = [kind(turn) for kind in kinds if kind.name in on]
        self._proposals = 0

    def brief(self) -> Work[None]:
        brief = self._turn.strategy.brief
        brief.system = [line for aid in self._aids if (line := aid.system_line())]
        for aid in self._aids:
            if narrowed := (yield from _settled(aid.offer())):
                brief.offered = narrowed.tools
                yield self._note(aid, "narrowed", narrowed.reason)

    def screen(self, calls: Sequence[ToolCall], *, required: bool = False) -> Work[Screened]:
        """`required`: the user asked for these calls, so none is dropped."""
        screened: Screened = []
        self._turn.accepted = []
        for call in calls:
            if checked := (yield from self._check(call, required)):
                screened.append(checked)
                self._turn.accepted += [] if checked[1] else [checked[0]]
        return screened

    def propose(self, draft: Message | None) -> Work[Screened]:
        turn = self._turn
        for aid in self._aids if self._proposals < _MAX_PROPOSALS else ():
            if not (proposal := (yield from _settled(aid.next_call(draft)))):
                continue
            call, is_retry = proposal.call, isinstance(aid, Retry)
            if not (is_retry or turn.tools[call.name] in turn.reads):
                continue
            self._proposals += 1
            yield self._note(aid, "asked again" if is_retry else "added", proposal.reason)
            call = call if proposal.is_own else replace(call, added_by=aid.name)
            if screened := [pair for pair in (yield from self.screen([call])) if not pair[1]]:
                return screened
        return []

    def holds_answer(self) -> bool:
        return any(aid.holds_answer() for aid in self._aids)

    def review(self, answer: Message) -> Work[tuple[Message, list[AidActed]]]:
        """The final answer, and the flags to show after it."""
        flags: list[AidActed] = []
        for aid in self._aids:
            verdict = yield from _settled(aid.check_answer(answer))
            if isinstance(verdict, Flag):
                flags.append(self._note(aid, "flagged", verdict.reason))
            elif isinstance(verdict, Rewrite):
                answer = verdict.answer
                yield self._note(aid, "mended", verdict.reason)
        return answer, flags

    def _check(self, call: ToolCall, required: bool) -> Work[tuple[ToolCall, str | None] | None]:
        for aid in self._aids:
            if isinstance(aid, _LATE) and self._fault_in(call):
                break
            verdict = yield from _settled(aid.check_call(call))
            if isinstance(verdict, Mend):
                call = verdict.call
                yield self._note(aid, "mended", verdict.reason)
            elif isinstance(verdict, SendBack):
                note(self._turn.client.turn, aid.name, "asked again", verdict.reason)
                return call, verdict.reason
            elif isinstance(verdict, Drop) and not required:
                self._turn.dropped.append((aid.name, call))
                yield self._note(aid, "dropped", verdict.reason)
                return None
        return call, self._fault_in(call)

    def _fault_in(self, call: ToolCall) -> str | None:
        tools = self._turn.tools
        if call.name not in tools:
            offered = [spec.name for spec in self._turn.strategy.brief.offered]
            return prompts.unknown_tool(call.name, offered)
        if call.unparsed is not None:
            return prompts.unreadable_arguments(tools[call.name].spec)
        return tools[call.name].fault_in(call.arguments)

    def _note(self, aid: Aid, action: Any, reason: str) -> AidActed:
        return note(self._turn.client.turn, aid.name, action, reason)


def note(turn: Turn, aid: str, action: Any, text: str) -> AidActed:
    turn.aids.append(AidNote(aid, action, text))
    return AidActed(turn.aids[-1])


def _settled(verdict: Verdict[T]) -> Work[T | None]:
    if isinstance(verdict, Generator):
        return (yield from verdict)
    return verdict
