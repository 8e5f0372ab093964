"""`agent batch` against a loopback server that injects faults and enforces its limits.

    python benchmarks/batch.py [--rows 2000] [--api openai|ollama] [--skip-rate]

Each row is a loop of two requests and one tool call. Exits 1 if a check fails. POSIX only.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from tests.scripted import MODEL, Fail, Say, ScriptedServer

TOKENS = (1200, 150)
PRICES = (0.15, 0.50)
FAULT_SHARE = 0.08
REPLY_SECONDS = 0.03
MEMORY_ALLOWANCE = 1.10
TOOL = '''
from pathlib import Path

def get_order_status(order_id: str) -> str:
    """Look up an order by its ID."""
    with Path(__file__).with_name("ran.txt").open("a") as file:
        file.write(order_id + "\\n")
    return f"{order_id} has shipped"
'''


class FaultyHost:
    """Answers by the order ID in the question. The seed fixes which attempts fail."""

    def __init__(self, limit: int, reply_seconds: float) -> None:
        self.limit, self.reply_seconds = limit, reply_seconds
        self.attempts: Counter[str] = Counter()
        self.faults: Counter[str] = Counter()
        self.arrivals: list[float] = []
        self.server = ScriptedServer(responder=self.respond, record=False)

    def respond(self, body: dict) -> Say | Fail:
        self.arrivals.append(time.monotonic())
        if self.server.open_chats > self.limit:
            return Fail(429, "too many at once")
        question = next(m["content"] for m in body["messages"] if m["role"] == "user")
        order, last = question.split()[-1], body["messages"][-1]
        say = Say(tokens=TOKENS, wait=self.reply_seconds, piece=16)
        if last["role"] == "tool":
            say.content = f"Order {last['content']}."
        else:
            say.calls = [("get_order_status", {"order_id": order})]
        request = f"{order} {last['role']}"
        self.attempts[request] += 1
        dice = random.Random(f"{request} {self.attempts[request]}")
        if dice.random() >= FAULT_SHARE:
            return say
        fault = dice.choice(["429", "503", "eof", "drop"])
        self.faults[fault] += 1
        if fault.isdigit():
            return Fail(int(fault), headers={"Retry-After": 1} if fault == "429" else {})
        return replace(say, end=fault)


@dataclass
class Run:
    rows: int
    host: FaultyHost
    code: int
    summary: str
    results: list[dict]
    tool_runs: Counter[str]
    megabytes: float
    seconds: float
    cpu_seconds: float


def run_batch(rows: int, api: str, host: FaultyHost, *flags: str) -> Run:
    with tempfile.TemporaryDirectory() as name, host.server:
        folder = Path(name)
        files = {
            "orders.py": TOOL,
            "tools.toml": '[tools]\nget_order_status = "orders:get_order_status"\n',
            "prompts.txt": "".join(f"Where is order A{n:05}\n" for n in range(rows)),
            "config.toml": f'[profiles.bench]\nhost = "{host.server.host(api)}"\n'
            f'model = "{MODEL}"\nprices = {{ input = {PRICES[0]}, output = {PRICES[1]} }}\n',
        }
        for file, text in files.items():
            (folder / file).write_text(text)
        command = [sys.executable, "-P", "-m", "agent_cli", "batch", "prompts.txt"]
        command += ["-o", "out.jsonl", "--profile", "bench", "--tools", "tools.toml"]
        command += ["--concurrency", str(host.limit), *flags]
        started = time.monotonic()
        with (folder / "stderr").open("w") as stderr:
            environment = os.environ | {"AGENT_HOME": name}
            process = subprocess.Popen(command, cwd=folder, stderr=stderr, env=environment)
            megabytes = peak_megabytes(process)
            _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        return Run(
            rows,
            host,
            process.returncode,
            " ".join((folder / "stderr").read_text().splitlines()[-2:]),
            [json.loads(line) for line in (folder / "out.jsonl").read_text().splitlines()],
            Counter((folder / "ran.txt").read_text().split()),
            megabytes,
            time.monotonic() - started,
            usage.ru_utime + usage.ru_stime,
        )


def peak_megabytes(process: subprocess.Popen) -> float:
    """Sampled until it ends, since `ru_maxrss` starts from the size of the parent."""
    import psutil

    child, peak = psutil.Process(process.pid), 0
    while child.status() != psutil.STATUS_ZOMBIE:
        peak = max(peak, child.memory_info().rss)
        time.sleep(0.05)
    return peak / 1e6


def common_checks(run: Run) -> dict[str, bool]:
    right = sum(
        result["status"] == "answered" and result["prompt"].split()[-1] in result["answer"]
        for result in run.results
    )
    cost = 2 * run.rows * (TOKENS[0] * PRICES[0] + TOKENS[1] * PRICES[1]) / 1e6
    most, limit = run.host.server.most_open_chats, run.host.limit
    runs = run.tool_runs.total()
    print(f"\n{run.summary}\n  faults {dict(run.host.faults)}")
    print(f"  {run.seconds:.1f} s, {run.cpu_seconds:.1f} s of CPU, {run.megabytes:.1f} MB")
    return {
        f"{right} of {run.rows} rows answered": right == run.rows == len(run.results),
        f"exit code {run.code}": run.code == 0,
        f"{runs} tool runs, each row once": runs == len(run.tool_runs) == run.rows,
        f"at most {most} at once, of {limit} allowed": most <= limit,
        f"the summary reads ${cost:.2f}": f"${cost:.2f}" in run.summary,
    }


def report(checks: dict[str, bool]) -> bool:
    for text, passed in checks.items():
        print(f"  {'ok  ' if passed else 'FAIL'} {text}")
    return all(checks.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--api", choices=["openai", "ollama"], default="openai")
    parser.add_argument("--skip-rate", action="store_true", help="leave out the 70 s rate run")
    args = parser.parse_args()

    small = run_batch(args.rows // 10, args.api, FaultyHost(8, REPLY_SECONDS))
    passed = report(common_checks(small))
    large = run_batch(args.rows, args.api, FaultyHost(8, REPLY_SECONDS))
    growth = large.megabytes / small.megabytes
    flat = {f"{growth:.2f} times the memory of {small.rows} rows": growth <= MEMORY_ALLOWANCE}
    passed &= report(common_checks(large) | flat)
    if not args.skip_rate:
        # Replies that outlast the gap between starts make both limits bind.
        slow = run_batch(36, args.api, FaultyHost(2, 1.5), "--rpm", "60")
        times = slow.host.arrivals
        busiest = max(sum(start <= at <= start + 60 for at in times) for start in times)
        held = {f"at most {busiest} of {len(times)} requests in any minute": busiest <= 60}
        passed &= report(common_checks(slow) | held)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
