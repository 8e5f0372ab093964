"""Whole tasks of the yardstick on a real model, timed and scored alike. It prints only totals."""

import json
import os
from argparse import Namespace
from dataclasses import asdict, dataclass, field
from operator import add
from pathlib import Path

from agent_cli.evals.tasks import Task, read_tasks
from benchmarks.peers.clients import Bench
from benchmarks.peers.loops import LOOPS, open_loop
from benchmarks.peers.reading import ServerLog, tokens_added
from benchmarks.peers.report import verdict
from benchmarks.yardstick.run import GUARD_KINDS

GREETING = Task(id="warm-up", user="Hello.", calls=[])


@dataclass
class Totals:
    tasks: int = 0
    passed: int = 0
    seconds: float = 0
    written: int = 0
    read_first: int = 0
    """Prompt tokens read anew in the first step of each turn."""
    read_later: int = 0
    added: int = 0

    finished: list[tuple[str, float]] = field(default_factory=list)
    """The tasks that passed, with their seconds."""

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(*map(add, vars(self).values(), vars(other).values()))

    @property
    def seconds_a_pass(self) -> float:
        return self.seconds / self.passed if self.passed else float("inf")


def finished(bench: Bench, args: Namespace) -> None:
    # What agent learns of a model must not come from the user's own chats, or go to them.
    os.environ["AGENT_HOME"] = bench.env["AGENT_HOME"]
    totals = dict.fromkeys(args.loop or LOOPS, Totals())
    for line in args.line:
        # One loop takes a line's tasks in a row, as two would evict each other's prompt.
        for name in totals:
            totals[name] += kept_or_run(name, line, bench, args)
    report(totals, args)


def kept_or_run(name: str, line: Path, bench: Bench, args: Namespace) -> Totals:
    label = f"{args.model} {line.parent.name} {line.name} {args.every} {name}".replace("/", "-")
    kept = (args.keep or bench.folder) / f"{label}.json"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(asdict(run_line(name, line, bench, args))))
    return Totals(**json.loads(kept.read_text()))


def run_line(name: str, line: Path, bench: Bench, args: Namespace) -> Totals:
    totals, calls = Totals(), []
    twin = args.twin or args.model
    model = args.model if name == "agent" else twin
    with open_loop(name, bench, args.host, model, line.absolute() / "tools.toml") as run:
        run(GREETING)
        log = ServerLog(args.log) if args.log else None
        # The tasks that guard against actions are scored apart.
        tasks = [task for task in read_tasks(line / "tasks.jsonl") if task.kind not in GUARD_KINDS]
        for task in tasks[:: args.every]:
            attempt = run(task)
            totals += Totals(1, attempt.passed, attempt.seconds, attempt.written)
            totals.finished += [(f"{line.name} {task.id}", attempt.seconds)] * attempt.passed
            if log and (counts := log.read_anew()) and attempt.requests:
                first, *later = counts[-attempt.requests :]
                totals += Totals(read_first=first, read_later=sum(later))
                calls.append(attempt.calls)
    totals.added = tokens_added(args.host, twin, calls) if calls else 0
    return totals


def report(totals: dict[str, Totals], args: Namespace) -> None:
    print(f"\n{args.model}, warm: {', '.join(line.name for line in args.line)}")
    for name, total in totals.items():
        each = {key: value / total.tasks for key, value in vars(total).items() if key != "finished"}
        print(
            f"  {name:<12}{total.passed} of {total.tasks} finished, {each['seconds']:.2f} s a task,"
            f" {total.seconds_a_pass:.2f} s for each finished, {each['written']:.0f} tokens written"
        )
        if total.added:
            print(
                f"  {'':<12}tokens read anew: {each['read_first']:.0f} in the first step,"
                f" {each['read_later']:.0f} in later ones, for {each['added']:.0f} added"
            )
    if not (ours := totals.get("agent")):
        return
    if llm := totals.get("llm"):
        share = ours.seconds_a_pass / llm.seconds_a_pass
        verdict("seconds for each finished, agent / llm", [share], args.target, "x")
    if plain := totals.get("plain loop"):
        sides = [dict(each.finished) for each in (ours, plain)]
        if both := sides[0].keys() & sides[1].keys():
            mine, theirs = (sum(side[task] for task in both) for side in sides)
            verdict(
                f"seconds on the {len(both)} that both finish, agent / plain",
                [mine / theirs],
                1.25,
                "x",
            )
    if ours.added:
        verdict("agent's later steps, read anew / added", [ours.read_later / ours.added], 1.3, "x")
