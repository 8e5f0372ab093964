"""Run tasks as `llm chat` would, in llm's own Python: llm_worker.py MODEL MANIFEST OPTIONS

Each line of stdin is a chat's messages. Each line of stdout is that chat's turns.
"""

import importlib
import json
import sys
import time
import tomllib
from pathlib import Path

import llm

CHAIN_LIMIT = 6
"""Requests in a turn: agent's five rounds of calls, and the answer."""


def functions(manifest: Path) -> list:
    sys.path.insert(0, str(manifest.parent))
    found = []
    for entry in tomllib.loads(manifest.read_text(encoding="utf-8-sig"))["tools"].values():
        module, _, name = (entry if isinstance(entry, str) else entry["callable"]).partition(":")
        found.append(getattr(importlib.import_module(module), name))
    return found


def run_turn(conversation, prompt: str, tools: list, options: dict) -> dict:
    def note_call(tool, call) -> None:
        calls.append({"name": call.name, "arguments": call.arguments, "outcome": "rejected"})

    def note_result(tool, call, result) -> None:
        calls[-1] |= {"outcome": "failed" if result.exception else "ok", "text": result.output}

    calls, answer, error, written = [], "", None, 0
    hooks = {"before_call": note_call, "after_call": note_result}
    began = time.perf_counter()
    try:
        chain = conversation.chain(
            prompt, tools=tools, options=options, chain_limit=CHAIN_LIMIT, **hooks
        )
        for response in chain.responses():
            answer = response.text()
            written += response.output_tokens or 0
    except Exception as fault:
        error = f"{type(fault).__name__}: {fault}"
    seconds = time.perf_counter() - began
    turn = {"answer": answer, "calls": calls, "error": error}
    return turn | {"seconds": seconds, "written": written}


def main(name: str, manifest: str, options: str) -> None:
    model, tools = llm.get_model(f"ollama/{name}"), functions(Path(manifest))
    for line in sys.stdin:
        chat = model.conversation()
        turns = [run_turn(chat, prompt, tools, json.loads(options)) for prompt in json.loads(line)]
        print(json.dumps(turns), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
