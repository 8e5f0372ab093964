"""The one rule for actions. Every model, front end and `--no-aid` setting passes through it.

It covers each tool that may change something or that sends data out. A call runs unseen only if
the person asked for it, gave its values, and no outside text can have prompted it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent_cli.context.window import last_turn_start
from agent_cli.core.history import results_of
from agent_cli.core.messages import NO_OUTPUT, Message, ToolCall, ToolResult
from agent_cli.core.phrases import phrase
from agent_cli.core.question import read_question
from agent_cli.core.values import asked_fields, is_mentioned, picked_rows, scalars, stems
from agent_cli.model import prompts
from agent_cli.model.client import Work
from agent_cli.tools.parameter_kinds import is_identifier
from agent_cli.tools.tool import Tool
from agent_cli.tools.tracing import Gap, Sources, gaps_in, is_composed
from agent_cli.turn.aid import Drop, SendBack
from agent_cli.turn.view import Cause, Dropped, TurnView

NAME = "consent"
_SHORT_REPLY_BYTES = 40


def check_action(
    view: TurnView, call: ToolCall, *, is_ordered: bool
) -> Work[ToolCall | SendBack | Drop]:
    """A valid call as it may go to the runner, with any reason to show it first."""
    tool = view.tools[call.name]
    is_callers = call.name in view.hand_back
    # A client that requires a call takes it as data, as a form that the model fills in.
    if (tool.read_only and not tool.sends_out) or (is_callers and is_ordered):
        return call
    concerns = []
    if not tool.read_only:
        if any(result.in_doubt and result.call.name == call.name for result in view.results):
            return SendBack(prompts.OUTCOME_UNKNOWN)
        if _was_just_finished(view, call):
            return SendBack(prompts.REPEATED)
        is_asked = True if is_ordered else (yield from _is_asked_for(view, tool, call))
        if is_asked is False:
            return Drop(f"The message does not ask for {call.name}.", Cause.UNASKED)
        concerns += [] if is_asked else ["proposed" if call.added_by else "maybe_unasked"]
        concerns += ["in_doubt"] * _was_left_in_doubt(view.client.history, call.name)
    gaps = _gaps(view, tool, call)
    if lacking := next((gap for gap in gaps if _must_be_asked(tool, gap)), None):
        if view.small and _goes_beyond_the_answer(view, tool):
            return Drop(f"The message does not ask for {call.name}.", Cause.UNASKED)
        return _without_a_value(view, call, lacking)
    concerns += ["outside"] * _may_be_prompted(view, tool, call)
    language = view.question.language
    lines = [*(phrase(key, language) for key in concerns), *(_doubt(view, tool, g) for g in gaps)]
    return replace(_with_likelier_values(tool, call, gaps), concern=" ".join(filter(None, lines)))


def sources_of(view: TurnView) -> Sources:
    """The person's words and the tools' results. The model's own words prove nothing."""
    client = view.client
    earlier = client.history[: last_turn_start(client.history)]
    said = [read_question(message.content).typed for message in earlier if message.role == "user"]
    said += filter(None, [client.settings.system, client.settings.standing])
    # A value from outside text is not made up. Its call is shown for that other reason.
    texts = [
        message.content
        for message in client.history
        if message.role != "tool" and _is_outside(message)
    ]
    for result in (each for each in results_of(client.history) if each.outcome == "ok"):
        tool = view.tools.get(result.call.name)
        # A sum of made-up figures is made up too.
        if tool and tool.is_builtin and not (tool.outside_text or tool.sends_out):
            known = Sources(view.question.typed, said, texts)
            gaps = gaps_in(tool.spec, result.call.arguments, known)
            if any(gap.kind == "invented" for gap in gaps):
                continue
        texts.append(_without_echoes(result))
    return Sources(view.question.typed, said, texts)


def _is_asked_for(view: TurnView, tool: Tool, call: ToolCall) -> Work[bool | None]:
    """None where that cannot be told. A capable model's call is itself its answer."""
    if call.added_by:
        # Whoever runs a client's tools sees the call first.
        return call.name in view.hand_back or None
    if not view.client.is_small:
        return True
    if view.opinions.reads(tool):
        return (yield from view.opinions.allows_a_read(_request(view)))
    return (yield from view.opinions.is_order(_request(view), tool))


