"""A finished turn in full: all that the trace folded, cut or left out."""

from collections.abc import Iterator, Sequence
from typing import TextIO

from agent_cli.core.labels import label, relabel
from agent_cli.core.messages import ToolResult
from agent_cli.core.turns import Step, Turn
from agent_cli.sessions.export import sources_line
from agent_cli.sessions.records import kept_text
from agent_cli.ui.text import can_draw, columns, format_call, printable, tint
from agent_cli.ui.trace.captions import duration_label, outcome_label, steps_label

Line = tuple[int, str]
"""How deep it is nested, and its text."""
_AS_IT_IS = -1
"""In place of a depth, for code: wrapping would part it from the marks under it."""


def print_why(turn: Turn, stream: TextIO) -> None:
    for depth, text in _lines(turn):
        if depth == _AS_IT_IS:
            print(f"    {printable(text)}", file=stream)
            continue
        for row in _rows(printable(text), "  " * depth, stream):
            print(row if depth else tint(row, "heading", stream), file=stream)
    stream.flush()


def _lines(turn: Turn) -> Iterator[Line]:
    if turn.steps:
        yield 0, label("requests to", model=turn.model or label("the model"))
    for index, step in enumerate(turn.steps):
        yield from _step(index + 1, step, turn.steps[index - 1].tools if index else ())
    if turn.aids:
        yield 0, label("Aids")
    for note in turn.aids:
        yield 1, f"{note.aid} ({note.action}): {relabel(note.text)}"
    if turn.calls:
        yield 0, label("Calls")
    for result in turn.calls:
        yield from _call(result)
    yield 0, label("Outcome")
    yield 1, ": ".join(filter(None, [label(f"ended {turn.status}"), turn.error]))
    if turn.unsourced_figures:
        yield 1, label("unsourced", figures=", ".join(turn.unsourced_figures))
    if turn.sources:
        yield 1, sources_line(turn.sources)


def _step(number: int, step: Step, tools_before: Sequence[str]) -> Iterator[Line]:
    yield 1, steps_label({number: step})
    facts = {
        label("asked for"): step.purpose,
        label("prompt"): step.input_tokens and label("n tokens", n=step.input_tokens),
        label("tools"): label("the same")
        if step.tools and step.tools == tools_before
        else ", ".join(step.tools),
        label("request id"): step.request_id,
        label("failed attempts"): ", ".join(step.failed_request_ids),
        label("reply"): step.reply.strip(),
    }
    yield from ((2, f"{name}: {value}") for name, value in facts.items() if value)


def _call(result: ToolResult) -> Iterator[Line]:
    yield 1, f"{format_call(result.call)}   {duration_label(result)}".rstrip()
    if result.call.added_by:
        yield 2, label("added by", aid=result.call.added_by)
    yield from ((2, f"{label('repaired')}: {repair}") for repair in result.call.repairs)
    outcome = [outcome_label(result) or label("result"), result.error or kept_text(result)]
    yield 2, ": ".join(filter(None, outcome))
    if result.traceback:
        yield from ((_AS_IT_IS, line) for line in result.traceback.rstrip().split("\n"))


def _rows(text: str, margin: str, stream: TextIO) -> list[str]:
    lines = text.split("\n")
    if can_draw(stream):
        from agent_cli.ui.markdown.flow import wrap

        lines = [row for line in lines for row in wrap(line, columns(stream) - len(margin) - 3)]
    return [margin + lines[0], *(f"{margin}  {line}".rstrip() for line in lines[1:])]
