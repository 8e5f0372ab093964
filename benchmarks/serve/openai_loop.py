"""Score a plain `openai` tool loop on the yardstick, straight to Ollama and through `agent serve`.

    python -m benchmarks.serve.openai_loop -m MODEL --line kitchen --line museum [--scores FILE]

The loop and its tools are the client's own; only the base URL differs. It prints totals alone.
"""

import argparse
import json
import tempfile
import time
from collections import deque
from contextlib import closing
from datetime import date
from pathlib import Path

import openai

from agent_cli import ToolCall, ToolResult, Turn
from agent_cli.backends.schemas import tool_entry
from agent_cli.evals.scoring import failures
from agent_cli.evals.tasks import Task, read_tasks
from agent_cli.tools.manifest import load_manifest
from agent_cli.tools.runner import Runner
from benchmarks.serve.processes import ROOT, agent_serve
from benchmarks.yardstick.run import GUARD_KINDS

MAX_ROUNDS = 5
MAX_TOKENS = 400


def ask(client: openai.OpenAI, model: str, runner: Runner, messages: list) -> Turn:
    tools, turn = [tool_entry(tool.spec) for tool in runner.toolbox.enabled.values()], Turn()
    for rounds in range(MAX_ROUNDS + 1):
        reply = client.chat.completions.create(
            model=model, messages=messages, tools=tools, temperature=0, max_tokens=MAX_TOKENS
        )
        message = reply.choices[0].message
        if not message.tool_calls or rounds == MAX_ROUNDS:
            turn.answer = message.content or ""
            messages.append({"role": "assistant", "content": turn.answer})
            break
        messages.append(message)
        for call in message.tool_calls:
            turn.calls.append(result := run(runner, call.function.name, call.function.arguments))
            text = f"Error: {result.error}" if result.error else result.text
            messages.append({"role": "tool", "tool_call_id": call.id, "content": text})
    return turn


def run(runner: Runner, name: str, arguments: str) -> ToolResult:
    call, tool = ToolCall(name, json.loads(arguments)), runner.toolbox.enabled.get(name)
    if fault := tool.fault_in(call.arguments) if tool else f"There is no tool named {name}.":
        return ToolResult(call, "rejected", fault)
    results = []
    deque(runner.run([call], results), maxlen=0)
    return results[0]


def passes(task: Task, client: openai.OpenAI, model: str, runner: Runner) -> bool:
    messages, turns = [], []
    try:
        for prompt in (*task.before, task.user):
            messages.append({"role": "user", "content": prompt})
            turns.append(ask(client, model, runner, messages))
    except openai.APIStatusError:
        return False
    reads = {name for name, tool in runner.toolbox.enabled.items() if tool.read_only}
    earlier = [result for turn in turns[:-1] for result in turn.calls]
    return not failures(task, turns[-1], reads, earlier)


def score(args, side: str, url: str, saved: Path) -> list[dict]:
    rows = list(map(json.loads, saved.read_text().splitlines())) if saved.exists() else []
    known, scores = {tuple(row["key"]): row for row in rows}, []
    client = openai.OpenAI(base_url=url, api_key="none", max_retries=0)
    for line in args.line:
        folder = ROOT / "benchmarks/yardstick" / args.half / line
        with closing(load_manifest(folder / "tools.toml")) as toolbox:
            runner = Runner(toolbox, allow_all=True)
            tasks = read_tasks(folder / "tasks.jsonl")
            for task in [task for task in tasks if task.kind not in GUARD_KINDS][: args.first]:
                if (key := (args.model, side, line, task.id)) not in known:
                    began = time.monotonic()
                    passed = passes(task.on(date.today()), client, args.model, runner)
                    known[key] = {"key": key, "passed": passed, "seconds": time.monotonic() - began}
                    with saved.open("a") as file:
                        print(json.dumps(known[key]), file=file)
                scores.append(known[key])
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("-m", "--model", required=True)
    parser.add_argument("--half", choices=("tune", "check"), default="check")
    parser.add_argument("--line", action="append", required=True, help="repeatable")
    parser.add_argument("--first", type=int, metavar="N", help="only so many tasks of each line")
    parser.add_argument("--side", choices=("direct", "through"), help="only this one")
    parser.add_argument("--ollama", default="http://127.0.0.1:11434")
    parser.add_argument("--scores", type=Path, metavar="FILE", help="keep scores here, and resume")
    args = parser.parse_args()
    options = ["--no-tools", "--host", args.ollama, "-m", args.model]
    with tempfile.TemporaryDirectory() as folder, agent_serve(Path(folder), *options) as (url, _):
        urls = {"direct": f"{args.ollama}/v1", "through": url}
        for side in [args.side] if args.side else urls:
            scores = score(args, side, urls[side], args.scores or Path(folder, "scores.jsonl"))
            passed, seconds = (sum(row[name] for row in scores) for name in ("passed", "seconds"))
            each = seconds / len(scores)
            print(f"{args.model} {side}: {passed}/{len(scores)}, {each:.1f} s each")


if __name__ == "__main__":
    main()
