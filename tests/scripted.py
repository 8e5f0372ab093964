"""A loopback server that plays a model from a script, over both protocols.

    with ScriptedServer(call("add", a=2, b=3), "It is 5.") as server:
        run("ask", "--host", server.url, "2+3?")  # server.openai_url for the OpenAI protocol
        assert server.chats[1]["messages"][-1]["role"] == "tool"

A reply is a string, a `Say`, a `Fail` or a `Raw`. `responder=` computes each from the request body.
It imports only the standard library, so benchmarks can use it too.
"""

import json
import select
import socket
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

MODEL = "scripted:latest"


@dataclass
class Say:
    content: str | list[str] = ""
    """A list gives the exact deltas."""
    calls: list = field(default_factory=list)
    """Pairs of a name and its arguments. String arguments are sent as they stand."""
    thinking: str = ""
    piece: int | None = None
    """Characters in each delta."""
    wire_piece: int | None = None
    """Bytes in each write, which may split a line or a character."""
    end: str = "stop"
    """`stop`, `length`, or a fault: `eof` (no last line), `drop` (connection lost), `stall`."""
    error: str | None = None
    """Sent in the stream, after the content."""
    wait: float | threading.Event = 0
    """Before the first byte, as when a model loads."""
    gap: float = 0
    """Seconds between deltas."""
    tokens: tuple[int, int] = (10, 5)
    headers: dict = field(default_factory=dict)


@dataclass
class Fail:
    status: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    body: bytes | str | dict | list
    status: int = 200
    headers: dict = field(default_factory=dict)

    def encoded(self):
        body = self.body if isinstance(self.body, bytes | str) else _dumps(self.body)
        return body.encode() if isinstance(body, str) else body


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    body: dict | None
    port: int
    """The client's, which tells connections apart."""
    time: float


def call(tool, /, **arguments):
    return Say(calls=[(tool, arguments)])


class ScriptedServer:
    def __init__(
        self,
        *replies,
        responder=None,
        models=(MODEL,),
        capabilities=("completion", "tools"),
        context_length=4096,
        loaded=False,
        routes=None,
        only_chat=False,
        record=True,
        template="",
        embedder=None,
        size="8B",
    ):
        """`models` may map each name to its capabilities. `routes` maps a path to a `Raw`, or to
        a function from the body to one. `embedder` gives the vector of a text."""
        self.replies = deque(replies)
        self.responder = responder
        self.models = models if isinstance(models, dict) else dict.fromkeys(models, capabilities)
        self.context_length = context_length
        self.loaded = dict.fromkeys(self.models, context_length) if loaded else {}
        self.routes = routes or {}
        self.only_chat = only_chat
        self.record = record
        self.template = template
        self.embedder = embedder
        self.size = size
        self.hang_ups = 0
        """Clients that left while their reply was waiting or stalled."""
        self.requests = []
        self.open_chats = 0
        self.most_open_chats = 0
        self.stopping = threading.Event()
        self.lock = threading.Lock()
        self.serial = count(1)
        self._http = _Listener(("127.0.0.1", 0), _Handler)
        self._http.script = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.openai_url = f"{self.url}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._http.shutdown()
        self._http.server_close()

    def host(self, api):
        return self.openai_url if api == "openai" else self.url

    def add(self, *replies):
        self.replies.extend(replies)

    @property
    def chats(self):
        """The chat bodies so far, without those that only warm the model up."""
        bodies = [seen.body for seen in self.requests if _is_chat(seen.path)]
        return [body for body in bodies if not _is_warm_up(body)]

    def reply_to(self, body, native):
        name = self.find(body.get("model", ""))
        if name is None and not self.only_chat:
            return Fail(404, f"model '{body.get('model')}' not found")
        if name and body.get("tools") and "tools" not in self.models[name]:
            return Fail(400, f"registry.ollama.ai/library/{name} does not support tools")
        if native:
            self.loaded[name] = body.get("options", {}).get("num_ctx", self.context_length)
        if _is_warm_up(body):
            return Say(".", end="length")
        with self.lock:
            reply = self.replies.popleft() if self.replies else self.responder
        reply = reply(body) if callable(reply) else reply
        if reply is None:
            return Fail(400, "the script has no reply left")
        return Say(reply) if isinstance(reply, str) else reply

    def find(self, name):
        return next((m for m in self.models if m in (name, f"{name}:latest")), None)

    def embeddings(self, body, native):
        if self.find(body["model"]) is None:
            return Raw({"error": f"model '{body['model']}' not found"}, 404)
        vectors = [self.embedder(text) for text in body["input"]]
        if native:
            return Raw({"embeddings": vectors, "prompt_eval_count": len(vectors)})
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        return Raw({"data": data, "usage": {"prompt_tokens": len(vectors)}})

    def probe(self, path, body):
        details = {"family": "llama", "parameter_size": self.size, "quantization_level": "Q8_0"}
        if path == "/api/show":
            name = self.find(body.get("model", ""))
            if name is None:
                return Raw({"error": f"model '{body.get('model')}' not found"}, 404)
            info = {"general.architecture": "llama", "llama.context_length": 131072}
            shown = {"details": details, "model_info": info, "template": self.template}
            return Raw({"capabilities": list(self.models[name]), **shown})
        if self.embedder and path in ("/api/embed", "/v1/embeddings"):
            return self.embeddings(body, native=path == "/api/embed")
        listed = [{"name": m, "model": m, "size": 10**9, "details": details} for m in self.models]
        running = [
            {**entry, "context_length": self.loaded[name], "expires_at": "2999-01-01T00:00:00Z"}
            for entry in listed
            if (name := entry["name"]) in self.loaded
        ]
        meta = {"n_ctx": self.context_length}
        known = {
            "/api/version": {"version": "0.24.0"},
            "/api/tags": {"models": listed},
            "/api/ps": {"models": running},
            "/v1/models": {"data": [{"id": m, "meta": meta} for m in self.models]},
        }
        return Raw(known[path]) if path in known else None


class _Listener(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        # A client that hangs up is part of many scripts.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        script = self.server.script
        length = int(self.headers.get("Content-Length", 0))
        if len(data := self.rfile.read(length)) < length:
            raise ConnectionAbortedError
        body = json.loads(data) if data.startswith(b"{") else None
        if script.record:
            headers = {name.lower(): value for name, value in self.headers.items()}
            port = self.client_address[1]
            script.requests.append(
                Seen(self.command, self.path, headers, body, port, time.monotonic())
            )
        self.request_id = f"req-{next(script.serial)}"
        if route := script.routes.get(self.path):
            self.send_raw(route(body) if callable(route) else route)
        elif _is_chat(self.path):
            self.chat(script, body, native=self.path.endswith("/api/chat"))
        else:
            found = None if script.only_chat else script.probe(self.path, body)
            self.send_raw(found or Raw("404 page not found", 404))

    do_GET = do_HEAD = do_DELETE = do_POST

    def chat(self, script, body, native):
        with script.lock:
            script.open_chats += 1
            script.most_open_chats = max(script.most_open_chats, script.open_chats)
        try:
            reply = script.reply_to(body, native)
            if isinstance(reply, Say):
                self.stream(script, reply, body, native)
        finally:
            # Before the last write, so that the client's next request cannot overlap this one.
            with script.lock:
                script.open_chats -= 1
        if isinstance(reply, Fail):
            error = reply.message if native else {"message": reply.message}
            self.send_raw(Raw({"error": error}, reply.status, reply.headers))
        elif isinstance(reply, Raw):
            self.send_raw(reply)
        elif reply.end in ("drop", "stall"):
            self.close_connection = True
            self.connection.shutdown(socket.SHUT_RDWR)
        else:
            self.wfile.write(b"0\r\n\r\n")

    def stream(self, script, say, body, native):
        if isinstance(say.wait, threading.Event):
            self.hold(script, say.wait, 60)
        elif say.wait:
            self.hold(script, script.stopping, say.wait)
        kind = "application/x-ndjson" if native else "text/event-stream"
        self.begin(200, {"Content-Type": kind, "Transfer-Encoding": "chunked", **say.headers})
        lines = _ollama_lines if native else _openai_lines
        for line in lines(say, body, self.request_id):
            for part in _pieces(line.encode(), say.wire_piece):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
            if say.gap:
                script.stopping.wait(say.gap)
        if say.end == "stall":
            self.hold(script, script.stopping, 3600)

    def hold(self, script, event, seconds):
        """Wait for `event`, and like a real server give up when the client leaves."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and not event.wait(min(left, 0.05)):
            if select.select([self.connection], [], [], 0)[0]:
                with script.lock:
                    script.hang_ups += 1
                raise ConnectionAbortedError

    def send_raw(self, raw):
        data = raw.encoded()
        kind = "application/json" if isinstance(raw.body, dict | list) else "text/plain"
        self.begin(raw.status, {"Content-Type": kind, "Content-Length": len(data), **raw.headers})
        if self.command != "HEAD":
            self.wfile.write(data)

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in {"X-Request-Id": self.request_id, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()


def _ollama_lines(say, body, request_id):
    def line(done=False, message=None, **fields):
        message = {"role": "assistant", "content": "", **(message or {})}
        return _dumps({"model": body["model"], "message": message, "done": done, **fields}) + "\n"

    for key, text in (("thinking", say.thinking), ("content", say.content)):
        yield from (line(message={key: piece}) for piece in _pieces(text, say.piece))
    for index, (name, arguments) in enumerate(say.calls):
        function = {"index": index, "name": name, "arguments": arguments}
        yield line(message={"tool_calls": [{"id": f"{request_id}-{index}", "function": function}]})
    if say.error:
        yield _dumps({"error": say.error}) + "\n"
    elif say.end in ("stop", "length"):
        counts = {"prompt_eval_count": say.tokens[0], "eval_count": say.tokens[1]}
        times = dict.fromkeys(("load_duration", "prompt_eval_duration", "eval_duration"), 10**7)
        yield line(done=True, done_reason=say.end, **counts, **times)


def _openai_lines(say, body, request_id):
    def event(**fields):
        head = {"id": request_id, "object": "chat.completion.chunk", "model": body["model"]}
        return f"data: {_dumps({**head, 'created': 0, **fields})}\n\n"

    def delta(finish=None, **fields):
        return event(choices=[{"index": 0, "delta": fields, "finish_reason": finish}])

    yield delta(role="assistant", content=None)
    for key, text in (("reasoning_content", say.thinking), ("content", say.content)):
        yield from (delta(**{key: piece}) for piece in _pieces(text, say.piece))
    for index, (name, arguments) in enumerate(say.calls):
        head = {"index": index, "id": f"{request_id}-{index}", "type": "function"}
        yield delta(tool_calls=[{**head, "function": {"name": name, "arguments": ""}}])
        text = arguments if isinstance(arguments, str) else _dumps(arguments)
        for piece in _pieces(text, say.piece):
            yield delta(tool_calls=[{"index": index, "function": {"arguments": piece}}])
    if say.error:
        yield event(error={"message": say.error})
    elif say.end in ("stop", "length"):
        yield delta("tool_calls" if say.calls and say.end == "stop" else say.end)
        usage = {"prompt_tokens": say.tokens[0], "completion_tokens": say.tokens[1]}
        yield event(choices=[], usage=usage)
        yield "data: [DONE]\n\n"


def _pieces(whole, size):
    if isinstance(whole, list):
        return whole
    size = size or len(whole) or 1
    return [whole[start : start + size] for start in range(0, len(whole), size)]


def _dumps(value):
    return json.dumps(value, ensure_ascii=False)


def _is_chat(path):
    return path.endswith(("/api/chat", "/chat/completions"))


def _is_warm_up(body):
    limit = body.get("options", {}).get("num_predict", body.get("max_tokens"))
    return limit == 1 or not body.get("messages")
