"""Real Open WebUI, in headless Chromium, in front of `agent serve` and a real model.

    python benchmarks/serve/open_webui_chat.py --open-webui PATH -m MODEL [--api ollama]

PATH is the `open-webui` command of an environment of its own. This script needs `playwright`, and
`chromium` on the PATH. It asks a tool question, a follow-up and a document question, and exits 1 if
a check fails.
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from processes import agent_serve, free_port, started

TOOL = '''
from pathlib import Path

ORDERS = {"A1002": "shipped, due Friday", "A1003": "waiting for payment"}

def get_order_status(order_id: str) -> str:
    """Look up the status of an order by its ID."""
    with Path(__file__).with_name("ran.txt").open("a") as file:
        file.write(order_id + "\\n")
    return ORDERS.get(order_id, "There is no such order.")
'''
MANIFEST = '[tools]\nget_order_status = { callable = "shop:get_order_status", read_only = true }\n'
POLICY = "# Returns\n\nA customer may return a lamp within 45 days of delivery.\n"
# Each question, and what its reply must show with the progress unfolded.
QUESTIONS = {
    "Where is order A1002?": [r"\[Tool Call\] get_order_status", "Friday"],
    "And order A1003?": [r"\[Tool Call\] get_order_status", "payment"],
    "How many days does a customer have to return a lamp?": ["45", r"Sources: returns\.md"],
}
TURN_SECONDS = 200
CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def start_open_webui(stack: ExitStack, args, folder: Path, url: str) -> str:
    port = free_port()
    env = {
        "DATA_DIR": str(folder / "open-webui"),
        "WEBUI_SECRET_KEY": "only-for-this-run",
        "WEBUI_AUTH": "False",
        "OFFLINE_MODE": "true",
        "ANONYMIZED_TELEMETRY": "false",
        "DO_NOT_TRACK": "true",
        "BYPASS_EMBEDDING_AND_RETRIEVAL": "true",
        "RAG_EMBEDDING_ENGINE": "openai",
        "RAG_OPENAI_API_BASE_URL": url,
        "ENABLE_OLLAMA_API": str(args.api == "ollama"),
        "ENABLE_OPENAI_API": str(args.api == "openai"),
        "ENABLE_PERSISTENT_CONFIG": "false",
        "ENABLE_EVALUATION_ARENA_MODELS": "false",
        # Titles stay on, as the background request that is checked. The others only cost time.
        "ENABLE_TAGS_GENERATION": "false",
        "ENABLE_FOLLOW_UP_GENERATION": "false",
        "OPENAI_API_BASE_URL": url,
        "OPENAI_API_KEY": "none",
        "OLLAMA_BASE_URL": url.removesuffix("/v1"),
        f"{args.api.upper()}_API_CONFIGS": json.dumps({"0": {"headers": {"X-Task": "{{TASK}}"}}}),
    }
    if args.no_builtin_tools:
        env["DEFAULT_MODEL_METADATA"] = json.dumps({"capabilities": {"builtin_tools": False}})
    (folder / "open-webui").mkdir()
    command = [args.open_webui, "serve", "--host", "127.0.0.1", "--port", port]
    site = f"http://127.0.0.1:{port}"
    stack.enter_context(started(command, f"{site}/health", folder / "open-webui.log", env))
    return site


def open_page(stack: ExitStack, site: str) -> Page:
    chromium = stack.enter_context(sync_playwright()).chromium
    browser = chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
    stack.callback(browser.close)
    page = browser.new_page(viewport={"width": 720, "height": 980})
    page.route(lambda url: not url.startswith(site), lambda route: route.abort())
    page.set_default_timeout(90_000)
    page.goto(site)
    page.get_by_role("button", name="Okay, Let's Go!").click()
    return page


def ask(page: Page, question: str, number: int) -> str:
    page.locator("#chat-input").fill(question)
    page.keyboard.press("Enter")
    page.locator(".copy-response-button").nth(number).wait_for(
        state="attached", timeout=TURN_SECONDS * 1000
    )
    reply = page.locator("#response-content-container").nth(number)
    for thought in reply.get_by_text("Thought").all():
        thought.click()
    page.wait_for_timeout(1000)
    return reply.inner_text()


def converse(page: Page, folder: Path) -> dict[str, bool]:
    checks, log = {}, folder / "serve.log"
    for number, (question, patterns) in enumerate(QUESTIONS.items()):
        print(f"> {question}\n{(reply := ask(page, question, number))}\n")
        checks[question] = all(re.search(pattern, reply) for pattern in patterns)
        deadline = time.monotonic() + TURN_SECONDS
        while number == 0 and "background" not in log.read_text() and time.monotonic() < deadline:
            page.wait_for_timeout(500)
    ran = (folder / "ran.txt").read_text().split()
    return checks | {
        f"each call ran once: {ran}": ran == ["A1002", "A1003"],
        "the title was a background request": "background" in log.read_text(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--open-webui", required=True, metavar="PATH")
    parser.add_argument("-m", "--model", required=True)
    parser.add_argument("--host", default="http://127.0.0.1:11434")
    parser.add_argument("--api", choices=("openai", "ollama"), default="openai")
    parser.add_argument("--no-builtin-tools", action="store_true", help="Open WebUI's own")
    parser.add_argument("--picture", type=Path, metavar="FILE")
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "notes").mkdir()
        files = {"shop.py": TOOL, "tools.toml": MANIFEST, "notes/returns.md": POLICY, "ran.txt": ""}
        for name, text in files.items():
            (folder / name).write_text(text)
        options = ["--tools", "tools.toml", "-d", "notes", "--temperature", "0"]
        options += ["--host", args.host, "-m", args.model]
        url, _ = stack.enter_context(agent_serve(folder, *options))
        page = open_page(stack, start_open_webui(stack, args, folder, url))
        try:
            checks = converse(page, folder)
        finally:
            print((folder / "serve.log").read_text())
            if args.picture:
                page.screenshot(path=args.picture)
    for name, passed in checks.items():
        print("ok  " if passed else "FAIL", name)
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
