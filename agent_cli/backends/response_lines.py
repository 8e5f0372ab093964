"""Reading a response: in lines, within bounds, and against the clock."""

import socket
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

import httpx

from agent_cli.core.errors import ServerError

MAX_LINE_BYTES = 8 * 2**20
MAX_RESPONSE_BYTES = 64 * 2**20


class TooLargeError(ServerError):
    """A line or a reply is past its bound."""

    def __init__(self, what: str, limit: int) -> None:
        super().__init__(f"{what} is over {limit // 2**20} MB")


def split_lines(chunks: Iterable[bytes], limit: int = MAX_LINE_BYTES) -> Iterator[bytes]:
    """The non-blank lines. Only the byte `\\n` ends one: JSON may hold U+2028 and U+0085 as is."""
    pending = bytearray()
    for chunk in chunks:
        *ended, rest = chunk.split(b"\n")
        for part in ended:
            pending += part
            if len(pending) > limit:
                break
            if line := bytes(pending).strip():
                yield line
            pending.clear()
        pending += rest
        if len(pending) > limit:
            raise TooLargeError("a line from the server", limit)
    if line := bytes(pending).strip():
        yield line


class TimedBody:
    """A response body that raises `httpx.ReadTimeout` once its `patience` is spent.

    httpx fixes one time-out for the whole body, and any keep-alive byte resets it. Here the reader
    sets `patience` anew on real progress, and only the time spent waiting counts.
    """

    def __init__(self, response: httpx.Response, patience: float, *, shortest: float) -> None:
        """`shortest` is the least patience that will be set, which decides how often to look."""
        self.patience = patience
        self._response = response
        self._interval = min(0.5, shortest / 4)
        self._deadline: float | None = None
        self._done = threading.Event()
        self._lock = threading.Lock()

    def __enter__(self) -> "TimedBody":
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()

    def __iter__(self) -> Iterator[bytes]:
        chunks = self._response.iter_bytes()
        size = 0
        while chunk := self._read(chunks):
            size += len(chunk)
            if size > MAX_RESPONSE_BYTES:
                raise TooLargeError("the response", MAX_RESPONSE_BYTES)
            yield chunk

    def _read(self, chunks: Iterator[bytes]) -> bytes:
        deadline = self._deadline = time.monotonic() + self.patience
        try:
            chunk = next(chunks, b"")
        except httpx.TransportError:
            if time.monotonic() < deadline:
                raise
        finally:
            with self._lock:
                self._deadline = None
        self.patience = deadline - time.monotonic()
        if self.patience <= 0:
            raise httpx.ReadTimeout("timed out")
        return chunk

    def _watch(self) -> None:
        while not self._done.wait(self._interval):
            with self._lock:
                if self._deadline is not None and time.monotonic() > self._deadline:
                    self._wake_reader()

    def _wake_reader(self) -> None:
        if stream := self._response.extensions.get("network_stream"):
            with suppress(OSError):
                stream.get_extra_info("socket").shutdown(socket.SHUT_RDWR)
