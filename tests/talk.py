"""A chat with a scripted model, in this process, and some tools for it."""

from contextlib import closing
from typing import Literal

from agent_cli.backends.connect import connect
from agent_cli.chat import Chat
from agent_cli.core.events import Notice, TextDelta
from agent_cli.core.settings import Server, Settings
from agent_cli.tools.runner import Runner
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox
from tests.scripted import MODEL, ScriptedServer


def get_weather(city: str, unit: Literal["celsius", "fahrenheit"] = "celsius"):
    """Get the weather of a city."""
    if city == "Atlantis":
        raise LookupError("no station")
    return {"temperature": 17, "sky": "foggy"}


def add(a: int, b: int):
    """Add two integers."""
    return a + b


def tag_note(title: str, tags: list[str], pinned: bool = False):
    """Tag a note."""
    return "tagged"


def get_order_status(order_id: str):
    """Look up an order: its status and destination."""
    return {"status": "shipped", "destination": "Bergen"} if order_id == "K-310" else "not found"


def get_time():
    """Get the time."""
    return "09:30"


TOOLS = (get_weather, add, tag_note, get_order_status, get_time)


class Talk:
    def __init__(
        self, stack, *replies, api="ollama", tools=TOOLS, model=MODEL, script=None, **settings
    ):
        server = ScriptedServer(*replies, models=[model], **(script or {}))
        self.server = stack.enter_context(server)
        backend = stack.enter_context(closing(connect(Server(server.host(api), api))))
        toolbox = Toolbox(t if isinstance(t, Tool) else Tool.from_function(t) for t in tools)
        self.chat = Chat(backend, Runner(toolbox), Settings(model, **settings))
        self.events = []

    def ask(self, prompt, **options):
        self.events = []
        self.events.extend(self.chat.send(prompt, **options))
        return self.chat.last_turn

    @property
    def ran(self):
        """The calls of the last turn that reached their tool."""
        results = self.chat.last_turn.calls
        return [(r.call.name, r.call.arguments) for r in results if r.outcome in ("ok", "failed")]

    @property
    def shown(self):
        return "".join(event.text for event in self.events if isinstance(event, TextDelta))

    @property
    def notices(self):
        return "\n".join(event.text for event in self.events if isinstance(event, Notice))

    def sent(self, index=-1):
        """The contents of one request's messages."""
        return [message.get("content") or "" for message in self.server.chats[index]["messages"]]
