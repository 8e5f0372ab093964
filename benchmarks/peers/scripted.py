"""The rows that need no model: what the client itself costs."""

import json
import re
import time
from argparse import Namespace
from collections.abc import Iterator
from statistics import median
from typing import Any

from benchmarks.peers.clients import EARLIER, TOOL, Bench, Client, Usage
from benchmarks.peers.report import interleave, pick, ratio, table, verdict
from tests.scripted import MODEL, Raw, Say, ScriptedServer, call

QUESTION = "Where is order A1002?"
ANSWER = "It has shipped."
OURS = ("agent", "agent, default tools")
SEVEN = "agent, seven tools of a user's own"
SIX_MORE = '''
from datetime import date
from typing import Literal

def find_customer(name: str, limit: int = 10) -> list[dict]:
    """Search the customers by name.

    Args:
        name: All or part of it.
        limit: The most to return.
    """

def list_orders(customer_id: int, status: Literal["open", "shipped"] | None = None) -> list:
    """List a customer's orders."""

def get_stock(skus: list[str]) -> dict:
    """Tell how many of each product are in stock."""

def move_delivery(order_id: str, day: date) -> str:
    """Deliver an order on another day."""

def refund(order_id: str, amount: float, notify: bool = True) -> str:
    """Pay money back."""

def add_note(order_id: str, text: str, author: str | None = None) -> None:
    """Add a note to an order."""
'''
TURNS = 500
SECTION = """## Part {n}

The **quick** fox number {n} jumps over the `lazy` dog, and then it runs a long way through the
forest to find *another* friend who is waiting beside the river.

- the first point of part {n}
- a second point, with a [link](https://example.com)

```python
def part_{n}(items):
    return sum(item.price for item in items)
```

| name | value |
|---|---|
| part | {n} |

"""


def serve(**script: Any) -> ScriptedServer:
    # llm needs a digest for each model.
    tags = Raw({"models": [{"name": MODEL, "model": MODEL, "digest": "0" * 64, "size": 10**9}]})
    return ScriptedServer(loaded=True, record=False, routes={"/api/tags": tags}, **script)


def one_call(body: dict[str, Any]) -> str | Say:
    if body["messages"][-1]["role"] == "tool":
        return ANSWER
    if any(tool["function"]["name"] == "calculate" for tool in body["tools"]):
        return call("calculate", expression="6 * 7")
    return call("get_order_status", order_id="A1002")


def ask_once(bench: Bench, client: Client) -> Usage:
    usage = bench.run([*client.ask, QUESTION])
    assert ANSWER in usage.output, usage.output
    return usage


def round_trip(bench: Bench, args: Namespace) -> None:
    with serve(responder=one_call) as server:
        clients = bench.clients(server.url, MODEL)
        seven = bench.folder / "seven.py"
        seven.write_text(TOOL.read_text() + SIX_MORE)
        clients[SEVEN] = Client([*clients["agent, default tools"].ask, "--tools", seven])
        samples = interleave(clients, lambda n: ask_once(bench, clients[n]), args.repeats or 15)
    cpu, memory = pick(samples, "cpu"), pick(samples, "megabytes")
    table("One tool round trip, CPU", cpu, " s")
    for name in (*OURS, SEVEN):
        ratio(cpu, name, "urllib", 3.5)
        ratio(cpu, name, "llm", 1 / 3)
    if EARLIER in cpu:
        ratio(cpu, "agent", EARLIER, 1)
    table("One tool round trip, peak memory", memory, " MB")
    verdict("agent, the most", list(map(max, *(memory[n] for n in (*OURS, SEVEN)))), 40, " MB")


def start(bench: Bench, args: Namespace) -> None:
    def until_prompt(name: str) -> Usage:
        client = clients[name]
        if client.chat is None:
            return ask_once(bench, client)
        with bench.open(client.chat) as terminal:
            terminal.wait_for(client.prompt)
            return Usage(time.perf_counter() - terminal.began, terminal.cpu_seconds(), 0, "")

    with serve(responder=one_call) as server:
        clients = bench.clients(server.url, MODEL)
        samples = interleave(clients, until_prompt, args.repeats or 10)
    for field, title in (("seconds", "Time"), ("cpu", "CPU")):
        figures = pick(samples, field)
        table(f"{title} to the first prompt (urllib: its whole run)", figures, " s")
        for name in OURS:
            ratio(figures, name, "urllib", 4.5)
        if EARLIER in figures:
            ratio(figures, "agent", EARLIER, 1)


def markdown(tokens: int) -> list[str]:
    text = "".join(SECTION.format(n=n) for n in range(tokens // 50))
    return [*re.findall(r"\s*(?:\w+|[^\w\s]+)", text)[: tokens - 1], "\n\nTHEEND"]


def stream(bench: Bench, args: Namespace) -> None:
    def cpu(label: str) -> float:
        name, tokens = runs[label]
        server.add(Say(markdown(tokens), tokens=(100, tokens)))
        usage = bench.run_on_terminal([*clients[name].ask, "Write a long report."])
        assert "THEEND" in usage.output, usage.output[-600:]
        return usage.cpu

    runs = {name: (name, 20_000) for name in ("agent", "llm", "aichat")}
    runs["agent, 2,000 tokens"] = ("agent", 2_000)
    with serve(context_length=65536) as server:
        clients = bench.clients(server.url, MODEL)
        samples = interleave(runs, cpu, args.repeats or 5)
    table("Streaming 20,000 tokens of Markdown to a terminal, CPU", samples, " s")
    ratio(samples, "agent", "aichat", 0.9)
    ratio(samples, "agent", "agent, 2,000 tokens", 12)


def long_answer(body: dict[str, Any]) -> Say:
    """Long enough that the window is full by the tenth turn."""
    text = "Here is one more plain sentence of the answer. " * 40 + "THEEND"
    return Say(text, piece=40, tokens=(len(json.dumps(body)) // 4, len(text) // 4))


def long_chat(bench: Bench, args: Namespace) -> None:
    def turn_costs() -> Iterator[float]:
        with bench.open(client.chat) as terminal:
            terminal.wait_for(client.prompt)
            for number in range(TURNS):
                before = terminal.cpu_seconds()
                terminal.enter(f"Tell me about topic {number}.")
                terminal.wait_for(b"THEEND")
                terminal.wait_for(client.prompt)
                yield (terminal.cpu_seconds() - before) * 1000

    with serve(responder=long_answer) as server:
        client = bench.clients(server.url, MODEL)["agent"]
        chats = [list(turn_costs()) for _ in range(args.repeats or 1)]
    # A single turn is too short to time well.
    samples = {
        "last turns": [median(costs[-9:]) for costs in chats],
        "turns 6 to 14": [median(costs[5:14]) for costs in chats],
    }
    table(f"A {TURNS}-turn chat at a full window, agent's CPU for a turn", samples, " ms")
    ratio(samples, "last turns", "turns 6 to 14", 2)
