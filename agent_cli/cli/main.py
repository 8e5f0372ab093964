"""The entry point: it readies the process, runs a command and reports what went wrong."""

import gc
import os
import signal
import sys
from types import FrameType
from typing import NoReturn

from agent_cli.cli.leaving import leave
from agent_cli.tools.own_process import take_over


def main() -> NoReturn:
    # httpx imports its own command line, and with it Rich, Click and Pygments, unless that fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    # Start-up makes many objects that live for ever; searching them for garbage is wasted work.
    gc.set_threshold(100_000)
    _open_closed_streams()
    take_over()
    signal.signal(signal.SIGTERM, _terminate)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _terminate)
    try:
        code = _run(sys.argv[1:])
    except KeyboardInterrupt:
        code = 128 + signal.SIGINT
    except BrokenPipeError:
        # The reader has gone, and Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        code = 1
    leave(code)


def _run(args: list[str]) -> int:
    from agent_cli.cli.app import dispatch
    from agent_cli.cli.error_messages import report
    from agent_cli.ui.text import tolerate_encoding

    tolerate_encoding()
    try:
        code = dispatch(args)
        sys.stdout.flush()
        return code
    except BrokenPipeError:
        raise
    except Exception as error:
        return report(error, args)


def _terminate(number: int, frame: FrameType | None) -> None:
    """Unwind, so that the chat is saved and no MCP server or shell command outlives us."""
    sys.exit(128 + number)


def _open_closed_streams() -> None:
    """A caller may close a standard stream, and the next file opened would take its number."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            setattr(sys, name, os.fdopen(number, "w" if number else "r"))
