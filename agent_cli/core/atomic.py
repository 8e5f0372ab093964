"""Replacing a file in one step, so that a crash leaves the old one or the new."""

import errno
import os
import stat
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_LOOK = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)
_COPYFILE_ACL_AND_XATTR = 0b101
# The kernel derives these from the content.
_NOT_COPIED = {"security.ima", "security.evm"}


def write_atomically(file: Path, content: bytes, *, dir_fd: int | None = None) -> None:
    """An existing file keeps its owner, mode and extended attributes, or is left as it is.

    With `dir_fd`, `file` starts at that open folder.
    """
    draft = file.parent / f".{os.urandom(6).hex()}.tmp"
    try:
        with ExitStack() as stack:
            old = None
            with suppress(FileNotFoundError):
                old = os.open(file, _LOOK, dir_fd=dir_fd)
                stack.callback(os.close, old)
            new = os.open(draft, _CREATE, 0o666 if old is None else 0o600, dir_fd=dir_fd)
            stream = stack.enter_context(os.fdopen(new, "wb"))
            stream.write(content)
            stream.flush()
            if old is not None:
                _make_alike(old, new)
            os.fsync(new)
        os.replace(draft, file, src_dir_fd=dir_fd, dst_dir_fd=dir_fd)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=dir_fd)


def _make_alike(old: int, new: int) -> None:
    if sys.platform == "win32":
        return
    was, now = os.fstat(old), os.fstat(new)
    try:
        if (was.st_uid, was.st_gid) != (now.st_uid, now.st_gid):
            os.fchown(new, was.st_uid, was.st_gid)
        _copy_attributes(old, new)
    except OSError as error:
        cause = f"its owner or attributes could not be kept ({error.strerror})"
        raise OSError(error.errno, cause) from error
    os.fchmod(new, stat.S_IMODE(was.st_mode))


def _copy_attributes(old: int, new: int) -> None:
    """Access lists are among them. The draft may have inherited one that the file lacks."""
    if sys.platform == "darwin":
        import ctypes

        if ctypes.CDLL(None, use_errno=True).fcopyfile(old, new, None, _COPYFILE_ACL_AND_XATTR):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    elif sys.platform == "linux":
        wanted, present = _attributes(old), _attributes(new)
        for name in present.keys() - wanted.keys():
            os.removexattr(new, name)
        for name, value in wanted.items() - present.items():
            os.setxattr(new, name, value)


def _attributes(descriptor: int) -> dict[str, bytes]:
    try:
        names = set(os.listxattr(descriptor)) - _NOT_COPIED
    except OSError as error:
        if error.errno not in (errno.ENOTSUP, errno.ENOSYS):
            raise
        return {}
    return {name: os.getxattr(descriptor, name) for name in names}