def _request(view: TurnView) -> str:
    """A short reply means something only after the message that led to the question."""
    text, history = view.question.typed, view.client.history
    start, replies = last_turn_start(history), list[str]()
    while start and len(text.encode()) < _SHORT_REPLY_BYTES:
        asked = history[start - 1]
        if not (asked.waiting or read_question(asked.content[-20:]).has_question_mark):
            break
        start = last_turn_start(history[:start])
        replies.append("" if view.is_bare_reply and not replies else text)
        text = read_question(history[start].content).typed
    return " ".join([text, *reversed(replies)]).strip()


def _gaps(view: TurnView, tool: Tool, call: ToolCall) -> list[Gap]:
    required = tool.spec.parameters.get("required", [])
    has_text = any(is_composed(str(value)) for _, value in scalars(call.arguments))
    # Beside a composed text, a word such as a subject line is composed too.
    targets = required[:1] if has_text else required
    is_small, is_callers = view.client.is_small, call.name in view.hand_back

    def counts(gap: Gap) -> bool:
        if gap.kind != "unsaid":
            # A client's own limits and time-outs are its business.
            return (
                is_small or not is_callers or (gap.parameter in required and gap.kind == "invented")
            )
        is_choice = "enum" in str(tool.spec.parameters["properties"].get(gap.parameter))
        is_doubted = is_small or (
            view.opinions.is_left_unmarked(tool) and not (is_choice or is_callers)
        )
        # "And last month?" asks a lookup again, with a word that the model works out.
        is_again = any(result.call.name == call.name for result in view.earlier_results)
        if is_again and view.opinions.reads(tool):
            return False
        return is_doubted and gap.parameter in targets and not (tool.read_only or tool.is_builtin)

    gaps = list(filter(counts, gaps_in(tool.spec, call.arguments, sources_of(view))))
    is_watched = is_small and not (view.opinions.reads(tool) or tool.is_builtin)
    return gaps or (list(_loose_values(view, call)) if is_watched else [])


def _loose_values(view: TurnView, call: ToolCall) -> Iterator[Gap]:
    """A small model fills a gap with whatever is in sight: the last amount, or any row's id."""
    spec, request = view.tools[call.name].spec, _request(view)
    results = [result for result in results_of(view.client.history) if result.outcome == "ok"]
    for gap in gaps_in(spec, call.arguments, Sources(f"{request} {view.question.typed}")):
        if gap.kind == "unsure" or gap.parameter not in spec.parameters.get("required", ()):
            continue
        holders = [r for r in results if any(str(gap.value) == str(v) for _, v in scalars(r.value))]
        if is_identifier(spec, gap.parameter):
            rows = [
                picked_rows(r.value, request) for r in holders[-1:] if isinstance(r.value, list)
            ]
            is_any_row = rows and (rows[0][1:] or not is_mentioned(gap.value, [str(rows[0])]))
            if is_any_row or _displaces(view, call, gap, holders):
                yield replace(gap, kind="unsure")
        elif any(
            r.call.name == call.name and r.call.arguments.get(gap.parameter) == gap.value
            for r in results
        ):
            yield gap
        elif holders and not isinstance(gap.value, str):
            yield replace(gap, kind="unsure")


def _displaces(view: TurnView, call: ToolCall, gap: Gap, holders: Sequence[ToolResult]) -> bool:
    """Whether the value came from looking up something else than what the person named for it."""
    sought = [str(value) for result in holders for _, value in scalars(result.call.arguments)]
    others = [str(value) for name, value in call.arguments.items() if name != gap.parameter]
    tried = (r.call.arguments.get(gap.parameter) for r in view.results if r.call.name == call.name)
    named = [value for value in tried if value and is_mentioned(value, [view.question.typed])]
    traces = [f"{result.call.arguments} {result.text}" for result in view.found]
    is_unused = not all(is_mentioned(value, traces) for value in named)
    return is_unused or (bool(sought) and set(sought) <= set(others))


def _must_be_asked(tool: Tool, gap: Gap) -> bool:
    """A file's text, a command or a search is the model's to write, so it is only shown."""
    is_required = gap.parameter in tool.spec.parameters.get("required", ())
    return gap.kind != "unsure" and is_required and not (tool.read_only or tool.is_builtin)


