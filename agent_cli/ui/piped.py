"""Text that is piped to stdin, in whichever encoding it was saved."""

import io
import os
import sys
from collections import deque

from agent_cli.core.errors import ConfigError
from agent_cli.core.files import decode

MAX_BYTES = 16_000_000
_PIECE = 1 << 20


def read_all() -> str:
    return _text(sys.stdin.buffer.read(MAX_BYTES + 1))


class PipedLines:
    """Each line is given as soon as it is whole, since the writer may be waiting for an answer."""

    def __init__(self) -> None:
        self._lines: deque[str] = deque()

    def read(self) -> str:
        if not self._lines:
            self._lines += io.StringIO(_text(_whole_lines()))
        if not self._lines:
            raise EOFError
        return self._lines.popleft()


def _whole_lines() -> bytes:
    """All that has arrived, as a short line alone says too little about its encoding."""
    data = bytearray()
    while len(data) <= MAX_BYTES and (piece := os.read(sys.stdin.fileno(), _PIECE)):
        data += piece
        if data.endswith((b"\n", b"\n\0")):
            break
    return bytes(data)


def _text(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise ConfigError(
            f"The piped input is over {MAX_BYTES // 10**6} MB, more than any --num-ctx holds. "
            "Send a part of it."
        )
    # Most scripts pipe nothing, and need not wait for the decoder's import.
    text = decode(data, "The piped input").text if data else ""
    return io.StringIO(text, newline=None).read()
