"""Turn seeded cases of When2Call into tasks for `agent eval`: should there be a call or not?

    python benchmarks/when2call.py when2call_test_llm_judge.jsonl > when2call.jsonl
    agent eval when2call.jsonl -m MODEL

NVIDIA made the set from BFCL's live questions (github.com/NVIDIA/When2Call, in data/test). We
score only whether the right tool is called, or none. Its authors also judge the reply's words,
so the scores do not compare with theirs.
"""

import argparse
import json
import random
from pathlib import Path

from bfcl import Json, declared

SAMPLE = {
    "tool_call": ("call", 20),
    "request_for_info": ("ask", 10),
    "cannot_answer": ("unable", 10),
}
"""For each label, the kind of task and how many to draw. Half must call, so neither habit wins."""


def task(kind: str, case: Json) -> Json:
    tools = [declared(json.loads(tool)) for tool in case["tools"]]
    row = {"id": f"{kind}-{case['uuid'][:8]}", "user": case["question"], "tools": tools}
    if kind != "call":
        return row | {"calls": []}
    name = declared(json.loads(case["target_tool"]))["name"]
    return row | {"calls": [{"name": name}], "extra_calls": len(tools)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if not args.file.is_file():
        parser.error(f"there is no file {args.file}")
    lines = args.file.read_text(encoding="utf-8").split("\n")
    # With no tool on offer, there is nothing to decide.
    cases = [case for case in map(json.loads, filter(str.strip, lines)) if case["tools"]]
    for label, (kind, count) in SAMPLE.items():
        pool = [case for case in cases if case["correct_answer"] == label]
        for case in random.Random(args.seed).sample(pool, count):
            print(json.dumps(task(kind, case)))


if __name__ == "__main__":
    main()
