from contextlib import ExitStack, closing

import pytest

from agent_cli.backends import cancellation
from agent_cli.backends.base import Request
from agent_cli.backends.connect import connect
from agent_cli.core.messages import Message
from agent_cli.core.settings import Server
from tests.scripted import MODEL, ScriptedServer


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The back-offs, which are noted and not slept."""
    slept = []
    monkeypatch.setattr(cancellation.Cancellation, "sleep", staticmethod(slept.append))
    return slept


class Line:
    """A backend and the scripted server that it talks to."""

    def __init__(self, server, backend):
        self.server, self.backend = server, backend
        self.events = []

    def ask(self, *messages, model=MODEL, **fields):
        stream = self.backend.chat(Request(model, messages or [Message("user", "hi")], **fields))
        while True:
            try:
                self.events.append(next(stream))
            except StopIteration as end:
                return end.value

    @property
    def paths(self):
        return [seen.path for seen in self.server.requests]


@pytest.fixture
def dial():
    with ExitStack() as stack:

        def start(api, *replies, script=None, show=None, **terms):
            server = stack.enter_context(ScriptedServer(*replies, **(script or {})))
            backend = connect(Server(server.host(api), api, **terms), **(show or {}))
            return Line(server, stack.enter_context(closing(backend)))

        yield start
