"""The program that `isolation` starts for one call."""

import json
import os
import pickle
import sys
from pathlib import Path

from agent_cli.core.secrets import withhold
from agent_cli.tools.evaluation import evaluate
from agent_cli.tools.loading import load_here
from agent_cli.tools.own_code import pinned


def serve(request: Path, reply: Path) -> None:
    entry, arguments, secret_variables, trusted = pickle.loads(request.read_bytes())
    withhold(secret_variables)
    pinned.update(trusted)
    reply.write_bytes(json.dumps(evaluate(load_here(entry), arguments)).encode())
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # The tool may have left threads running.


if __name__ == "__main__":
    serve(*map(Path, sys.argv[1:]))
