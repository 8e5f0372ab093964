"""The user's keyboard, as opposed to whatever is piped to stdin."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def opened() -> Iterator[int]:
    """A descriptor to read typed keys from. Raises `OSError` where there is no terminal."""
    if sys.stdin is not None and sys.stdin.isatty():
        descriptor = os.dup(sys.stdin.fileno())
    else:
        descriptor = _open_terminal()
    try:
        yield descriptor
    finally:
        os.close(descriptor)


if sys.platform == "win32":
    import msvcrt

    def _open_terminal() -> int:
        return os.open("CONIN$", os.O_RDWR)

    def discard_typed(descriptor: int) -> None:
        while msvcrt.kbhit():
            msvcrt.getwch()

    @contextmanager
    def line_mode(descriptor: int, *, on: bool) -> Iterator[None]:
        """A Windows console echoes only while it is being read, so there is nothing to set."""
        yield

else:
    import termios

    def _open_terminal() -> int:
        """By its own name where possible, as macOS cannot wait for keys on `/dev/tty`."""
        controlling = os.open("/dev/tty", os.O_RDWR)
        try:
            # This raises unless stderr is that same terminal.
            os.tcgetpgrp(2)
            named = os.open(os.ttyname(2), os.O_RDWR | os.O_NOCTTY)
        except OSError:
            return controlling
        os.close(controlling)
        return named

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
