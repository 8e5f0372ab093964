"""What each aid adds: score lines of the yardstick with all aids, then with each one off.

    python benchmarks/aids.py -m MODEL LINE_FOLDER...

Replies are cached by request, so only the requests that an aid changes reach the model.
The seconds mean nothing here; `agent eval` measures those.
"""

import argparse
import hashlib
import pickle
from collections import Counter
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from agent_cli.aids.names import AIDS
from agent_cli.backends.base import Backend, Reply, Request, StreamEvent
from agent_cli.backends.connect import connect
from agent_cli.config import Flags, resolve
from agent_cli.core.paths import data_dir
from agent_cli.evals.run import Score, run_task
from agent_cli.evals.tasks import read_tasks
from agent_cli.tools.loading import forget_user_code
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
        # A reply that was stopped is kept as far as it went, since it will be stopped there again.
        events, reply = pickle.loads(path.read_bytes()) if path.exists() else ([], None)
        yield from events
        if reply is None:
            try:
                reply = yield from _after(events, self._backend.chat(request))
            finally:
                path.write_bytes(pickle.dumps((events, reply)))
        return reply


def _after(
    events: list[StreamEvent], stream: Generator[StreamEvent, None, Reply]
) -> Generator[StreamEvent, None, Reply]:
    """Pass on the events that follow those already kept, and keep them too."""
    with closing(stream):
        try:
            for _ in events:
                next(stream)
            while True:
                events.append(next(stream))
                yield events[-1]
        except StopIteration as end:
            return end.value


def _outline(score: Score) -> object:
    return score.turn["answer"], [(call["name"], call["arguments"]) for call in score.turn["calls"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("lines", type=Path, nargs="+", help="each has tasks.jsonl and tools.toml")
    parser.add_argument("-m", "--model", required=True)
    parser.add_argument("--aid", action="append", choices=AIDS, help="default: each in turn")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth task")
    parser.add_argument("--cache", type=Path, default=data_dir() / "cached-replies")
    args = parser.parse_args()
    config = resolve(Flags(model=args.model, temperature=0))
    backend = CachedBackend(connect(config.server), args.cache)
    total, changes = 0, {name: Counter[str]() for name in args.aid or AIDS}
    for line in args.lines:
        forget_user_code()
        with closing(load_manifest(line / "tools.toml")) as toolbox:
            for task in read_tasks(line / "tasks.jsonl")[:: args.every]:
                # One task's runs are kept together, so that the server's own cache holds too.
                whole = run_task(task, backend, Runner(toolbox), config.settings)
                total += whole.passed
                for name, counts in changes.items():
                    settings = replace(config.settings, aids_off=frozenset([name]))
                    score = run_task(task, backend, Runner(toolbox), settings)
                    counts["tasks"] += 1
                    counts["changed"] += _outline(score) != _outline(whole)
                    counts["lost"] += whole.passed and not score.passed
                    counts["won"] += score.passed and not whole.passed
        print(f"Up to {line.name}, with all aids, {total} pass. Without:")
        for name, counts in changes.items():
            told = ", ".join(f"{counts[key]} {key}" for key in ("lost", "won", "changed", "tasks"))
            print(f"  {name:14}{told}", flush=True)


if __name__ == "__main__":
    main()
