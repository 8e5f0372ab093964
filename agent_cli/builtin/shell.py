"""Running a shell command."""

import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO

from agent_cli.builtin.processes import supervised, wait_or_end
from agent_cli.builtin.workspace import Workspace
from agent_cli.config import secret_variables
from agent_cli.core.errors import ToolError
from agent_cli.core.files import NotTextError, decode
from agent_cli.core.toolkit import Review, Traits

KEPT_BYTES = 2000
"""Of the start of the output, and as much of its end."""

_HELD_BYTES = 65536
_DRAIN_SECONDS = 1.0


class _Output:
    def __init__(self) -> None:
        self._head = self._tail = b""
        self._size = 0

    def read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(_HELD_BYTES):
                self._size += len(chunk)
                room = _HELD_BYTES - len(self._head)
                self._head += chunk[:room]
                self._tail = (self._tail + chunk[room:])[-_HELD_BYTES:]

    def __str__(self) -> str:
        head, tail = self._head, self._tail
        if self._size > len(head) + len(tail):
            # At line ends, since half a character would hide the encoding.
            head, tail = head[: head.rfind(b"\n") + 1] or head, tail.partition(b"\n")[2] or tail
        try:
            text = decode(head + tail).text.encode()
        except NotTextError:  # Such as `find -print0`, whose readable parts still help.
            text = (head + tail).decode(errors="replace").encode()
        if len(text) > 2 * KEPT_BYTES:
            note = f"\n[The middle of {self._size} bytes of output is not shown.]\n"
            text = text[:KEPT_BYTES] + note.encode() + text[-KEPT_BYTES:]
        return text.decode(errors="ignore").rstrip()


def _review(command: str, **_: object) -> Review:
    return Review(command, "command")


@Traits(approval="ask", outside_text=True, settings=("root",), timeout=60, review=_review)
def run_shell(command: str, root: Path | None = None) -> str:
    """Run a shell command."""
    windows = sys.platform == "win32"
    process = subprocess.Popen(
        command if windows else supervised(["/bin/sh", "-c", command]),
        shell=windows,
        bufsize=0,
        cwd=Workspace(root).root,
        env=_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    output = _Output()
    # In a thread, since a process that left the group may hold the pipe open for ever.
    reader = threading.Thread(target=output.read, args=[process.stdout], daemon=True)
    reader.start()
    code = wait_or_end(process)
    reader.join(_DRAIN_SECONDS)
    if code:
        raise ToolError(f"The command ended with exit code {code}.\n{output}".rstrip())
    return str(output) or "The command succeeded, with no output."


def _environment() -> dict[str, str]:
    ours = secret_variables()
    return {
        name: value
        for name, value in os.environ.items()
        if name not in ours and not name.upper().endswith("API_KEY")
    }
