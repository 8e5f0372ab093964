"""The user's keyboard, as opposed to whatever is piped to stdin."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_DEVICE = "CONIN$" if sys.platform == "win32" else "/dev/tty"


@contextmanager
def opened() -> Iterator[int]:
    """A descriptor to read typed keys from. Raises `OSError` where there is no terminal."""
    if sys.stdin is not None and sys.stdin.isatty():
        descriptor = os.dup(sys.stdin.fileno())
    else:
        descriptor = os.open(_DEVICE, os.O_RDWR)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


if sys.platform == "win32":
    import msvcrt

    def discard_typed(descriptor: int) -> None:
        while msvcrt.kbhit():
            msvcrt.getwch()

    @contextmanager
    def line_mode(descriptor: int, *, on: bool) -> Iterator[None]:
        """A Windows console echoes only while it is being read, so there is nothing to set."""
        yield

else:
    import termios

    def discard_typed(descriptor: int) -> None:
        termios.tcflush(descriptor, termios.TCIFLUSH)

    @contextmanager
    def line_mode(descriptor: int, *, on: bool) -> Iterator[None]:
        """On, the terminal echoes and edits a line. Off, keys wait unseen. Ctrl-C works in both."""
        before = termios.tcgetattr(descriptor)
        mode: list[Any] = list(before)
        for field, flags in ((0, termios.ICRNL), (3, termios.ECHO | termios.ICANON)):
            mode[field] = mode[field] | flags if on else mode[field] & ~flags
        termios.tcsetattr(descriptor, termios.TCSANOW, mode)
        try:
            yield
        finally:
            termios.tcsetattr(descriptor, termios.TCSANOW, before)
