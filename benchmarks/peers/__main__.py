"""Run agent beside llm, aichat and a bare urllib loop, interleaved, and print the ratios.

    .venv/bin/python -m benchmarks.peers --earlier REVISION
    .venv/bin/python -m benchmarks.peers real --host HOST --model NAME
    .venv/bin/python -m benchmarks.peers tasks --host HOST --model NAME --line FOLDER --log FILE

Run it from the repository's root, on Linux. Rows and groups can be named together, for one run.
"""

import argparse
import tempfile
from pathlib import Path

from agent_cli.config import parse_host
from benchmarks.peers import real, scripted, size, tasks
from benchmarks.peers.clients import Bench
from benchmarks.peers.install import install_clients
from benchmarks.peers.loops import LOOPS
from benchmarks.peers.report import hardware

GROUPS = {
    "scripted": {
        "round-trip": scripted.round_trip,
        "start": scripted.start,
        "stream": scripted.stream,
        "long-chat": scripted.long_chat,
        "size": size.installed,
    },
    "real": {
        "cold": real.cold,
        "warm": real.warm,
        "cache": real.cache,
        "first-word": real.first_word,
    },
}
ROWS = GROUPS["scripted"] | GROUPS["real"] | {"tasks": tasks.finished}
PEERS = Path.home() / ".cache" / "agent-benchmark-peers"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.peers",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"{', '.join([*GROUPS, *ROWS])}; default: scripted")
    add("--host", type=parse_host, help="an Ollama, for the real rows; `cold` unloads its model")
    add("--model", action="append", help="one with the tools capability; repeatable")
    add("--twin", metavar="MODEL", help="for `tasks`: the other loops run this in --model's place")
    add("--target", type=float, default=0.6, help="for `tasks`: our seconds a pass against llm's")
    add("--repeats", type=int, help="default: from 1 to 15, by the cost of the row")
    add("--pause", type=float, default=30, help="seconds before the question, in `cold`")
    add("--line", type=Path, action="append", help="a folder of the yardstick; repeatable")
    add("--every", type=int, default=1, metavar="N", help="for `tasks`: only every Nth of a line")
    add("--loop", choices=LOOPS, action="append", help="for `tasks`: only this one; repeatable")
    add("--log", type=Path, help="that Ollama's stderr under OLLAMA_DEBUG=1, to count tokens read")
    add("--keep", type=Path, help="for `tasks`: keep totals in this folder, and resume from them")
    add("--earlier", metavar="REVISION", help="also for `round-trip`, `start` and `size`")
    add("--peers", type=Path, default=PEERS, help="the folder that the clients are installed into")
    args = parser.parse_args()
    args.rows = [row for name in args.rows or ["scripted"] for row in GROUPS.get(name, [name])]
    if unknown := set(args.rows) - ROWS.keys():
        parser.error(f"no row is named {unknown.pop()}")
    if set(args.rows) - GROUPS["scripted"].keys() and not (args.host and args.model):
        parser.error("the real rows need --host and --model")
    files = [line / name for line in args.line or () for name in ("tasks.jsonl", "tools.toml")]
    if "tasks" in args.rows and not (files and all(file.is_file() for file in files)):
        parser.error("`tasks` needs --line, a folder that holds tasks.jsonl and tools.toml")
    if args.log and not args.log.is_file():
        parser.error(f"there is no file {args.log}")
    return args


def main() -> None:
    args = parse_arguments()
    programs = install_clients(args.peers.absolute(), args.earlier)
    print(hardware())
    for row in args.rows:
        for model in [None] if row in GROUPS["scripted"] else args.model:
            options = argparse.Namespace(**vars(args) | {"model": model})
            with tempfile.TemporaryDirectory(prefix="agent-bench-") as folder:
                ROWS[row](Bench(Path(folder), programs), options)


main()
