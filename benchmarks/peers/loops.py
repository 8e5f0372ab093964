"""The three tool loops that take the same tasks. None pays for its own start."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from agent_cli.backends.connect import connect
from agent_cli.core.messages import Message, ToolCall, ToolResult
from agent_cli.core.settings import Sampling, Server, Settings
from agent_cli.core.turns import Turn
from agent_cli.evals.run import run_task
from agent_cli.evals.scoring import failures
from agent_cli.evals.tasks import Task
from agent_cli.tools.loading import forget_user_code
from agent_cli.tools.manifest import load_manifest
from agent_cli.tools.runner import Runner
from benchmarks.peers.clients import HERE, Bench

LOOPS = ("agent", "plain loop", "llm")
MAX_TOKENS = 400
"""Or one reply that never ends would outweigh all the others."""


@dataclass(frozen=True)
class Attempt:
    """The figures are those of a task's last turn."""

    passed: bool
    seconds: float
    written: int
    requests: int | None
    calls: list[ToolResult]


@contextmanager
def open_loop(
    name: str, bench: Bench, host: str, model: str, manifest: Path
) -> Iterator[Callable[[Task], Attempt]]:
    forget_user_code()
    with closing(load_manifest(manifest)) as toolbox:
        if name == "llm":
            reads = {name for name, tool in toolbox.enabled.items() if tool.read_only}
            with _llm_worker(bench, host, model, manifest) as worker:
                yield lambda task: _by_llm(task.on(date.today()), worker, reads)
            return
        settings = Settings(model, sampling=Sampling(temperature=0, max_tokens=MAX_TOKENS))
        with closing(connect(Server(host, named=True), log=False)) as backend:

            def attempt(task: Task) -> Attempt:
                score = run_task(task, backend, Runner(toolbox), settings, plain=name != "agent")
                # A reply that was stopped early has no count, so it is put at 3 characters a token.
                steps = score.turn["steps"]
                written = sum(s["output_tokens"] or len(s["reply"]) // 3 for s in steps)
                calls = [_result(call | {"text": _text(call)}) for call in score.turn["calls"]]
                return Attempt(score.passed, score.seconds, written, score.requests, calls)

            yield attempt


def _llm_worker(bench: Bench, host: str, model: str, manifest: Path) -> subprocess.Popen[str]:
    options = json.dumps({"temperature": 0, "num_predict": MAX_TOKENS})
    python = bench.programs["llm"].with_name("python")
    return subprocess.Popen(
        [python, "-I", HERE / "llm_worker.py", model, manifest, options],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=bench.env | {"OLLAMA_HOST": host},
    )


def _by_llm(task: Task, worker: subprocess.Popen[str], reads: set[str]) -> Attempt:
    print(json.dumps([*task.before, task.user]), file=worker.stdin, flush=True)
    if not (line := worker.stdout.readline()):
        raise SystemExit("llm stopped. Its error is above.")
    *before, last = json.loads(line)
    calls = list(map(_result, last["calls"]))
    earlier = [_result(call) for turn in before for call in turn["calls"]]
    turn = Turn("answered", last["answer"], calls, error=last["error"])
    passed = not failures(task, turn, reads, earlier)
    return Attempt(passed, last["seconds"], last["written"], None, calls)


def _text(call: dict[str, Any]) -> str:
    value = call["error"] or call["result"]
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _result(call: dict[str, Any]) -> ToolResult:
    message = Message("tool", call.get("text", ""), outcome=call["outcome"])
    return message.to_result(ToolCall(call["name"], call["arguments"]))
