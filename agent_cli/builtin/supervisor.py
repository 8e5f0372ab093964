"""A script for POSIX: `supervisor.py PARENT_PID COMMAND...` runs the command in a process group.

It kills that group when the command ends, when it is itself terminated, and when the parent dies,
which a parent that got `kill -9` could not do.
"""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

_POLL_SECONDS = 0.2
_CANNOT_RUN = 127


def supervise(parent: int, command: list[str]) -> int:
    endings = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}
    # Held back until there is a handler, so that no early signal leaves the command behind.
    signal.pthread_sigmask(signal.SIG_BLOCK, endings)
    try:
        child = os.posix_spawnp(
            command[0], command, os.environ, setpgroup=0, setsigmask=(), setsigdef=[signal.SIGPIPE]
        )
    except OSError as error:
        print(f"Cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        return _CANNOT_RUN

    def end_group(*_: object) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child, signal.SIGKILL)

    def watch_parent() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        end_group()

    threading.Thread(target=watch_parent, daemon=True).start()
    for ending in endings:
        signal.signal(ending, end_group)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, endings)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    end_group()
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(supervise(int(sys.argv[1]), sys.argv[2:]))
