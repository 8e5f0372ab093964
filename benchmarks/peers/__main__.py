"""Run agent beside llm, aichat and a bare urllib loop, interleaved, and print the ratios.

    .venv/bin/python -m benchmarks.peers
    .venv/bin/python -m benchmarks.peers real --host HOST --model NAME
    .venv/bin/python -m benchmarks.peers tasks --host HOST --model NAME --tasks FILE --tools FILE

Run it from the repository's root, on Linux. Peers that are not on PATH are installed into --peers.
"""

import argparse
import tempfile
from pathlib import Path

from agent_cli.config import parse_host
from benchmarks.peers import real, scripted, tasks
from benchmarks.peers.clients import EARLIER, Bench
from benchmarks.peers.install import find_peers
from benchmarks.peers.report import hardware

GROUPS = {
    "scripted": {
        "round-trip": scripted.round_trip,
        "start": scripted.start,
        "stream": scripted.stream,
        "long-chat": scripted.long_chat,
    },
    "real": {"cold": real.cold, "warm": real.warm, "cache": real.cache},
}
ROWS = GROUPS["scripted"] | GROUPS["real"] | {"tasks": tasks.mean_seconds}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.peers",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"{', '.join([*GROUPS, *ROWS])}; default: scripted")
    add("--host", type=parse_host, help="an Ollama, for the real rows; `cold` unloads its model")
    add("--model", help="a model there with the tools capability")
    add("--repeats", type=int, help="default: from 1 to 15, by the cost of the row")
    add("--pause", type=float, default=30, help="seconds before the question, in `cold`")
    add("--tasks", type=Path, help="for `tasks`: JSON Lines, each with a question as `user`")
    add("--tools", type=Path, help="for `tasks`: a manifest of module:function entries")
    add("--only", choices=tasks.CLIENTS, help="for `tasks`: time this client alone")
    add("--earlier", type=Path, help="another release's `agent`, for `round-trip` and `start`")
    add("--peers", type=Path, default=Path.home() / ".cache" / "agent-benchmark-peers")
    args = parser.parse_args()
    args.rows = [row for name in args.rows or ["scripted"] for row in GROUPS.get(name, [name])]
    if unknown := set(args.rows) - ROWS.keys():
        parser.error(f"no row is named {unknown.pop()}")
    if set(args.rows) - GROUPS["scripted"].keys() and not (args.host and args.model):
        parser.error("the real rows need --host and --model")
    files = (args.tasks, args.tools)
    if "tasks" in args.rows and not all(path and path.is_file() for path in files):
        parser.error("`tasks` needs --tasks and --tools, each an existing file")
    return args


def main() -> None:
    args = parse_arguments()
    programs = find_peers(args.peers.absolute())
    if args.earlier:
        programs[EARLIER] = args.earlier.absolute()
    print(hardware())
    for row in args.rows:
        with tempfile.TemporaryDirectory(prefix="agent-bench-") as folder:
            ROWS[row](Bench(Path(folder), programs), args)


main()
