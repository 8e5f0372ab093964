"""A file of the working folder as lines of text, whatever its format or encoding."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from agent_cli.core.errors import ConfigError, ToolError
from agent_cli.core.files import NotTextError, decode
from agent_cli.core.folder import Folder
from agent_cli.core.toolkit import stop_requested

BLOCK_BYTES = 16_000_000
"""A larger file is decoded a block at a time, so that memory stays bounded."""


def lines_of(folder: Folder, file: Path, *, secret: bool = True) -> Iterator[str]:
    """Raises `ToolError`, which in a large file may come after some of its lines."""
    from agent_cli.documents.readers import is_packed, packed_text

    name = folder.name_of(file)
    with folder.open(file, secret=secret) as stream:
        try:
            for text in [packed_text(name, stream)] if is_packed(name) else _blocks(stream, name):
                yield from (line.removesuffix("\n") for line in io.StringIO(text, newline=None))
        except NotTextError as error:
            raise ToolError(str(error)) from error
        except ConfigError as error:
            raise ToolError(f"Cannot read {name}: {error}") from error


def _blocks(stream: BinaryIO, name: str) -> Iterator[str]:
    while block := stream.read(BLOCK_BYTES):
        if stop_requested():
            raise ToolError(f"Reading {name} was stopped.")
        rest_of_line = stream.readline(BLOCK_BYTES)
        if len(rest_of_line) == BLOCK_BYTES:
            yield decode(block[: block.rfind(b"\n") + 1], name).text
            raise ToolError(f"{name} has a line of over {BLOCK_BYTES:,} bytes, too long to read.")
        yield decode(block + rest_of_line, name).text
