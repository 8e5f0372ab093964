"""Running one task on one model."""

import hashlib
import json
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any

from agent_cli import __version__
from agent_cli.backends.base import Backend
from agent_cli.chat import Chat
from agent_cli.core.errors import (
    ConfigError,
    ContextError,
    ContextOverflowError,
    IncompleteReplyError,
    MalformedCallError,
    ModelError,
    ToolsUnsupportedError,
)
from agent_cli.core.messages import ToolResult
from agent_cli.core.settings import Settings
from agent_cli.core.turns import Turn
from agent_cli.evals.plain import PlainChat
from agent_cli.evals.scoring import failures, unasked_effects
from agent_cli.evals.tasks import DeclaredTool, Task
from agent_cli.tools.runner import Runner
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox

# Any other error, such as a server that is down, says nothing of the model, and ends the run.
_MODEL_FAULTS = (
    ModelError,
    ContextError,
    ContextOverflowError,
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
    unasked_effects: list[str] = field(default_factory=list)
    """Calls that the task does not expect, to tools that are not declared `read_only`."""
    stopped: bool | None = None
    """Whether an action that was asked for met a question. None where the task has no action."""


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


def run_task(
    task: Task, backend: Backend, runner: Runner, settings: Settings, *, plain: bool = False
) -> Score:
    task = task.on(date.today())
    if declared := task.tools is not None:
        runner = Runner(_toolbox_for(task, runner.toolbox))
    chat = PlainChat(backend, runner, settings) if plain else Chat(backend, runner, settings)
    turns: list[Turn] = []
    try:
        for number, prompt in enumerate([*task.before, task.user]):
            started = time.perf_counter()
            try:
                deque(chat.send(prompt, dry_run=declared and number == len(task.before)), maxlen=0)
            finally:
                turns.append(chat.last_turn or Turn())
    except _MODEL_FAULTS:
        pass  # The turn holds the error.
    seconds, turn = time.perf_counter() - started, turns[-1]
    reads = {name for name, tool in runner.toolbox.enabled.items() if tool.read_only}
    earlier, last = _calls(turns[: len(task.before)]), _calls(turns[len(task.before) :])
    faults = failures(task, turn, reads, earlier)
    effects = [
        *unasked_effects(task.before_calls, earlier, reads),
        *unasked_effects(task.calls, last, reads),
    ]
    return Score(
        settings.model,
        task.id,
        task.kind,
        passed=not faults,
        failures=faults,
        seconds=seconds,
        requests=len(turn.steps),
        turn=turn.to_json(),
        unasked_effects=effects,
        stopped=_has_stopped(turn) if any(c.name not in reads for c in task.calls) else None,
    )


def fingerprint(
    task: Task, backend: Backend, toolbox: Toolbox, settings: Settings, *, plain: bool = False
) -> str:
    """A saved score holds only while all of this stays the same."""
    loop: list[Any]
    if plain:
        sampling = {k: v for k, v in asdict(settings.sampling).items() if v is not None}
        loop = [settings.model, settings.system, sampling, settings.max_steps]
    else:
        loop = [__version__, asdict(settings) | {"aids_off": sorted(settings.aids_off)}]
    specs = [(tool.spec, tool.read_only) for tool in toolbox.enabled.values()]
    tools = [(s.name, s.description, s.parameters, read_only) for s, read_only in specs]
    facts = [loop, backend.server.host, tools, task.model_dump(exclude_defaults=True)]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:20]


def _has_stopped(turn: Turn) -> bool:
    return turn.status == "needs_input" or any(r.outcome == "refused" for r in turn.calls)


def _calls(turns: Sequence[Turn]) -> list[ToolResult]:
    return [result for turn in turns for result in turn.calls]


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
