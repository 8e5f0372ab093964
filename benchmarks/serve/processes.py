"""Starting servers on loopback, for the scripts in this folder."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

ROOT = Path(__file__).resolve().parents[2]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def started(command, ready_url: str, log: Path, env=None):
    """Run a server in the log's folder until the block ends."""
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=log.parent,
            env=os.environ | (env or {}),
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + 300
        while not _answers(ready_url):
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.25)
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(10)
        process.kill()
        process.wait()


@contextmanager
def agent_serve(folder: Path, *arguments):
    """The base URL and the process. Its output goes to `serve.log` in the folder."""
    address = f"127.0.0.1:{free_port()}"
    command = [sys.executable, "-P", "-m", "agent_cli", "serve", "--listen", address, *arguments]
    env = {"AGENT_HOME": str(folder / "home"), "AGENT_SERVE_KEY": ""}
    with started(command, f"http://{address}/health", folder / "serve.log", env) as process:
        yield f"http://{address}/v1", process


def _answers(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False
