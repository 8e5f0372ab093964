"""Ollama's endpoints for managing models."""

import json
import queue
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import httpx

from agent_cli.backends.http import server_client
from agent_cli.backends.response_lines import split_lines
from agent_cli.core.errors import ServerError, UnreachableError
from agent_cli.core.settings import Server
from agent_cli.engine.dialogue import Update

# Ollama says nothing while it checks or converts a large file.
WORK_SECONDS = 3600.0


class JobError(ServerError):
    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(f"Ollama failed: {reason}", status=status)
        self.reason = reason


def send(server: Server, method: str, path: str, **content: Any) -> None:
    with _open(server, method, path, **content):
        pass


def put_blob(server: Server, digest: str, content: bytes | Iterable[bytes]) -> None:
    """`content` is read only if the server lacks it."""
    try:
        send(server, "HEAD", f"/api/blobs/{digest}")
    except JobError as error:
        if error.status != 404:
            raise
        send(server, "POST", f"/api/blobs/{digest}", content=content)


def create(server: Server, request: dict[str, Any], update: Update | None = None) -> None:
    def show_stage(done: int, total: int | None = None, label: str | None = None) -> None:
        """Ollama's counts while it converts are not bytes done."""
        if update:
            update(0, None, label)

    run_job(server, "/api/create", request, show_stage, patience=WORK_SECONDS)


def run_job(
    server: Server, path: str, body: dict[str, Any], update: Update, *, patience: float
) -> None:
    """Follow a pull or a create to its end. A download that stalls for `patience` fails."""
    last: dict[str, Any] = {"status": "pulling manifest"}
    moved_at = time.monotonic()
    with closing(_lines_and_ticks(server, path, body)) as lines:
        for line in lines:
            if line is None or line == last:
                downloading = str(last.get("status")).startswith("pulling")
                if downloading and time.monotonic() - moved_at > patience:
                    raise JobError(f"the model library sent nothing for {patience:g} s")
            elif "error" in line:
                raise JobError(str(line["error"]))
            elif line.get("status") == "success":
                return
            else:
                last, moved_at = line, time.monotonic()
                label = str(line.get("status", "")).partition(" sha256:")[0]
                update(line.get("completed", 0), line.get("total"), label)
    raise JobError("the reply ended before the work was done")


def _lines_and_ticks(
    server: Server, path: str, body: dict[str, Any]
) -> Generator[dict[str, Any] | None, None, None]:
    """Yield None while nothing comes. httpx cannot change a time-out midway, hence the thread."""
    inbox: queue.SimpleQueue[dict[str, Any] | Exception] = queue.SimpleQueue()
    abandoned = threading.Event()

    def read() -> None:
        try:
            with _open(server, "POST", path, json=body) as response:
                for line in split_lines(response.iter_bytes()):
                    if abandoned.is_set():
                        break
                    if line.strip():
                        inbox.put(_parse(line))
        except Exception as error:
            inbox.put(error)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        while reader.is_alive() or not inbox.empty():
            try:
                item = inbox.get(timeout=0.1)
            except queue.Empty:
                yield None
                continue
            if isinstance(item, Exception):
                raise item
            yield item
    finally:
        abandoned.set()


@contextmanager
def _open(server: Server, method: str, path: str, **content: Any) -> Iterator[httpx.Response]:
    try:
        with (
            server_client(server, timeout=WORK_SECONDS) as client,
            client.stream(method, path, **content) as response,
        ):
            if not response.is_success:
                reason = _parse(response.read()).get("error") or response.reason_phrase
                raise JobError(f"{reason} (HTTP {response.status_code})", response.status_code)
            yield response
    except httpx.ConnectError as error:
        raise UnreachableError(
            f"Nothing answers at {server.host}. Start the server, or correct the host."
        ) from error
    except httpx.HTTPError as error:
        raise JobError(f"the connection to {server.host} was lost ({error})") from error


def _parse(line: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError):
        return {"error": line[:200].decode(errors="replace")}
