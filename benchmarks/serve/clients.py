"""Real clients hold a chat through `agent serve` and a real model: a tool call, then a follow-up.

    python benchmarks/serve/clients.py -m MODEL [--only CLIENT]

Each does so with a tool of its own, and with the server's. `ollama run` has no tools of its own,
and is run where it is on the PATH. Exits 1 if a chat fails.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pexpect
from processes import ROOT, agent_serve

sys.path.insert(0, str(ROOT))

from tests.serve.real_clients import CLIENTS

QUESTIONS = {"How many lamps are in stock?": "26", "And how many chairs?": "71"}
TOOL = '''
def get_stock(product: str) -> str:
    """Count the units of a product in stock."""
    counts = {"lamp": "26 units", "chair": "71 units"}
    return counts.get(product.lower().removesuffix("s"), "There is no such product.")
'''
MANIFEST = '[tools]\nget_stock = { callable = "shop:get_stock", read_only = true }\n'


def with_ollama_run(root, model, tools, questions):
    env = os.environ | {"OLLAMA_HOST": root, "OLLAMA_NOHISTORY": "1"}
    with pexpect.spawn("ollama", ["run", model], env=env, encoding="utf-8", timeout=120) as chat:
        chat.expect("Send a message")
        for question in questions:
            chat.send(f"{question}\r")
            chat.expect("Send a message")
            shown = re.sub(r"\x1b\[[?\d;]*\w|[\u2800-\u28ff]", "", chat.before)
            yield shown.rpartition("done thinking.")[2].removesuffix(">>> ").strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("-m", "--model", required=True)
    parser.add_argument("--host", default="http://127.0.0.1:11434")
    parser.add_argument("--only", action="append", metavar="CLIENT")
    args = parser.parse_args()
    exec(TOOL, shop := {})
    command = {"ollama-run": with_ollama_run} if shutil.which("ollama") else {}
    sides = [
        ("its own tool", ["--no-tools"], [shop["get_stock"]], CLIENTS),
        ("the server's tool", ["--tools", "tools.toml"], [], CLIENTS | command),
    ]
    passed = []
    with tempfile.TemporaryDirectory() as place:
        os.environ["LLM_USER_PATH"] = place
        Path(place, "shop.py").write_text(TOOL)
        Path(place, "tools.toml").write_text(MANIFEST)
        for side, options, tools, clients in sides:
            options += ["--host", args.host, "-m", args.model, "--temperature", "0"]
            with agent_serve(Path(place), *options) as (url, _):
                for name in (name for name in clients if name in (args.only or clients)):
                    chat = clients[name](url.removesuffix("/v1"), args.model, tools, QUESTIONS)
                    answers = list(chat)
                    passed.append(all(map(str.count, answers, QUESTIONS.values())))
                    print("ok  " if passed[-1] else "FAIL", f"{name}, {side}:", answers, flush=True)
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
