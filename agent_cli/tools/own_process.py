"""What only a program that owns its process may do about tools. A library does none of it."""

import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

_lock = threading.Lock()
_signals: tuple[int, int] | None = None
"""A pipe. Python writes each signal's number to it at once, with no need of the GIL."""
_watchdog: object = None
is_ours = False


def take_over() -> None:
    """Call it from the main thread, as the program starts."""
    global _signals, is_ours
    is_ours = True
    if sys.platform != "win32":
        _signals = os.pipe()
        os.set_blocking(_signals[1], False)
        # A signal to a pool's worker is not one to us.
        os.register_at_fork(after_in_child=_disown)
        signal.set_wakeup_fd(_signals[1], warn_on_full_buffer=False)


def keep_stoppable() -> None:
    """Call it before a user's code runs, so that SIGTERM or a second Ctrl-C ends us anyway."""
    global _watchdog
    if _signals is None:
        return
    if threading.current_thread() is threading.main_thread():
        # The line editor's event loop takes the signals while it runs, and gives nothing back.
        signal.set_wakeup_fd(_signals[1], warn_on_full_buffer=False)
    with _lock, suppress(OSError):
        _watchdog = _watchdog or _start_watchdog(*_signals)


def _disown() -> None:
    global _signals
    _signals = None
    signal.set_wakeup_fd(-1)


def _start_watchdog(news: int, answers: int) -> object:
    import subprocess

    script = Path(__file__).with_name("watchdog.py")
    watchdog = subprocess.Popen(
        [sys.executable, "-I", "-S", str(script), str(os.getpid())],
        stdin=news,
        stdout=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,
    )

    def answer() -> None:
        while watchdog.stdout and watchdog.stdout.read(1):
            with suppress(BlockingIOError):
                os.write(answers, b"\0")

    threading.Thread(target=answer, daemon=True).start()
    return watchdog
