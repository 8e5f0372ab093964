"""Reading a reply with no server, and what a person is left with after its events."""

from agent_cli.backends.base import Reply
from agent_cli.core.events import Retrying, TextDelta
from agent_cli.core.messages import Message
from agent_cli.core.turns import Step
from agent_cli.parsing.gate import Gate
from agent_cli.parsing.replies import read_reply
from agent_cli.tools.tool import Tool
from tests.talk import TOOLS

SPECS = {tool.name: tool.spec for tool in map(Tool.from_function, TOOLS)}


def read(text, calls=(), sources=(), aids=("recovery", "coercion"), **options):
    reply = Reply(Message("assistant", text, tool_calls=tuple(calls)), Step(0))
    return read_reply(reply, SPECS, sources, aids, **options)


def stream(gate, text, size):
    return [event for at in range(0, len(text), size) for event in gate.feed(text[at : at + size])]


def on_screen(events):
    shown = ""
    for event in events:
        if isinstance(event, Retrying):
            shown = ""
        elif isinstance(event, TextDelta):
            shown += event.text
    return shown


def outcome(text, **options):
    """The reply's prose and calls, having checked that streaming it shows just that prose."""
    reading = read(text, **options)
    prose = reading.message.content
    for size in (1, 2, 5, len(text)):
        gate = Gate(SPECS)
        assert on_screen(stream(gate, text, size)) + gate.rest_of(prose) == prose
    assert not reading.fault
    return prose, [(call.name, call.arguments) for call in reading.message.tool_calls]
