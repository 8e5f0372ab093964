"""What each aid adds: score lines of the yardstick with all aids, then with each one off.

    python benchmarks/aids.py -m MODEL LINE_FOLDER...

Replies are cached by request, so only the requests that an aid changes reach the model.
The seconds mean nothing here; `agent eval` measures those.
"""

import argparse
import hashlib
import pickle
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import Any

from agent_cli.aids.names import AIDS
from agent_cli.backends.base import Backend, Reply, Request, StreamEvent
from agent_cli.backends.connect import connect
from agent_cli.config import Flags, resolve
from agent_cli.core.paths import data_dir
from agent_cli.evals.run import run_task
from agent_cli.evals.tasks import read_tasks
from agent_cli.tools.manifest import load_manifest
from agent_cli.tools.runner import Runner


class CachedBackend:
    def __init__(self, backend: Backend, folder: Path) -> None:
        self._backend, self._folder = backend, folder
        folder.mkdir(parents=True, exist_ok=True)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def chat(self, request: Request) -> Generator[StreamEvent, None, Reply]:
        # Call ids are random, and do not reach the prompt.
        messages = [
            (m.role, m.content, [(call.name, call.arguments) for call in m.tool_calls])
            for m in request.messages
        ]
        key = repr((replace(request, messages=(), load=None), messages))
        path = self._folder / hashlib.sha256(key.encode()).hexdigest()
        if not path.exists():
            reply = yield from self._backend.chat(request)
            path.write_bytes(pickle.dumps(reply))
        return pickle.loads(path.read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("lines", type=Path, nargs="+", help="each has tasks.jsonl and tools.toml")
    parser.add_argument("-m", "--model", required=True)
    parser.add_argument("--aid", action="append", choices=AIDS, help="default: each in turn")
    parser.add_argument("--cache", type=Path, default=data_dir() / "cached-replies")
    args = parser.parse_args()
    config = resolve(Flags(model=args.model, temperature=0))
    backend = CachedBackend(connect(config.server), args.cache)
    work = [(line, Runner(load_manifest(line / "tools.toml"))) for line in args.lines]
    for off in [None, *(args.aid or AIDS)]:
        settings = replace(config.settings, aids_off=frozenset([off] if off else []))
        scores = [
            run_task(task, backend, runner, settings)
            for line, runner in work
            for task in read_tasks(line / "tasks.jsonl")
        ]
        label = f"without {off}" if off else "all aids"
        print(f"{label:24}{sum(score.passed for score in scores)} of {len(scores)}", flush=True)


if __name__ == "__main__":
    main()
