import threading
import time
from contextlib import closing

import httpx
import openai
from openai.lib.streaming.chat import ChatCompletionStreamState

from agent_cli import tool
from agent_cli.backends.connect import connect
from agent_cli.core.settings import Server as Upstream
from agent_cli.core.settings import Settings
from agent_cli.serve.carrying import Carrier
from agent_cli.serve.listening import HttpServer, bind, url_of
from agent_cli.serve.models import Models
from agent_cli.serve.routes import make_app
from agent_cli.serve.sealing import Seal
from agent_cli.serve.served_turn import Service
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox
from tests.scripted import MODEL, ScriptedServer
from tests.talk import add as unmarked_add

add = tool(read_only=True)(unmarked_add)


class Site:
    """The server on a real socket, between the `openai` package and a scripted model."""

    def __init__(
        self,
        stack,
        *replies,
        tools=(add,),
        api="ollama",
        script=None,
        key=None,
        allow=(),
        secret="shared by every copy",
        **options,
    ):
        limits = {
            "max_turns": options.pop("max_turns", 8),
            "max_queue": options.pop("max_queue", 8),
        }
        self.model = stack.enter_context(ScriptedServer(*replies, **(script or {})))
        backend = stack.enter_context(closing(connect(Upstream(self.model.host(api), api))))
        settings = Settings(MODEL, **{"calling": "native", **options})
        toolbox, carrier = Toolbox(map(Tool.from_function, tools)), Carrier(Seal(secret, key))
        service = Service(backend, toolbox, settings, carrier, allow)
        self.served = []
        models = Models(backend, MODEL, only_default=False)
        server = HttpServer(make_app(service, models, self.served.append, key=key, **limits), print)
        listener = stack.enter_context(bind("127.0.0.1:0", has_key=False))
        self.url = url_of(listener)
        self.root = self.url.removesuffix("/v1")
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        stack.callback(thread.join, 30)
        stack.callback(server.handle_exit, 0, None)
        self.client = stack.enter_context(openai.OpenAI(base_url=self.url, api_key=key or "none"))
        self.http = stack.enter_context(httpx.Client(base_url=self.url, timeout=30))

    def create(self, messages="Hi", **fields):
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        return self.client.chat.completions.create(messages=messages, **{"model": MODEL, **fields})

    def ask(self, messages="Hi", *, stream=False, **fields):
        """The choice, as the `openai` package puts it together."""
        if not stream:
            return self.create(messages, **fields).choices[0]
        state = ChatCompletionStreamState()
        for chunk in self.create(messages, stream=True, **fields):
            state.handle_chunk(chunk)
        return state.current_completion_snapshot.choices[0]

    def post(self, headers=None, **fields):
        body = {"messages": [{"role": "user", "content": "Hi"}], **fields}
        return self.http.post("chat/completions", json=body, headers=headers)

    @staticmethod
    def until(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)
