"""From a manifest's entry to a tool."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from agent_cli.core.errors import ConfigError
from agent_cli.core.toolkit import traits_of
from agent_cli.tools import neighbours
from agent_cli.tools.affinity import owning_thread
from agent_cli.tools.entries import Entry, expand_variables, located
from agent_cli.tools.importing import import_callable
from agent_cli.tools.lane import Lane
from agent_cli.tools.own_code import OURS
from agent_cli.tools.own_process import keep_stoppable
from agent_cli.tools.tool import Tool

_HANDLED_HERE = ("callable", "enabled", "isolate", "settings")
# Python's words for what `signal.signal` and `asyncio.get_event_loop` need.
_NEEDS_MAIN_THREAD = ("main thread", "no current event loop")

_lanes: dict[Path, Lane] = {}
"""By the manifest's folder, whose modules may share what one of them has opened."""


def load_tool(entry: Entry) -> Tool:
    if entry.options["callable"].startswith(f"{OURS}."):
        tool = load_here(entry)
    else:
        tool = _load_on(_lanes.setdefault(entry.folder.resolve(), Lane()), entry)
    if entry.options.get("isolate"):
        from agent_cli.tools.isolation import run_isolated

        tool = replace(tool, run=partial(run_isolated, entry), lane=Lane(), thread=None)
    return tool


def load_here(entry: Entry) -> Tool:
    """Import it in this thread, whatever `isolate` says."""
    return _tool(entry, _function(entry))


def forget_user_code() -> None:
    """Make the next load read edited modules, and leave any stuck thread behind."""
    neighbours.forget_user_modules()
    for folder, lane in _lanes.copy().items():
        if lane.is_stuck:
            del _lanes[folder]


def _load_on(lane: Lane, entry: Entry) -> Tool:
    keep_stoppable()
    try:
        function = lane.run(partial(_function, entry))
    except ConfigError as error:
        if not any(words in str(error) for words in _NEEDS_MAIN_THREAD):
            raise
        function = _function(entry)
    tool = _tool(entry, function)
    return replace(
        tool, lane=lane, thread=tool.thread or lane.run(partial(owning_thread, function))
    )


def _function(entry: Entry) -> Callable[..., Any]:
    with located(entry.manifest, f"tool `{entry.name}`"):
        return import_callable(entry.options["callable"], entry.folder)


def _tool(entry: Entry, function: Callable[..., Any]) -> Tool:
    with located(entry.manifest, f"tool `{entry.name}`"):
        return Tool.from_function(
            function,
            # With no manifest, `@tool(name=...)` is the only way to rename one.
            name=traits_of(function).name or entry.name
            if entry.manifest.suffix == ".py"
            else entry.name,
            settings=expand_variables(entry.options.get("settings", {})),
            folder=entry.folder,
            **{key: value for key, value in entry.options.items() if key not in _HANDLED_HERE},
        )
