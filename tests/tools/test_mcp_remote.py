"""Sign-in, lost sessions, odd lists and forms."""

import json
import re
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from agent_cli.core.messages import ToolCall
from agent_cli.tools.manifest import load_manifest
from agent_cli.tools.runner import Runner
from agent_cli.tools.waiting import Person, clock
from agent_cli.ui import forms
from tests.tools.support import Site, eventually, run_calls
from tests.tools.test_mcp import server


def call(toolbox, name, **arguments):
    return run_calls(Runner(toolbox, allow_all=True), ToolCall(name, arguments))[0]


def test_one_sign_in_lasts(manifest, monkeypatch, home):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    monkeypatch.setattr("webbrowser.open", lambda url: httpx.get(url, follow_redirects=True))
    said = []
    path = manifest(f'[mcp.rich]\nurl = "http://127.0.0.1:{port}/mcp"')
    script = Path(__file__).parent / "fixtures" / "mcp_rich.py"
    with subprocess.Popen([sys.executable, script, str(port)]) as process:
        try:
            assert eventually(listening)
            with closing(load_manifest(path)) as toolbox:
                assert re.search("HTTP 401.*`headers`.*sign in", toolbox.warnings[0])
            for person in (Person(said.append, None, None), None):
                with closing(load_manifest(path, None, person)) as toolbox:
                    assert call(toolbox, "whoami").text == "someone"
        finally:
            process.kill()
    assert len(said) == 1 and (home / "oauth" / "oauth.sqlite3").stat().st_mode & 0o077 == 0


@pytest.fixture
def remote(manifest):
    """A server with sessions, whose second page of tools is behind an empty cursor."""

    def post(handler):
        request = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        method, params = request.get("method"), request.get("params") or {}
        status, result = 200, None
        if handler.headers.get("Authorization") != "Bearer right":
            status = 401
        elif method == "initialize":
            info = {"name": "remote", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": info}
        elif (session := handler.headers.get("MCP-Session-Id")) != site.session:
            status = 404 if session else 400
        elif method == "tools/list":
            name = "second" if "cursor" in params else "first"
            result = {"tools": [{"name": name}], "nextCursor": ""}
        elif method == "tools/call":
            site.ran.append(site.session)
            result = {"content": [{"type": "text", "text": "ran"}]}
        else:
            status = 202
        handler.send_response(status)
        handler.send_header("MCP-Session-Id", site.session)
        handler.send_header("Content-Type", "application/json")
        handler.end_headers()
        if result:
            reply = {"jsonrpc": "2.0", "id": request["id"], "result": result}
            handler.wfile.write(json.dumps(reply).encode())

    def load(key):
        text = f'[mcp.r]\nurl = "{site.url}/mcp"\nheaders.Authorization = "Bearer {key}"'
        return closing(load_manifest(manifest(text)))

    with Site({"/mcp": (405, {}, b"")}) as site:
        site.RequestHandlerClass = type("Posts", (site.RequestHandlerClass,), {"do_POST": post})
        site.session, site.ran, site.load = "one", [], load
        yield site


def test_a_restart_costs_no_call_and_repeats_none(remote):
    with remote.load("right") as toolbox:
        assert call(toolbox, "first").text == "ran"
        remote.session = "two"
        assert call(toolbox, "first").text == "ran"
    assert remote.ran == ["one", "two"]


def test_an_empty_cursor_hides_no_page(remote):
    with remote.load("right") as toolbox:
        assert list(toolbox.enabled) == ["first", "second"]


def test_a_refused_key_is_named(remote):
    with remote.load("wrong") as toolbox:
        assert "HTTP 401). Check the key in its `headers`" in toolbox.warnings[0]


def test_a_form_is_filled_in_while_the_clock_stands_still(manifest, monkeypatch, capsys):
    typed, times = iter(["y", "", "many", "３", "2", "", "y"]), set()
    monkeypatch.setattr(forms, "_read", lambda _: times.add(clock()) or next(typed))
    path = manifest(server("s"))
    with closing(load_manifest(path, None, forms.at_the_terminal())) as toolbox:
        reply = json.loads(call(toolbox, "echo", form=True).text)
    assert reply == {"action": "accept", "content": {"seats": 3, "area": "garden", "quiet": True}}
    assert len(times) == 1 and "The MCP server s asks: Book?" in capsys.readouterr().err
    with closing(load_manifest(path)) as toolbox:
        assert "needs a chat on a terminal" in call(toolbox, "echo", form=True).error
