import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil

from agent_cli.core.messages import ToolCall
from agent_cli.tools.runner import Runner
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox


def run_calls(runner, *calls, remote=False):
    results = []
    list(runner.run(calls, results, remote=remote))
    return results


def result_of(function, arguments=None, **options):
    tool = Tool.from_function(function, name="tool", **options)
    runner = Runner(Toolbox([tool]), allow_all=True)
    return run_calls(runner, ToolCall("tool", arguments or {}))[0]


def eventually(condition):
    pause = threading.Event()
    return any(condition() or pause.wait(0.02) for _ in range(1000))


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Site(ThreadingHTTPServer):
    """A loopback site. `pages` maps a path to (status, headers, body or an iterable of chunks)."""

    def __init__(self, pages):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.seen = pages, []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers))
        page = self.server.pages.get(self.path.partition("?")[0], (404, {}, b""))
        status, headers, body = page(self.path) if callable(page) else page
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            for chunk in [body] if isinstance(body, bytes) else body:
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass
