"""The one guard on paths: a folder that nothing read or written through it can leave."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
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
        self._private_folders: dict[Path, bool] = {}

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

    def open(self, path: str | Path, *, secret: bool = True) -> BinaryIO:
        """A regular file, to read. A link that appears after the path is located is refused.

        Unless `secret`, so is a file that may hold secrets. That is judged by the open file,
        which nothing can swap any more.
        """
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
        stream = os.fdopen(descriptor, "rb")
        if not secret and (self.is_private(real) or self._shows_secrets(stream)):
            stream.close()
            raise PathError(f"{path} may hold secrets, so it is not read.")
        return stream

    def write(self, path: str | Path, content: bytes) -> None:
        """Create or replace a file in one step, with any folders that it needs."""
        real = self.locate(path)
        self.check_replaceable(real)
        try:
            with self._parent_of(real, create=True) as (parent, name):
                write_atomically(name, content, dir_fd=parent)
        except OSError as error:
            raise PathError(f"Cannot write {path}: {error.strerror}.") from error

    def check_replaceable(self, real: Path) -> None:
        """Replacing a file would part it from its hard links, and they may lie outside."""
        with suppress(OSError):
            if real.is_file() and (names := real.stat().st_nlink) > 1:
                raise PathError(
                    f"{self.name_of(real)} is one file under {names} names (hard links), "
                    "so it is not changed. Write a new file."
                )

    def holds_secrets(self, path: str | Path) -> bool:
        """Of a file or a folder: by the path given, the path that it leads to, or its content."""
        real, given = self.locate(path), self.root / path
        given = given if given.is_relative_to(self.root) else self.root / given.name
        if any(map(self.is_private, {real, given})):
            return True
        with suppress(PathError), self.open(real) as stream:
            return self._shows_secrets(stream)
        return False

    def is_private(self, path: Path) -> bool:
        """By its place alone. What lies above the root does not count: the user chose that."""
        if path == self.root or os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` may raise)
            return self._is_private_folder(path)
        is_named = secrets.has_secret_name(Path(path.name)) or secrets.is_hidden(path)
        return is_named or self._is_private_folder(path.parent)

    def _is_private_folder(self, folder: Path) -> bool:
        if folder not in self._private_folders:
            inside = folder.relative_to(self.root)
            below = [self.root / each for each in (inside, *inside.parents) if each.name]
            self._private_folders[folder] = any(
                secrets.is_secret_folder(each) or each in self._program_folders
                for each in (self.root, *below)
            ) or any(map(secrets.is_hidden, below))
        return self._private_folders[folder]

    @cached_property
    def _program_folders(self) -> list[Path]:
        return secrets.program_folders()

    def _shows_secrets(self, stream: BinaryIO) -> bool:
        status, head = os.fstat(stream.fileno()), stream.read(secrets.HEAD_BYTES)
        stream.seek(0)
        if secrets.holds_private_key(head) or secrets.holds_token(head):
            return True
        return status.st_nlink > 1 and self._may_link_to_secret(status)

    def _may_link_to_secret(self, status: os.stat_result) -> bool:
        """Backups are full of hard links, so only a closed mode or a private twin counts."""
        return not status.st_mode & 0o077 or (status.st_dev, status.st_ino) in self._private_links

    @cached_property
    def _private_links(self) -> set[tuple[int, int]]:
        found = set()
        for parent, _, names in os.walk(self.root):
            for file in (Path(parent, name) for name in names):
                with suppress(OSError):
                    if (status := file.lstat()).st_nlink > 1 and self.is_private(file):
                        found.add((status.st_dev, status.st_ino))
        return found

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


def is_secret_match(path: Path, pattern: str) -> bool:
    """Whether a glob must leave out this file. The folders that it spells out were chosen."""
    spelled = os.path.realpath(Path(f"{pattern.partition('*')[0]}_").parent)
    try:
        real = _resolved(path.absolute())
        folder = Folder(Path(os.path.commonpath([spelled, real])))
        return any(map(secrets.has_secret_name, (path, real))) or folder.holds_secrets(real)
    except (OSError, ValueError, PathError):
        return True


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
