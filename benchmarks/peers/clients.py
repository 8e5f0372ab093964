"""Each client, set up with the same one tool, and ways to measure it."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers.terminal import Command, Terminal

HERE = Path(__file__).parent
TOOL = HERE / "order_tool.py"
EARLIER = "agent, earlier"
LINE_EDITOR_READY = rb"\x1b\[\?2004h"
AICHAT_TOOL = '#!/bin/sh\n: >> "$BENCH_CALLED"\necho shipped > "$LLM_OUTPUT"\n'


@dataclass(frozen=True)
class Client:
    ask: Command
    """The command for one question, which goes last."""
    chat: Command | None = None
    prompt: bytes = LINE_EDITOR_READY


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu: float
    megabytes: float
    output: str
    failed: bool = False


class Bench:
    """A scratch folder that holds every client's configuration and records."""

    def __init__(self, folder: Path, programs: dict[str, Path]) -> None:
        self.folder = folder
        self.programs = programs
        self.called = folder / "called"
        ignored = ("AGENT_", "OLLAMA_", "OPENAI_", "PYTHON", "NO_COLOR")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(ignored)} | {
            "AGENT_HOME": str(folder / "agent"),
            "LLM_USER_PATH": str(folder / "llm"),
            "AICHAT_CONFIG_DIR": str(folder / "aichat"),
            "BENCH_CALLED": str(self.called),
            "NO_PROXY": "127.0.0.1,localhost",
            "TERM": "xterm-256color",
        }

    def clients(self, host: str, model: str) -> dict[str, Client]:
        self.env["OLLAMA_HOST"] = host
        manifest = self.folder / "order.toml"
        manifest.write_text(f'[tools]\nget_order_status = "{TOOL}:get_order_status"\n')
        self._configure_aichat(host, model)
        agent, llm, aichat = (self.programs[name] for name in ("agent", "llm", "aichat"))
        plain = ["-m", model, "--temperature", "0"]
        ours = [*plain, "--tools", manifest]
        llms = ["-m", f"ollama/{model}", "--functions", TOOL, "-o", "temperature", "0"]
        clients = {
            "agent": Client([agent, "ask", *ours], [agent, *ours]),
            "agent, default tools": Client([agent, "ask", *plain], [agent, *plain]),
            "llm": Client([llm, *llms, "--td", "-n"], [llm, "chat", *llms], rb"\n> "),
            "aichat": Client([aichat], [aichat]),
            "urllib": Client([agent.with_name("python"), HERE / "urllib_loop.py", host, model]),
        }
        if earlier := self.programs.get(EARLIER):
            clients[EARLIER] = Client([earlier, "ask", *ours], [earlier, *ours])
        return clients

    def run(self, command: Command, *, check: bool = True) -> Usage:
        """With no terminal."""
        done = subprocess.run(
            self._metered(command),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env=self.env,
            cwd=self.folder,
        )
        if check and done.returncode:
            sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
        return self._usage(done.stdout, failed=done.returncode != 0)

    def run_on_terminal(self, command: Command) -> Usage:
        with self.open(self._metered(command)) as terminal:
            return self._usage(terminal.read_to_end())

    def open(self, command: Command) -> Terminal:
        return Terminal(command, self.env, self.folder)

    def _metered(self, command: Command) -> Command:
        return [sys.executable, "-IS", HERE / "meter.py", self.folder / "usage", *command]

    def _usage(self, output: str, failed: bool = False) -> Usage:
        return Usage(*map(float, (self.folder / "usage").read_text().split()), output, failed)

    def _configure_aichat(self, host: str, model: str) -> None:
        functions = self.folder / "aichat" / "functions"
        (functions / "bin").mkdir(parents=True, exist_ok=True)
        (functions / "bin" / "get_order_status").write_text(AICHAT_TOOL)
        (functions / "bin" / "get_order_status").chmod(0o755)
        spec = subprocess.check_output([sys.executable, HERE / "urllib_loop.py", "--spec"])
        (functions / "functions.json").write_bytes(spec)
        client = {"type": "openai-compatible", "name": "local", "api_base": f"{host}/v1"}
        config = {
            "model": f"local:{model}",
            "temperature": 0,
            "use_tools": "get_order_status",
            "clients": [{**client, "models": [{"name": model, "supports_function_calling": True}]}],
        }
        (functions.parent / "config.yaml").write_text(json.dumps(config))
