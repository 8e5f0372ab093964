"""Child processes that end when their call does, with all that they started."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from agent_cli.core.toolkit import POLL_SECONDS, stop_requested


def supervised(command: list[str]) -> list[str]:
    """The command, wrapped so that neither it nor its children outlive this process."""
    if sys.platform == "win32":
        return command
    script = Path(__file__).with_name("supervisor.py")
    return [sys.executable, "-I", "-S", str(script), str(os.getpid()), *command]


def wait_or_end(process: "subprocess.Popen[bytes]") -> int:
    """Wait for a supervised process, and end it if the call is interrupted or times out."""
    while not stop_requested():
        with suppress(subprocess.TimeoutExpired):
            return process.wait(POLL_SECONDS)
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        process.terminate()
    return process.wait()