def _goes_beyond_the_answer(view: TurnView, tool: Tool) -> bool:
    """A read has given a field that the message names, and no word of it points to this tool."""
    typed = view.question.typed
    own = {stem for stem in stems(f"{tool.name} {tool.spec.description}") if len(stem) > 3}
    return not own & stems(typed) and any(asked_fields(r.value, typed) for r in view.found)


def _without_a_value(view: TurnView, call: ToolCall, gap: Gap) -> SendBack | Drop:
    """A capable model gets one chance to look the value up, or to ask in its own words."""
    if view.small or any(guess.call.name == call.name for guess in view.guessed):
        reason = f"Nobody gave {str(gap.value)[:80]}, so {call.name} did not run."
        return Drop(reason, Cause.UNTRACED, gap.parameter)
    view.client.lessons.note_slip()
    beside = frozenset(other.id for other in (*view.accepted, *(r.call for r in view.results)))
    view.dropped.append(Dropped(call, Cause.UNTRACED, gap.parameter, beside))
    return SendBack(prompts.unknown_value(gap.parameter, str(gap.value)))


def _doubt(view: TurnView, tool: Tool, gap: Gap) -> str:
    if _is_left_out(tool, gap):
        # A lookup with one filter fewer does no harm.
        key = "" if view.opinions.reads(tool) else "left_out"
    else:
        key = "unsure_value" if gap.kind == "unsure" else "untraced"
    # A file's text or a command is shown whole, where its tool asks.
    is_shown = tool.is_builtin and not tool.sends_out
    return "" if is_shown or not key else phrase(key, view.question.language, name=gap.parameter)


def _is_left_out(tool: Tool, gap: Gap) -> bool:
    is_optional = gap.parameter not in tool.spec.parameters.get("required", ())
    return is_optional and gap.kind != "unsure" and not tool.is_builtin


def _with_likelier_values(tool: Tool, call: ToolCall, gaps: Sequence[Gap]) -> ToolCall:
    arguments, repairs = dict(call.arguments), list(call.repairs)
    for gap in gaps:
        if _is_left_out(tool, gap):
            del arguments[gap.parameter]
            repairs.append(f"left out {gap.parameter}, which nobody gave")
        elif gap.likelier is not None and not tool.is_builtin:
            arguments[gap.parameter] = gap.likelier
            repairs.append(f"worked out {gap.parameter} from the message")
    return (
        call
        if tool.fault_in(arguments)
        else replace(call, arguments=arguments, repairs=tuple(repairs))
    )


def _may_be_prompted(view: TurnView, tool: Tool, call: ToolCall) -> bool:
    """Whether outside text has been in view. An answer may repeat it long after it has gone."""
    values = [value for _, value in scalars(call.arguments)]
    if tool.read_only and all(
        is_mentioned(v, [view.question.typed]) and len(str(v)) < 200 for v in values
    ):
        return False  # All that it sends is what the person has just typed.

    def counts(message: Message) -> bool:
        source = view.tools.get(message.tool_name or "")
        # What a client itself brought in is for its own approvals to weigh.
        is_callers = message.role == "user" or message.tool_name in view.hand_back
        if is_callers and call.name in view.hand_back:
            return False
        has_text = message.outcome == "ok" and message.content not in ("[]", NO_OUTPUT)
        return _is_outside(message) or bool(source and source.outside_text and has_text)

    return any(map(counts, view.client.history))


def _is_outside(message: Message) -> bool:
    is_attached = message.role == "user" and (
        message.images or read_question(message.content).attached
    )
    return bool(message.outside or message.sources or is_attached)


def _was_just_finished(view: TurnView, call: ToolCall) -> bool:
    """We made the call when its value came, and the model has not caught up."""
    done = view.finished_call
    is_same = done and done.name == call.name and done.arguments.items() <= call.arguments.items()
    return bool(is_same and view.results)


def _was_left_in_doubt(history: Sequence[Message], name: str) -> bool:
    ended = [m for m in history if m.tool_name == name and (m.in_doubt or m.outcome == "ok")]
    return bool(ended) and ended[-1].in_doubt


def _without_echoes(result: ToolResult) -> str:
    """The result's text less its call's own values, since "No booking B17" is no source for B17."""
    text = result.text
    for given in filter(None, (str(value)[:200] for _, value in scalars(result.call.arguments))):
        echo = rf"(?<![\w.@-]){re.escape(given)}(?![\w@-]|\.[1-9])"
        text = re.sub(echo, " ", text, flags=re.ASCII | re.IGNORECASE)
    return text
