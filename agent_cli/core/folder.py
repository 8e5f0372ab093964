"""The one guard on paths: a folder that nothing read or written through it can leave."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from agent_cli.core import secrets
from agent_cli.core.atomic import write_atomically
from agent_cli.core.errors import ToolError

# Windows cannot open by a folder's descriptor, so there a path is only resolved, then opened.
_BY_DESCRIPTOR = os.open in os.supports_dir_fd
_NO_LINK = getattr(os, "O_NOFOLLOW", 0)
_ENTER = getattr(os, "O_PATH", os.O_RDONLY) | getattr(os, "O_DIRECTORY", 0) | _NO_LINK
# Opening a pipe would otherwise wait for a writer.
_READ = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0) | _NO_LINK


class PathError(ToolError):
    """A path leaves its folder, cannot be resolved, or names nothing that can be opened."""


class Folder:
    """Paths start at `root`. Links are followed only as far as they stay inside it."""

    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))

    def locate(self, path: str | Path) -> Path:
        """The real path, with no link left in it. Its last parts need not exist."""
        try:
            real = _resolved(self.root / path)
        except (OSError, ValueError, RecursionError) as error:
            cause = getattr(error, "strerror", None) or error
            raise PathError(f"{str(path)!r} is not a usable path: {cause}.") from error
        if not real.is_relative_to(self.root):
            raise PathError(f"{path} is outside the working folder. Give a path inside it.")
        return real

    def name_of(self, real: Path) -> str:
        return real.relative_to(self.root).as_posix()

    def open(self, path: str | Path) -> BinaryIO:
        """A regular file, to read. A link that appears after the path is located is refused."""
        real = self.locate(path)
        try:
            with self._parent_of(real) as (parent, name):
                descriptor = os.open(name, _READ, dir_fd=parent)
        except OSError as error:
            raise PathError(f"Cannot read {path}: {error.strerror}.") from error
        mode = os.fstat(descriptor).st_mode
        if not stat.S_ISREG(mode):
            os.close(descriptor)
            kind = "a folder" if stat.S_ISDIR(mode) else "a device, pipe or socket"
            raise PathError(f"{path} is {kind}, not a file.")
        return os.fdopen(descriptor, "rb")

    def write(self, path: str | Path, content: bytes) -> None:
        """Create or replace a file in one step, with any folders that it needs."""
        real = self.locate(path)
        try:
            with self._parent_of(real, create=True) as (parent, name):
                write_atomically(name, content, dir_fd=parent)
        except OSError as error:
            raise PathError(f"Cannot write {path}: {error.strerror}.") from error

    def holds_secrets(self, path: str | Path) -> bool:
        """By the name given, the name that it leads to, or a private key inside."""
        real, given = self.locate(path), self.root / path
        for named in (given, real):
            inside = named.relative_to(self.root) if named.is_relative_to(self.root) else named.name
            if secrets.has_secret_name(Path(self.root.name, inside)):
                return True
        if secrets.is_our_config(real):
            return True
        with suppress(PathError), self.open(real) as stream:
            return secrets.holds_private_key(stream.read(secrets.HEAD_BYTES))
        return False

    @contextmanager
    def _parent_of(self, real: Path, *, create: bool = False) -> Iterator[tuple[int | None, Path]]:
        """Its folder's descriptor, reached through no link, and its name from there."""
        if not _BY_DESCRIPTOR:
            if create:
                real.parent.mkdir(parents=True, exist_ok=True)
            yield None, real
            return
        inside = real.relative_to(self.root)
        descriptor = os.open(self.root, _ENTER)
        try:
            for part in inside.parts[:-1]:
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(part, dir_fd=descriptor)
                outer, descriptor = descriptor, os.open(part, _ENTER, dir_fd=descriptor)
                os.close(outer)
            yield descriptor, Path(inside.name)
        finally:
            os.close(descriptor)


def _resolved(path: Path) -> Path:
    # Strictly: `Path.resolve` gives up at a looping link and leaves the links after it in place.
    try:
        return Path(os.path.realpath(path, strict=True))
    except FileNotFoundError:
        if path.name in ("", ".."):
            raise
    real = _resolved(path.parent) / path.name
    if real.is_symlink():
        raise ValueError("it is a link to nothing")
    return real
