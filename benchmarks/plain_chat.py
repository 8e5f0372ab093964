"""What the default tools cost a message that needs none of them.

    python benchmarks/plain_chat.py -m MODEL

Each message opens a chat of its own. The first is sent twice, so that the prompt is cached.
"""

import argparse
import time

from agent_cli import Agent, StepFinished
from agent_cli.core.errors import IncompleteReplyError
from agent_cli.tools.entries import default_manifest

DIFF = "```\n+def parse_row(text):\n+    return text.split(',')\n```\n\n"
MESSAGES = [
    "make this more polite: send me the report by friday",
    "who wrote pride and prejudice",
    f"{DIFF}write a commit message for this",
    "what's the difference between a list and a tuple?",
    "translate into french: the shop is closed on monday",
    "give me a name for a bakery",
    "why is the sky blue?",
    "fix the grammar: me and him goes to work early",
    "thanks, that was helpful",
    "write a two-line poem about rain",
    "富士山の高さは？",
    "shorten this: we regret to inform you that your parcel has been delayed",
    "how do I undo my last git commit?",
    "what is the capital of kenya",
    "suggest a subject line for a late invoice reminder",
    "この文を丁寧にして: 明日休みます",
    "explain recursion in one sentence",
    "is a tomato a fruit?",
    "a synonym for quick",
    "good morning",
]


def seconds(model: str, manifest: object) -> tuple[float, int]:
    total = requests = 0
    with Agent(model=model, manifest=manifest, temperature=0, max_tokens=120) as agent:
        for at, message in enumerate([MESSAGES[-1], *MESSAGES]):
            agent.clear()
            started, steps = time.monotonic(), 0
            try:
                for event in agent.stream(message):
                    steps += isinstance(event, StepFinished)
            except IncompleteReplyError:
                pass  # A long answer is cut at the same length on both sides.
            total += (time.monotonic() - started) * bool(at)
            requests += steps * bool(at)
    return total, requests


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("-m", "--model", required=True)
    model = parser.parse_args().model
    (bare, _), (ours, requests) = seconds(model, None), seconds(model, default_manifest())
    print(f"none {bare:.0f} s, default {ours:.0f} s in {requests} requests: {ours / bare:.2f}x")


if __name__ == "__main__":
    main()
