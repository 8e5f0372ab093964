"""Many `openai` clients at once, with hang-ups, against a scripted model that has faults.

    python benchmarks/serve/load.py [--clients 64] [--turns 5000] [--api openai|ollama]

Each turn is two model requests of 100 ms and one tool call. Exits 1 if a check fails.
"""

import argparse
import json
import random
import re
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import openai
import psutil
from processes import ROOT, agent_serve

sys.path.insert(0, str(ROOT))

from tests.scripted import MODEL, Fail, Say, ScriptedServer

MODEL_SECONDS = 0.1
HANG_UP_SHARE = 0.1
MEMORY_LIMIT_MB = 150
MEMORY_ALLOWANCE = 1.10
TICKET = re.compile(r"T\d+")
TOOL = '''
from pathlib import Path

def close_ticket(ticket: str) -> str:
    """Close a ticket."""
    with Path(__file__).with_name("ran.txt").open("a") as file:
        file.write(ticket + "\\n")
    return f"{ticket} is closed"
'''


class FaultyModel:
    def __init__(self) -> None:
        self.random = random.Random(0)
        self.faults = Counter()
        self.mixed_requests = 0

    def __call__(self, body):
        tickets = set(TICKET.findall(json.dumps(body["messages"])))
        self.mixed_requests += len(tickets) != 1
        ticket = tickets.pop()
        fault = self.random.choices([None, "503", "401", "drop", "eof"], [92, 3, 1, 2, 2])[0]
        self.faults[fault] += 1
        if fault in ("503", "401"):
            return Fail(int(fault))
        timing = {"wait": MODEL_SECONDS, "end": fault or "stop"}
        if body["messages"][-1]["role"] != "tool":
            return Say(calls=[("close_ticket", {"ticket": ticket})], **timing)
        return Say(f"Ticket {ticket}" if fault else answer_to(ticket), piece=8, **timing)


def answer_to(ticket: str) -> str:
    return f"Ticket {ticket} is closed."


def one_turn(client: openai.OpenAI, number: int) -> str:
    ticket, luck = f"T{number}", random.Random(number)
    request = {"model": MODEL, "messages": [{"role": "user", "content": f"Close {ticket}."}]}
    if luck.random() < HANG_UP_SHARE:
        client = client.with_options(timeout=luck.uniform(0.02, 0.25), max_retries=0)
    try:
        if luck.random() < 0.5:
            text = client.chat.completions.create(**request).choices[0].message.content
        else:
            with client.chat.completions.create(**request, stream=True) as chunks:
                text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    except (openai.APITimeoutError, httpx.TimeoutException):
        return "hung up"
    except openai.APIConnectionError:
        return "lost connection"
    except openai.APIError:
        return "error reported"
    return "answered" if text.partition("\n\n---")[0] == answer_to(ticket) else "wrong answer"


def run(args, folder: Path, model: ScriptedServer) -> dict[str, bool]:
    (folder / "tickets.py").write_text(TOOL)
    (folder / "tools.toml").write_text('[tools]\nclose_ticket = "tickets:close_ticket"\n')
    options = ["--tools", "tools.toml", "--host", model.host(args.api), "--calling", "native"]
    outcomes, memory = Counter(), []
    with agent_serve(folder, *options) as (url, process):
        server, began = psutil.Process(process.pid), time.monotonic()
        # It keeps the package's own retries, which are one way for a tool to run twice.
        client = openai.OpenAI(base_url=url, api_key="none")
        with client, ThreadPoolExecutor(args.clients) as pool:
            for outcome in pool.map(lambda number: one_turn(client, number), range(args.turns)):
                outcomes[outcome] += 1
                memory.append(server.memory_info().rss / 1e6)
        seconds, cpu = time.monotonic() - began, sum(server.cpu_times()[:2])
        time.sleep(1)
        threads, left_open = server.num_threads(), model.open_chats
    ran = Counter((folder / "ran.txt").read_text().split())
    fifth = len(memory) // 5
    peaks = [max(memory[at * fifth : (at + 1) * fifth]) for at in range(5)]
    faults = {kind: count for kind, count in model.responder.faults.items() if kind}
    print(f"{args.turns:,} turns from {args.clients} clients in {seconds:.0f} s: {dict(outcomes)}")
    print(f"Model faults: {faults}. Model requests ended by a hang-up: {model.hang_ups}")
    print(f"Server CPU a turn: {cpu / args.turns * 1000:.1f} ms. Threads at the end: {threads}")
    print(f"Peak MB in each fifth of the run: {', '.join(f'{peak:.1f}' for peak in peaks)}")
    return {
        "every answer is its own chat's": not outcomes["wrong answer"],
        "no model request mixes chats": not model.responder.mixed_requests,
        "no tool ran twice": max(ran.values()) == 1,
        "each answered turn ran its tool": len(ran) >= outcomes["answered"],
        "no connection was lost": not outcomes["lost connection"],
        "no model request is left open": not left_open,
        "no traceback": "Traceback" not in (folder / "serve.log").read_text(),
        "memory is flat": peaks[-1] <= peaks[1] * MEMORY_ALLOWANCE,
        f"memory is under {MEMORY_LIMIT_MB} MB": max(memory) < MEMORY_LIMIT_MB,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--turns", type=int, default=5000)
    parser.add_argument("--api", choices=("openai", "ollama"), default="openai")
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedServer(responder=FaultyModel(), record=False) as model,
    ):
        checks = run(args, Path(folder), model)
    for name, passed in checks.items():
        print("ok  " if passed else "FAIL", name)
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
