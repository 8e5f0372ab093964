"""Replacing a file in one step, so that a crash leaves the old one or the new."""

import os
import stat
from contextlib import suppress
from pathlib import Path

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def write_atomically(file: Path, content: bytes, *, dir_fd: int | None = None) -> None:
    """An existing file keeps its mode. With `dir_fd`, `file` starts at that open folder."""
    draft = file.parent / f".{os.urandom(6).hex()}.tmp"
    try:
        with os.fdopen(os.open(draft, _CREATE, 0o666, dir_fd=dir_fd), "wb") as stream:
            with suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(os.stat(file, dir_fd=dir_fd).st_mode), dir_fd=dir_fd)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, file, src_dir_fd=dir_fd, dst_dir_fd=dir_fd)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=dir_fd)
