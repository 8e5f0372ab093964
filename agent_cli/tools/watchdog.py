"""A script for POSIX: `watchdog.py PARENT_PID`. It kills a parent that cannot heed a signal.

Stdin gives the number of each signal that the parent gets, as one byte. A byte on stdout asks the
parent for a sign of life, which is a zero on stdin. Code that holds the GIL lets it send none.
"""

import os
import select
import sys

_ALIVE, _SIGHUP, _SIGINT, _SIGKILL, _SIGTERM = 0, 1, 2, 9, 15
_PATIENCE_SECONDS = 2.0
_SHOW_CURSOR = "\x1b[?25h"
_MESSAGE = (
    "\nKilled, since a tool held Python's interpreter lock and would not stop. "
    "Give that tool isolate = true in the manifest.\n"
)


def is_frozen() -> bool:
    """Returns once the parent is frozen and was told to end, or has ended."""
    asked, ending, interrupts = False, False, 0
    while True:
        if select.select([0], [], [], _PATIENCE_SECONDS if ending or interrupts > 1 else None)[0]:
            if not (news := os.read(0, 256)):
                return False
            for number in news:
                if number == _ALIVE:
                    asked, interrupts = False, 0
                ending |= number in (_SIGTERM, _SIGHUP)
                interrupts += number == _SIGINT
            if news[-1] == _ALIVE:
                continue
        elif asked:
            return True
        if not asked:
            asked = True
            os.write(1, b"?")


if __name__ == "__main__":
    parent = int(sys.argv[1])
    try:
        if is_frozen() and os.getppid() == parent:
            try:
                os.write(2, (_SHOW_CURSOR * os.isatty(2) + _MESSAGE).encode())
            finally:
                os.kill(parent, _SIGKILL)
    except OSError:
        sys.exit(1)  # The parent has ended, or its terminal has.
