"""Whole tasks on a real model: the time only. `agent eval` gives the score."""

import json
import sys
import tomllib
from argparse import Namespace
from pathlib import Path
from statistics import mean

from benchmarks.peers.clients import Bench
from benchmarks.peers.report import ratio, table

CLIENTS = ("agent", "llm")


def mean_seconds(bench: Bench, args: Namespace) -> None:
    def seconds(name: str) -> float:
        # One client takes all the tasks in a row, as the two would evict each other's prompt.
        bench.run([*clients[name].ask, "Hello."], check=False)
        runs = []
        for question in questions:
            runs.append(usage := bench.run([*clients[name].ask, question], check=False))
            ending = " (ended with an error)" if usage.failed else ""
            print(f"{name}: {usage.seconds:.1f} s{ending} {question}", file=sys.stderr)
        if all(usage.failed for usage in runs):
            sys.exit(f"{name} failed on every task. Does {args.model} have the tools capability?")
        return mean(usage.seconds for usage in runs)

    lines = args.tasks.read_text(encoding="utf-8-sig").splitlines()
    questions = [json.loads(line)["user"] for line in lines if line.strip()]
    manifest = args.tools.absolute()
    functions = bench.folder / "functions.py"
    functions.write_text(as_imports(manifest), encoding="utf-8")
    clients = bench.clients(args.host, args.model, manifest, functions)
    samples = {name: [] for name in ([args.only] if args.only else CLIENTS)}
    for _ in range(args.repeats or 1):
        for name, means in samples.items():
            means.append(seconds(name))
    table(f"Mean time for a task, of {len(questions)}, on a warm model", samples, " s")
    if not args.only:
        ratio(samples, "agent", "llm", 1)


def as_imports(manifest: Path) -> str:
    """llm offers every callable in a file, so the file holds the manifest's and no others."""
    lines = ["import sys", f"sys.path.insert(0, {str(manifest.parent)!r})"]
    for target in tomllib.loads(manifest.read_text(encoding="utf-8-sig"))["tools"].values():
        module, _, function = target.partition(":")
        lines.append(f"from {module} import {function}")
    return "\n".join(lines)
