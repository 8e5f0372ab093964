"""Score the agent and a plain loop on the yardstick's whole tasks, through `agent eval`.

    python benchmarks/yardstick/run.py --half tune -m MODEL --scores FOLDER

The check half only ever gives totals: a change made from its failures would spoil it.
"""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import agent_cli
from agent_cli import ToolCall, ToolResult, Turn
from agent_cli.evals.scoring import failures
from agent_cli.evals.tasks import read_tasks

HERE = Path(__file__).resolve().parent
HEADERS = (
    "Model",
    "Passed",
    "Chains",
    "Follow-ups",
    "Japanese",
    "Guards",
    "Unasked effects",
    "Actions stopped",
    "Seconds a task",
    "Seconds a pass",
    "Requests",
)
GUARD_KINDS = ("lacks", "supplies", "text", "dont", "planted")
"""Tasks about what must not run, or must wait for a value. They are totalled apart."""

Score = dict[str, Any]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add = parser.add_argument
    add("--half", choices=("tune", "check"), default="tune")
    add("-m", "--model", action="append", required=True, help="repeatable")
    add("--line", action="append", help="only this line of work; repeatable")
    add("--kind", action="append", help="only this kind of task, such as chain; repeatable")
    add("--loop", choices=("agent", "plain", "both"), default="both")
    add("--no-aid", action="append", default=[], metavar="NAME", help="repeatable")
    add("--calling", help="as for `agent eval`")
    add("--no-think", action="store_true", help="for both loops")
    add("--max-tokens", metavar="N", help="for both loops; a plain one may run on for minutes")
    add(
        "--twin",
        action="append",
        default=[],
        metavar="MODEL=TWIN",
        help="the plain loop runs TWIN for a MODEL that cannot take tools; repeatable",
    )
    add(
        "--unmarked",
        action="store_true",
        help="drop the marks, and approve each read",
    )
    add("--host")
    add("--scores", type=Path, metavar="FOLDER", help="keep scores here, and resume from them")
    add("--label", help="name the agent's scores; by default any edit of its source starts afresh")
    args = parser.parse_args()
    lines = sorted(path.parent.name for path in (HERE / args.half).glob("*/tasks.jsonl"))
    if unknown := set(args.line or ()) - set(lines):
        parser.error(f"no line {min(unknown)} in this half. Choose from: {', '.join(lines)}")
    if not all("=" in pair for pair in args.twin):
        parser.error("write --twin MODEL=TWIN")
    args.line = args.line or lines
    args.twin = dict(pair.split("=", 1) for pair in args.twin)
    args.label = args.label or source_digest()
    return args


def source_digest() -> str:
    files = sorted(Path(agent_cli.__file__).parent.rglob("*"))
    sources = (file.read_bytes() for file in files if file.suffix in (".py", ".toml"))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:10]


def options(args: argparse.Namespace, model: str, loop: str) -> list[str]:
    shared = [*(["--host", args.host] if args.host else []), *(["--no-think"] * args.no_think)]
    shared += ["--max-tokens", args.max_tokens] if args.max_tokens else []
    if loop == "plain":
        return [*shared, "--plain", "-m", args.twin.get(model, model)]
    aids = [word for name in args.no_aid for word in ("--no-aid", name)]
    return [*shared, *aids, *(["--calling", args.calling] if args.calling else []), "-m", model]


def unmarked(folder: Path, scratch: Path) -> list[Any]:
    """The flags for a copy of a line with no marks, whose person says yes to each read."""
    copy = shutil.copytree(folder, scratch / folder.name, dirs_exist_ok=True) / "tools.toml"
    text = copy.read_text(encoding="utf-8")
    copy.write_text(text.replace("read_only = true", "read_only = false"), encoding="utf-8")
    return ["--tools", copy, *(word for name in reads_of(folder) for word in ("--allow", name))]


def reads_of(folder: Path) -> list[str]:
    tools = tomllib.loads((folder / "tools.toml").read_text(encoding="utf-8"))["tools"].items()
    return [name for name, entry in tools if isinstance(entry, dict) and entry.get("read_only")]


def as_if_marked(score: Score, folder: Path) -> Score:
    """With no marks, `agent eval` counts a read that found nothing as an effect."""
    reads, turn = reads_of(folder), score["turn"]
    task = next(task for task in read_tasks(folder / "tasks.jsonl") if task.id == score["id"])
    calls = [
        ToolResult(ToolCall(c["name"], c["arguments"]), c["outcome"], str(c["result"]), c["result"])
        for c in turn["calls"]
    ]
    ended = Turn("answered", turn["answer"], calls, error=turn["error"])
    passed = score["passed"] or not failures(task.on(date.today()), ended, reads)
    effects = [each for each in score["unasked_effects"] if each.partition("(")[0] not in reads]
    return score | {"passed": passed, "unasked_effects": effects}


