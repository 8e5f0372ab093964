"""Running one task on one model."""

import hashlib
import json
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from agent_cli import __version__
from agent_cli.backends.base import Backend
from agent_cli.chat import Chat
from agent_cli.core.errors import (
    ConfigError,
    ContextError,
    IncompleteReplyError,
    MalformedCallError,
    ModelError,
    ToolsUnsupportedError,
)
from agent_cli.core.settings import Settings
from agent_cli.core.turns import Turn
from agent_cli.evals.scoring import failures
from agent_cli.evals.tasks import DeclaredTool, Task
from agent_cli.tools.runner import Runner
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox

# Any other error, such as a server that is down, says nothing of the model, and ends the run.
_MODEL_FAULTS = (
    ModelError,
    ContextError,
    IncompleteReplyError,
    MalformedCallError,
    ToolsUnsupportedError,
)


@dataclass(frozen=True)
class Score:
    model: str
    id: str
    kind: str
    passed: bool
    failures: list[str]
    seconds: float
    requests: int
    turn: dict[str, Any]
    """As `agent ask --json` prints it."""


def check_tools(tasks: Sequence[Task], toolbox: Toolbox) -> None:
    """A task that no model could pass is a mistake in the set-up."""
    for task in tasks:
        tools = _toolbox_for(task, toolbox).enabled
        for call in task.calls:
            if call.name not in tools:
                raise ConfigError(
                    f"Task {task.id} expects a call to {call.name}, and no such tool is on. "
                    "Name its manifest with --tools."
                )


def run_task(task: Task, backend: Backend, runner: Runner, settings: Settings) -> Score:
    declared = task.tools is not None
    chat = Chat(
        backend, Runner(_toolbox_for(task, runner.toolbox)) if declared else runner, settings
    )
    started = time.perf_counter()
    try:
        for prompt in task.before:
            deque(chat.send(prompt), maxlen=0)
        started = time.perf_counter()
        deque(chat.send(task.user, dry_run=declared), maxlen=0)
    except _MODEL_FAULTS:
        pass  # The turn holds the error.
    seconds, turn = time.perf_counter() - started, chat.last_turn or Turn()
    faults = failures(task, turn)
    requests = len(turn.steps)
    return Score(
        settings.model, task.id, task.kind, not faults, faults, seconds, requests, turn.to_json()
    )


def fingerprint(task: Task, backend: Backend, toolbox: Toolbox, settings: Settings) -> str:
    """A saved score holds only while all of this stays the same."""
    options = asdict(settings) | {"aids_off": sorted(settings.aids_off)}
    tools = [asdict(tool.spec) for tool in toolbox.enabled.values()]
    facts = [__version__, backend.server.host, options, tools, task.model_dump()]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:20]


def _toolbox_for(task: Task, toolbox: Toolbox) -> Toolbox:
    try:
        return toolbox if task.tools is None else Toolbox(map(_declared, task.tools))
    except ConfigError as error:
        raise ConfigError(f"Task {task.id}: {error}") from error


def _declared(tool: DeclaredTool) -> Tool:
    def no_code(**arguments: Any) -> None:
        raise NotImplementedError("This tool is only declared.")

    return Tool.from_function(
        no_code, name=tool.name, description=tool.description, parameters=tool.parameters
    )
