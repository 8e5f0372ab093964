"""Running each call in a process of its own, which can be ended even while it holds the GIL."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from agent_cli.builtin.processes import supervised, wait_or_end
from agent_cli.core.errors import ToolError
from agent_cli.tools.entries import Entry

_REQUEST, _REPLY = "request", "reply"


def run_isolated(entry: Entry, arguments: dict[str, Any]) -> Any:
    in_process = replace(entry, options=entry.options | {"isolate": False})
    # Files and not pipes, so that nothing the tool prints can be taken for its result.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, _REQUEST).write_bytes(pickle.dumps((in_process, arguments)))
        command = supervised([sys.executable, "-P", "-m", __name__, folder])
        code = wait_or_end(
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=2, start_new_session=True)
        )
        try:
            outcome, text, value = json.loads(Path(folder, _REPLY).read_bytes())
        except (OSError, ValueError):
            raise ToolError(f"The tool's process ended with exit code {code}.") from None
    if outcome != "ok":
        raise ToolError(text)
    return value


def _serve(folder: Path) -> None:
    from agent_cli.tools.job import evaluate
    from agent_cli.tools.loading import load_tool

    entry, arguments = pickle.loads((folder / _REQUEST).read_bytes())
    (folder / _REPLY).write_bytes(json.dumps(evaluate(load_tool(entry), arguments)).encode())
    sys.stderr.flush()
    os._exit(0)  # The tool may have left threads running.


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
