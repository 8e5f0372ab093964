"""Checking a round of calls: the aids see each one, and then the rule for actions does."""

from collections.abc import Sequence

from agent_cli.core.messages import ToolCall
from agent_cli.model import prompts
from agent_cli.model.client import Work
from agent_cli.turn import actions
from agent_cli.turn.aid import Aid, Drop, Mend, SendBack, settled
from agent_cli.turn.moves import Calls, Checked
from agent_cli.turn.view import Cause, Dropped, TurnView


def check_calls(view: TurnView, aids: Sequence[Aid], move: Calls) -> Work[Checked]:
    checked: Checked = []
    view.accepted = []
    for call in move.message.tool_calls:
        name, call, verdict = yield from _check(view, aids, call, move)
        if isinstance(verdict, SendBack) and move.is_proposed:
            verdict = Drop("", Cause.INVALID)
        if isinstance(verdict, Drop):
            others = (*move.message.tool_calls, *(result.call for result in view.results))
            beside = frozenset(other.id for other in others)
            alike = len({view.key(c) for c in move.message.tool_calls if c.name == call.name})
            view.dropped.append(Dropped(call, verdict.cause, verdict.parameter, beside, alike))
            yield from view.client.note(name, "dropped", verdict.reason)
        else:
            checked.append((call, verdict.reason if verdict else None))
            view.accepted += [] if verdict else [call]
    return checked


def _check(
    view: TurnView, aids: Sequence[Aid], call: ToolCall, move: Calls, *, is_rewritten: bool = False
) -> Work[tuple[str, ToolCall, SendBack | Drop | None]]:
    """The call as mended, and what stops it, with the name of whatever said so."""
    if view.client.is_small and call.name in view.tools and not move.is_ordered:
        yield from view.opinions.sort_tools([view.tools[call.name]])
    fault = _fault_in(view, call)
    for aid in aids:
        if aid.sees_invalid_calls or not fault:
            verdict = yield from settled(aid.check_call(call))
            if isinstance(verdict, Mend):
                call, was_invalid = verdict.call, bool(fault)
                fault = _fault_in(view, call)
                yield from view.client.note(aid.name, "mended", verdict.reason)
                if was_invalid and not (is_rewritten or fault):
                    # The aids before this one have not seen its new values.
                    return (yield from _check(view, aids, call, move, is_rewritten=True))
            elif isinstance(verdict, SendBack):
                view.client.note(aid.name, "asked again", verdict.reason)
                return aid.name, call, verdict
            elif isinstance(verdict, Drop) and not move.is_ordered:
                return aid.name, call, verdict
    if fault:
        return "", call, SendBack(fault)
    ruled = yield from actions.check_action(view, call, is_ordered=move.is_ordered)
    return (
        (actions.NAME, ruled, None) if isinstance(ruled, ToolCall) else (actions.NAME, call, ruled)
    )


def _fault_in(view: TurnView, call: ToolCall) -> str | None:
    tools = view.tools
    if call.name not in tools:
        offered = [spec.name for spec in view.strategy.brief.offered]
        return prompts.unknown_tool(call.name, offered)
    if call.unparsed is not None:
        return prompts.unreadable_arguments(tools[call.name].spec)
    return tools[call.name].fault_in(call.arguments)
