"""Turn seeded cases of the Berkeley Function Calling Leaderboard into tasks for `agent eval`.

    python benchmarks/bfcl.py FOLDER > bfcl.jsonl
    agent eval bfcl.jsonl -m MODEL

FOLDER holds the BFCL_v4_*.json files and possible_answer/. The Gorilla team at UC Berkeley made
and labelled them. Our matcher is simpler than theirs, so the scores are not leaderboard figures.
"""

import argparse
import itertools
import json
import random
import re
from pathlib import Path
from typing import Any

SETS = {
    "simple": "BFCL_v4_simple_python.json",
    "multiple": "BFCL_v4_multiple.json",
    "parallel": "BFCL_v4_parallel.json",
    "irrelevance": "BFCL_v4_irrelevance.json",
}
TYPES = {"dict": "object", "float": "number", "tuple": "array"}

Json = dict[str, Any]


def read(path: Path) -> dict[str, Json]:
    lines = path.read_text(encoding="utf-8").split("\n")
    return {row["id"]: row for row in map(json.loads, filter(str.strip, lines))}


def tool_name(name: str) -> str:
    """Servers allow no dot in a name."""
    return re.sub(r"[^\w-]", "_", name)


def json_schema(schema: Json) -> Json:
    schema = {key: value for key, value in schema.items() if key != "optional"}
    if (kind := schema.pop("type", "any")) != "any":
        schema = {"type": TYPES.get(kind, kind), **schema}
    if "properties" in schema:
        schema["properties"] = {k: json_schema(v) for k, v in schema["properties"].items()}
    if "items" in schema:
        schema["items"] = json_schema(schema["items"])
    return schema


def declared(function: Json) -> Json:
    return {
        "name": tool_name(function["name"]),
        "description": function["description"],
        "parameters": json_schema(function["parameters"]),
    }


def accepted(choices: list[Any]) -> list[Any]:
    """BFCL lists choices at every depth, with "" for a value that may be left out."""
    return [form for choice in choices for form in forms(choice)]


def forms(value: Any) -> list[Any]:
    if isinstance(value, dict):
        fields = [accepted(v if isinstance(v, list) else [v]) for v in value.values()]
        pairs = (zip(value, row, strict=True) for row in itertools.product(*fields))
        return [{k: v for k, v in row if v is not None} for row in pairs]
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return list(map(list, itertools.product(*map(forms, value))))
    return [None if value == "" else value]


def task(kind: str, case: Json, truth: list[Json]) -> Json:
    return {
        "id": f"{kind}-{case['id'].rpartition('_')[2]}",
        "user": "\n".join(message["content"] for message in case["question"][0]),
        "tools": list(map(declared, case["function"])),
        "calls": [
            {"name": tool_name(name), "one_of": {k: accepted(v) for k, v in arguments.items()}}
            for call in truth
            for name, arguments in call.items()
        ],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", type=int, default=20, help="from each set")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for kind, name in SETS.items():
        if not (args.folder / name).exists():
            parser.error(f"{args.folder} has no {name}")
        cases = read(args.folder / name)
        answers = {} if kind == "irrelevance" else read(args.folder / "possible_answer" / name)
        for key in random.Random(args.seed).sample(list(cases), args.cases):
            truth = answers[key]["ground_truth"] if answers else []
            print(json.dumps(task(kind, cases[key], truth)))


if __name__ == "__main__":
    main()
