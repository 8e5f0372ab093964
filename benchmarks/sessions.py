"""Listing and resuming with 10,000 saved chats, against a store that holds only the one resumed.

    python benchmarks/sessions.py

It times whole commands, interleaved, and fails if either takes twice as long on the full store.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from agent_cli.core.messages import Message, ToolCall, ToolResult
from agent_cli.sessions.records import Entry, Session, Setup
from agent_cli.sessions.store import Store
from tests.scripted import MODEL, ScriptedServer

TARGET = 2.0
TURNS = 3
COMMANDS = {
    "list": ["sessions"],
    "resume the latest": ["ask", "-c", "--no-stdin", "And tomorrow?"],
    "resume by name": ["ask", "--session", "chat-0", "--no-stdin", "And tomorrow?"],
}


def fill(home: Path, chats: int) -> None:
    call = ToolCall("calculate", {"expression": "1234 * 5678"})
    turn = [
        Message("user", "What is 1234 * 5678? 計算してください。"),
        Message("assistant", tool_calls=(call,)),
        Message.from_result(ToolResult(call, "ok", "7006652")),
        Message("assistant", "The product is 7006652. " * 10),
    ]
    entries = [Entry(n, at, message) for n in range(TURNS) for at, message in enumerate(turn)]
    with closing(Store(home / "sessions.db")) as store:
        for number in range(chats):
            store.save(Session(f"chat-{number}", "A sum", number, number, Setup(MODEL)), entries)


def seconds(args: list[str], home: Path, host: str) -> float:
    environment = {**os.environ, "AGENT_HOME": str(home), "OLLAMA_HOST": host}
    command = [sys.executable, "-P", "-m", "agent_cli", *args]
    start = time.perf_counter()
    subprocess.run(command, env=environment, cwd=home, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description="Time listing and resuming on a large store.")
    parser.add_argument("--sessions", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder, ScriptedServer(responder="Fine.") as server:
        homes = Path(folder, "empty"), Path(folder, "full")
        fill(homes[0], 1)
        fill(homes[1], options.sessions)
        print(f"{'':18}{'1 chat':>9}{f'{options.sessions:,} chats':>15}  ratio (least to most)")
        for name, args in COMMANDS.items():
            runs = [[seconds(args, at, server.url) for at in homes] for _ in range(options.runs)]
            empty, full = map(statistics.median, zip(*runs, strict=True))
            ratios = sorted(large / small for small, large in runs)
            spread = f"{full / empty:.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
            print(f"{name:18}{empty:7.3f} s{full:13.3f} s  {spread}")
            worst = max(worst, full / empty)
        resumed = all(len(body["messages"]) > 4 * TURNS for body in server.chats)
    if not resumed:
        print("A request lacked the saved history, so these are not times for resuming.")
    return 0 if resumed and worst < TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