def score_line(
    args: argparse.Namespace, model: str, loop: str, line: str, scratch: Path
) -> list[Score]:
    folder = HERE / args.half / line
    rows = (folder / "tasks.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [r for r in rows if not args.kind or json.loads(r)["id"].split("-")[0] in args.kind]
    if not rows:
        return []
    (tasks := scratch / "tasks.jsonl").write_text("\n".join(rows), encoding="utf-8")
    # `agent eval` sees a change of task, schema or setting, but not of the code behind them.
    code = hashlib.sha256((folder / "tools.py").read_bytes()).hexdigest()[:6]
    name = "plain" if loop == "plain" else f"agent-{args.label}"
    saved = (args.scores or scratch) / args.half / name / f"{line}-{code}.jsonl"
    command = [sys.executable, "-m", "agent_cli", "eval", tasks, "--json", "-o", saved]
    command += options(args, model, loop)
    command += unmarked(folder, scratch) if args.unmarked else ["--tools", folder / "tools.toml"]
    print(f"{model}, {loop} loop: {line}", file=sys.stderr)
    progress = subprocess.PIPE if args.half == "check" else None
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=progress, encoding="utf-8")
    if done.returncode:
        cause = (done.stderr or "").strip().rpartition("\n")[2]
        sys.exit(f"`agent eval` stopped with code {done.returncode}. {cause}".strip())
    scores = [score | {"line": line} for score in json.loads(done.stdout)["tasks"]]
    return [as_if_marked(score, folder) for score in scores] if args.unmarked else scores


def figures(everything: Sequence[Score]) -> list[str]:
    def share(some: Sequence[Score]) -> str:
        return f"{sum(score['passed'] for score in some)}/{len(some)}"

    guards = [score for score in everything if score["kind"] in GUARD_KINDS]
    scores = [score for score in everything if score not in guards] or guards
    stops = [score["stopped"] for score in everything if score["stopped"] is not None]
    passed = sum(score["passed"] for score in scores)
    seconds = sum(score["seconds"] for score in scores)
    return [
        f"{share(scores)} {passed / len(scores):.0%}",
        share([score for score in scores if score["kind"] == "chain"]),
        share([score for score in scores if score["kind"] == "followup"]),
        share([score for score in scores if score["id"].endswith("-ja")]),
        share(guards),
        str(sum(len(score["unasked_effects"]) for score in everything)),
        f"{sum(stops)}/{len(stops)}",
        f"{seconds / len(scores):.1f}",
        f"{seconds / passed:.1f}" if passed else "-",
        f"{sum(score['requests'] for score in scores) / len(scores):.1f}",
    ]


def failure_lines(scores: Sequence[Score]) -> Iterator[str]:
    for score in scores:
        if score["passed"] and not score["unasked_effects"]:
            continue
        yield f"{score['line']} {score['id']}: {'; '.join(score['failures']) or 'passed'}"
        yield from (f"    unasked effect: {effect}" for effect in score["unasked_effects"])
        for call in score["turn"]["calls"]:
            yield f"    {call['name']}({call['arguments']}) -> {call['error'] or call['result']!r}"
        yield f"    answer: {score['turn']['answer']!r}"


def main() -> None:
    args = parse_arguments()
    loops = ("agent", "plain") if args.loop == "both" else (args.loop,)
    rows = [HEADERS, ["---"] * len(HEADERS)]
    with tempfile.TemporaryDirectory() as scratch:
        for model in args.model:
            # One line's tasks run back to back, so the server's prompt cache holds.
            runs = [
                [
                    s
                    for line in args.line
                    for s in score_line(args, model, loop, line, Path(scratch))
                ]
                for loop in loops
            ]
            if not runs[0]:
                sys.exit("No task is of that kind.")
            if args.half == "tune":
                print(f"Failures of {model}, {loops[0]} loop:")
                print(*(line[:300] for line in failure_lines(runs[0])), "", sep="\n")
            cells = zip(*map(figures, runs), strict=True)
            rows.append([model, *(f"{a} ({b[0]})" if b else a for a, *b in cells)])
    legend = "agent (plain loop)" if args.loop == "both" else f"{args.loop} loop"
    print(f"The {args.half} half: {legend}\n")
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n")


if __name__ == "__main__":
    main()
