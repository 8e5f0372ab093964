"""Ending the process, whatever a tool has left running."""

import atexit
import gc
import os
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

_GRACE_SECONDS = 1.0


def leave(code: int) -> NoReturn:
    jobs = sys.modules.get("agent_cli.tools.job")
    if (jobs and jobs.any_running()) or not _threads_end():
        _leave_threads_behind(code)
    gc.freeze()
    sys.exit(code)


def _threads_end() -> bool:
    """Python would wait for ever on a thread that a tool has started."""
    main = threading.main_thread()
    awaited = [each for each in threading.enumerate() if not each.daemon and each is not main]

    def finish() -> None:
        # What tells an idle pool to end. Python has no public name for it.
        for end_pools in reversed(getattr(threading, "_threading_atexits", [])):
            end_pools()
        for thread in awaited:
            thread.join()

    return threading.active_count() == 1 or _ends_in_time(finish)


def _leave_threads_behind(code: int) -> NoReturn:
    try:
        if processes := sys.modules.get("multiprocessing"):
            for child in processes.active_children():
                child.kill()
        _ends_in_time(atexit._run_exitfuncs)
        sys.stderr.flush()
    finally:
        os._exit(code)


def _ends_in_time(step: Callable[[], object]) -> bool:
    thread = threading.Thread(target=step, daemon=True)
    thread.start()
    try:
        thread.join(_GRACE_SECONDS)
    except (KeyboardInterrupt, SystemExit):
        return False
    return not thread.is_alive()
