"""Showing a turn: panels on a terminal, and plain lines with the same labels elsewhere."""

import sys
from typing import TextIO

from agent_cli.ui.text import can_draw
from agent_cli.ui.trace.plain_lines import Answer, PlainAnswer, Trace


def make_trace(
    stream: TextIO | None = None,
    *,
    stream_answer: bool = False,
    show_thinking: bool = False,
    quiet: bool = False,
) -> Trace:
    """Traces go to `stream`, by default stderr. With `stream_answer`, text goes to stdout."""
    stream = stream or sys.stderr
    answer = make_answer(sys.stdout) if stream_answer else None
    kind = Trace
    if can_draw(stream):
        from agent_cli.ui.trace.panels import PanelTrace

        kind = PanelTrace
    return kind(stream, answer, show_thinking=show_thinking, quiet=quiet)


def make_answer(stream: TextIO) -> Answer:
    if can_draw(stream):
        from agent_cli.ui.markdown.answer import MarkdownAnswer

        return MarkdownAnswer(stream)
    return PlainAnswer(stream)
