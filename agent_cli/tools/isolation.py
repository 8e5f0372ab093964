"""Running each call in a process of its own, which can be ended even while it holds the GIL."""

import json
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from agent_cli.builtin.processes import supervised, wait_or_end
from agent_cli.core.errors import ToolError
from agent_cli.core.secrets import withheld
from agent_cli.tools.entries import Entry
from agent_cli.tools.failures import RelayedError
from agent_cli.tools.own_code import pinned

_PROGRAM = [sys.executable, "-P", "-m", "agent_cli.tools.isolated_call"]


def run_isolated(entry: Entry, arguments: dict[str, Any]) -> Any:
    # Files and not pipes, so that nothing the tool prints can be taken for its result.
    with tempfile.TemporaryDirectory() as folder:
        request, reply = Path(folder, "request"), Path(folder, "reply")
        request.write_bytes(pickle.dumps((entry, arguments, withheld(), pinned)))
        command = supervised([*_PROGRAM, str(request), str(reply)])
        code = wait_or_end(
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=2, start_new_session=True)
        )
        try:
            outcome, text, value, traceback = json.loads(reply.read_bytes())
        except (OSError, ValueError):
            raise ToolError(f"The tool's process ended with exit code {code}.") from None
    if outcome != "ok":
        raise RelayedError(text, traceback)
    return value
