"""Every test gets its own home and environment, and cannot reach the developer's own Ollama."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.talk import Talk

OUTSIDE_PREFIXES = ("AGENT_", "OLLAMA_", "OPENAI_")
OUTSIDE_NAMES = {"NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES", "PYTHONDONTWRITEBYTECODE"}


@pytest.fixture(scope="session")
def closed_host():
    """An address that refuses connections: the port is held, but nothing listens on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, closed_host, request):
    downloads = request.node.get_closest_marker("real_ollama")
    for name in list(os.environ):
        is_proxy = name.upper().endswith("_PROXY") and not downloads
        if name.startswith(OUTSIDE_PREFIXES) or name in OUTSIDE_NAMES or is_proxy:
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("AGENT_HOME", str(folder))
    monkeypatch.setenv("LANGUAGE", "en")
    if not downloads:
        monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("user")))
    monkeypatch.setenv("OLLAMA_HOST", closed_host)
    monkeypatch.setenv("AGENT_MODEL_LIBRARY", closed_host)
    return folder


@pytest.fixture(params=["ollama", "openai"])
def api(request):
    return request.param


@pytest.fixture
def talk():
    """Start a `Talk` with a scripted model."""
    with ExitStack() as stack:
        yield lambda *replies, **options: Talk(stack, *replies, **options)


@pytest.fixture
def agent(tmp_path):
    """Run the real command, with no terminal."""

    def run(*args, input=None, env=None, cwd=None, timeout=120):
        return subprocess.run(
            [sys.executable, "-P", "-m", "agent_cli", *map(str, args)],
            input=input or "",
            env={**os.environ, **(env or {})},
            cwd=cwd or tmp_path,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
            start_new_session=True,
        )

    return run
