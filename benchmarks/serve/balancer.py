"""Two copies behind the manual's nginx, in front of two model servers, while one copy is killed.

    python benchmarks/serve/balancer.py --nginx PATH [--chats 510] [--clients 8]

Each chat is two turns: an action, and a follow-up that only the action's result can answer. The
model servers are scripted. A copy gets SIGKILL a third of the way in, and is started again.
Exits 1 if a check fails.
"""

import argparse
import json
import os
import re
import secrets
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
import openai
from processes import ROOT, free_port, started

sys.path.insert(0, str(ROOT))

from tests.scripted import MODEL, Say, ScriptedServer

MODEL_SECONDS = 0.1
KEY, SECRET = secrets.token_hex(24), secrets.token_hex(32)
TOOL = '''
import os
from pathlib import Path

def close_ticket(ticket: str) -> str:
    """Close a ticket."""
    receipt = f"R{os.urandom(6).hex()}"
    with Path(__file__).with_name("ran.txt").open("a") as file:
        file.write(f"{ticket} {receipt}\\n")
    return f"{ticket} is closed, with the receipt {receipt}"
'''


def model(body):
    """It closes the ticket whenever it sees no receipt, so a lost result means a second run."""
    seen = json.dumps(body["messages"])
    ticket, receipt = re.search(r"T\d+", seen)[0], re.search(r"R[0-9a-f]{12}", seen)
    if not receipt:
        return Say(calls=[("close_ticket", {"ticket": ticket})], wait=MODEL_SECONDS)
    is_first = body["messages"][-1]["role"] == "tool"
    return Say(f"{ticket} is closed." if is_first else receipt[0], wait=MODEL_SECONDS)


def chat(client: openai.OpenAI, ticket: str) -> list[tuple[str, str] | None]:
    """For each turn its answer and the copy that gave it, or None for an error."""
    messages, turns = [], []
    for question in (f"Close {ticket}.", "What is the receipt?"):
        messages.append({"role": "user", "content": question})
        try:
            raw = client.chat.completions.with_raw_response.create(model=MODEL, messages=messages)
        except (openai.APIError, httpx.HTTPError):
            return [*turns, None]
        messages.append(message := raw.parse().choices[0].message)
        turns.append((message.content.partition("\n")[0], raw.headers["x-copy"].split()[-1]))
    return turns


def nginx_settings(folder: Path, port: int, copies: list[int]) -> Path:
    page = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
    recipe = re.search(r"```nginx\n(.*?)```", page, re.DOTALL)[1]
    for shown, used in zip((8765, 8766, 8767), (port, *copies), strict=True):
        recipe = recipe.replace(f"127.0.0.1:{shown}", f"127.0.0.1:{used}")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    places = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    recipe = recipe.replace("proxy_pass", "add_header X-Copy $upstream_addr; proxy_pass")
    settings = (
        f"daemon off; pid {folder}/pid; events {{}} http {{ access_log off; {places} {recipe} }}"
    )
    user = "user root; " if os.getuid() == 0 else ""
    (folder / "nginx.conf").write_text(f"{user}{settings}")
    return folder / "nginx.conf"


def run(args, folder: Path, stack: ExitStack) -> list:
    (folder / "tickets.py").write_text(TOOL)
    (folder / "tools.toml").write_text('[tools]\nclose_ticket = "tickets:close_ticket"\n')
    port, ports = free_port(), [free_port(), free_port()]
    models = [stack.enter_context(ScriptedServer(responder=model, record=False)) for _ in ports]

    def start(at: int, name: str):
        address = f"127.0.0.1:{ports[at]}"
        command = [sys.executable, "-P", "-m", "agent_cli", "serve", "--listen", address]
        command += ["--tools", "tools.toml", "--host", models[at].url, "--calling", "native"]
        env = {"AGENT_HOME": str(folder / name), "AGENT_SERVE_KEY": KEY}
        env["AGENT_SERVE_SECRET"] = SECRET
        log = folder / f"{name}.log"
        return stack.enter_context(started(command, f"http://{address}/health", log, env))

    doomed, _ = start(0, "first"), start(1, "second")
    command = [args.nginx, "-e", "stderr", "-p", folder, "-c", nginx_settings(folder, port, ports)]
    stack.enter_context(started(command, f"http://127.0.0.1:{port}/health", folder / "nginx.txt"))
    # It keeps the package's own retries, which are one way for an action to run twice.
    client = stack.enter_context(openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key=KEY))
    with ThreadPoolExecutor(args.clients) as pool:
        chats = [pool.submit(chat, client, f"T{number}") for number in range(args.chats)]
        chats[args.chats // 3].result()
        while not models[0].open_chats:
            time.sleep(0.001)
        doomed.kill()
        doomed.wait()
        start(0, "restarted")
    return [each.result() for each in chats]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--nginx", default="nginx", metavar="PATH")
    parser.add_argument("--chats", type=int, default=510)
    parser.add_argument("--clients", type=int, default=8)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as place, ExitStack() as stack:
        folder = Path(place)
        chats = run(args, folder, stack)
        ran = [line.split() for line in (folder / "ran.txt").read_text().splitlines()]
        logs = {log.stem: log.read_text() for log in folder.glob("*.log")}
    receipts, outcomes = dict(ran), Counter()
    for number, turns in enumerate(chats):
        right = (f"T{number} is closed.", receipts.get(f"T{number}"))
        for turn, wanted in zip(turns, right, strict=False):
            outcomes["error" if not turn else "right" if turn[0] == wanted else "wrong"] += 1
    crossed = sum(all(turns) and turns[0][1] != turns[1][1] for turns in chats)
    print(f"{outcomes.total():,} turns: {dict(outcomes)}. Follow-ups on the other copy: {crossed}")
    print("Answered by each copy:", {name: log.count("answered") for name, log in logs.items()})
    checks = {
        "every answer is its own chat's": not outcomes["wrong"],
        "no action ran twice": len(ran) == len(receipts),
        "only turns on the killed copy failed": outcomes["error"] <= args.clients,
        "follow-ups landed on the other copy": crossed > 0,
        "the restarted copy took turns": "answered" in logs["restarted"],
        "no traceback": "Traceback" not in "".join(logs.values()),
    }
    for name, passed in checks.items():
        print("ok  " if passed else "FAIL", name)
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
