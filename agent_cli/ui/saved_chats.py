"""Saved chats on the screen."""

import sys
from collections.abc import Sequence

from agent_cli.core.history import mended
from agent_cli.core.labels import label, relabel
from agent_cli.core.messages import ToolCall
from agent_cli.sessions.export import local_time
from agent_cli.sessions.records import Entry, Session
from agent_cli.ui.say import say
from agent_cli.ui.tables import print_table
from agent_cli.ui.text import printable, shorten
from agent_cli.ui.trace import make_answer, make_trace
from agent_cli.ui.trace.plain_lines import Trace

PROMPT = ">>> "
CONTINUATION = "... "
_BRIEF_QUESTION = 400
_HEADERS = ("Name", "Updated", "Model", "Turns", "Title")


def print_sessions(sessions: Sequence[Session]) -> None:
    rows = [
        (each.name, local_time(each.updated), each.setup.model, each.turns, each.title)
        for each in sessions
    ]
    print_table(list(map(label, _HEADERS)), rows, right=[label("Turns")])


def print_turn(entries: Sequence[Entry], *, brief: bool = False) -> None:
    """As it looked in the chat. `brief`, for an open chat, shortens long questions."""
    trace, answer = make_trace(sys.stdout), make_answer(sys.stdout)
    trace.has_commands = brief
    calls: list[ToolCall] = []
    endings = {id(entry.message): entry for entry in entries if entry.record}
    for message in mended([entry.message for entry in entries]):
        if message.role == "user":
            question = shorten(message.content, _BRIEF_QUESTION) if brief else message.content
            question += label("image") * len(message.images)
            print(f"\n{PROMPT}" + printable(question).replace("\n", f"\n{CONTINUATION}"))
        elif message.role == "tool":
            trace.show_finished(message.to_result(calls.pop(0)))
        else:
            if message.content.strip():
                trace.make_way()
                answer.write(message.content)
                answer.end()
            calls = list(message.tool_calls)
        if ending := endings.get(id(message)):
            _print_ending(ending, trace)
        trace.show_sources(message.sources)
    for call in calls:
        trace.show_call(call)


def _print_ending(entry: Entry, trace: Trace) -> None:
    for warning in entry.warnings:
        say(relabel(warning), "warning", trace.stream)
    trace.show_actions(entry.actions)
    if entry.error:
        say(entry.error, "error", trace.stream)
