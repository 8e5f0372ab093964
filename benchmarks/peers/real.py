"""The rows that need a real Ollama."""

import json
import os
import sys
import time
from argparse import Namespace
from itertools import count
from statistics import median
from typing import Any

from agent_cli import Agent, StepFinished, TextDelta, tool
from agent_cli.backends.http import make_client
from benchmarks.peers.clients import Bench, Client
from benchmarks.peers.report import interleave, ratio, table

SERVER_TIMES = ("load_seconds", "prompt_seconds", "generation_seconds")
PEERS = ("llm", "aichat")
WITH_FILES = "agent -d"
NOTES = "The office opens at nine. Guests sign in at the front desk.\n"
"""A file that does not hold the answer, so that the question still needs the tool."""
AT_LENGTH = "What has happened to it so far, step by step?"
HISTORY = (
    "It was packed in Leeds, in a box lined with straw. A van took it to the depot in York. Snow "
    "closed the road, so it waited there overnight. The label had come loose, and a clerk printed "
    "a new one. It then went by train to Durham. At the station it was weighed and found to be "
    "whole. A porter put it on the wrong trolley, which led to a short delay. The local office "
    "sorted it into the morning round. A driver has it now, and will ring the bell. If nobody is "
    "in, it will be left with a neighbour."
)
order_numbers = count(1002)


def question() -> str:
    """A new one each time, so that only the prefix can come from the cache."""
    return f"What is the status of order A{next(order_numbers)}?"


def unload(host: str, model: str) -> None:
    with make_client(host, timeout=600) as client:
        body = {"model": model, "messages": [], "keep_alive": 0}
        client.post(f"{host}/api/chat", json=body).raise_for_status()
        for _ in range(600):
            loaded = [each["name"] for each in client.get(f"{host}/api/ps").json()["models"]]
            if model not in loaded and f"{model}:latest" not in loaded:
                return
            time.sleep(0.2)
    raise SystemExit(f"{host} keeps {model} loaded. Stop what else is using it.")


def cold(bench: Bench, args: Namespace) -> None:
    def seconds_to_call(name: str) -> float:
        unload(args.host, args.model)
        bench.called.unlink(missing_ok=True)
        with bench.open(clients[name].chat) as terminal:
            terminal.wait_for(clients[name].prompt)
            # The peers send nothing until they are asked, so a pause would change nothing.
            terminal.idle(1 if name in PEERS else args.pause)
            entered = time.time()
            terminal.enter(question())
            terminal.wait_until(bench.called.exists)
        seconds = bench.called.stat().st_mtime - entered
        print(f"{name}: {seconds:.2f} s", file=sys.stderr)
        return seconds

    clients = bench.clients(args.host, args.model)
    (notes := bench.folder / "office.txt").write_text(NOTES)
    # Otherwise the chat opens with an offer to download an embedding model.
    files = ["-d", notes, "--no-aid", "embeddings"]
    clients[WITH_FILES] = Client([], [*clients["agent"].chat, *files])
    ours = ("agent", WITH_FILES)
    samples = interleave([*PEERS, *ours], seconds_to_call, args.repeats or 3, warm_up=False)
    table(f"Cold model, asked after {args.pause:g} s: Enter to the first tool call", samples, " s")
    for name in ours:
        ratio(samples, name, min(PEERS, key=lambda peer: median(samples[peer])), 0.25)


def ask(bench: Bench, client: Client, *flags: str) -> tuple[float, list[dict[str, Any]]]:
    """The seconds that it took, and the steps that it reported."""
    usage = bench.run([*client.ask, "--json", *flags, question()])
    turn = json.loads(usage.output)
    assert turn["calls"], f"The model called no tool: {turn['answer']}"
    return usage.seconds, turn["steps"]


def warm(bench: Bench, args: Namespace) -> None:
    client = bench.clients(args.host, args.model)["agent"]
    ask(bench, client)
    runs = [ask(bench, client) for _ in range(args.repeats or 3)]
    samples = {
        "agent": [seconds for seconds, _ in runs],
        "the server's own time": [
            sum(step[key] or 0 for step in steps for key in SERVER_TIMES) for _, steps in runs
        ],
    }
    table("Warm model, a one-tool question, end to end", samples, " s")
    ratio(samples, "agent", "the server's own time", 1.1)


def first_word(bench: Bench, args: Namespace) -> None:
    @tool(read_only=True)
    def get_order_status(order_id: str) -> str:
        """Look up the delivery status of an order by its id."""
        return HISTORY

    def seconds() -> tuple[float, ...]:
        agent.clear()
        began, steps, times = time.monotonic(), [], []
        for event in agent.stream(f"{question()} {AT_LENGTH}"):
            if isinstance(event, StepFinished):
                steps.append(event.step)
            elif isinstance(event, TextDelta) and event.text.strip():
                times.append(time.monotonic() - began)
        busy = sum(getattr(step, key) or 0 for step in steps for key in SERVER_TIMES)
        return busy - (steps[-1].generation_seconds or 0), times[0], time.monotonic() - began

    os.environ["AGENT_HOME"] = bench.env["AGENT_HOME"]
    with Agent([get_order_status], model=args.model, host=args.host, temperature=0) as agent:
        _, *runs = (seconds() for _ in range(1 + (args.repeats or 3)))
    names = ("the server starts on the answer", "the first word is shown", "the last word is")
    samples = dict(zip(names, map(list, zip(*runs, strict=True)), strict=True))
    table("Warm model, a call and then a long answer: from Enter", samples, " s")


def cache(bench: Bench, args: Namespace) -> None:
    def prompt_seconds(session: str) -> float:
        _, steps = ask(bench, client, "--session", session)
        return sum(step["prompt_seconds"] or 0 for step in steps)

    client = bench.clients(args.host, args.model)["agent"]
    chats = [[prompt_seconds(f"chat{n}") for _ in range(10)] for n in range(args.repeats or 1)]
    samples = {f"turn {turn + 1}": [chat[turn] for chat in chats] for turn in range(10)}
    table("The server's prompt time, with one tool call a turn", samples, " s")
    ratio(samples, "turn 10", "turn 2", 1.5)
