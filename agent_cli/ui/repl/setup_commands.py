"""Commands that change how the model is asked."""

import unicodedata
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from agent_cli.backends.ollama_names import short_name
from agent_cli.config import parse_option
from agent_cli.core.errors import ConfigError
from agent_cli.core.labels import label
from agent_cli.core.settings import Settings
from agent_cli.engine.choice import named_model
from agent_cli.tools import mcp_config
from agent_cli.tools.lookup import as_found, still_trusted
from agent_cli.tools.manifest import reload_manifest
from agent_cli.tools.toolbox import Toolbox
from agent_cli.tools.trust import TrustGate
from agent_cli.ui.questions import confirm
from agent_cli.ui.repl.chat_state import State
from agent_cli.ui.say import say
from agent_cli.ui.tables import print_table
from agent_cli.ui.text import printable

THINK_LEVELS = ("on", "off", "low", "medium", "high", "max")
_TURN_OPTIONS = ("max_steps", "calling", "tool_choice")
_READ_AFRESH = ("num_ctx", "think", "keep_alive", "calling")
_DESCRIPTION_LENGTH = 70


def model(state: State, name: str) -> None:
    chat = state.chat
    if name:
        state.change(model=named_model(chat.backend, name))
        say(label("using", what=chat.settings.model))
        return
    say(label("model hint", model=chat.settings.model))
    rows = [
        (
            short_name(each.name),
            each.parameters,
            each.capabilities and _yes_no("tools" in each.capabilities),
            None if each.loaded is None else _yes_no(each.loaded),
        )
        for each in chat.backend.models()
    ]
    print_table([label("Model"), label("Parameters"), label("Tools"), label("Loaded")], rows)


def tools(state: State, argument: str) -> None:
    toolbox = state.chat.runner.toolbox
    match _words(argument):
        case [] | ["list"]:
            _list_tools(toolbox)
        case ["on" | "off" as word, *names] if names:
            _switch_tools(state, names, on=word == "on")
        case ["reload"]:
            _reload_tools(state)
        case _:
            raise ConfigError(label("tools usage"))


def system(state: State, text: str) -> None:
    if not text:
        print(printable(state.chat.settings.system or label("no system")))
        return
    clears = _words(text) in (["clear"], ["off"], ["none"])
    state.change(system=None if clears else text)
    say(label("system cleared" if clears else "system set"))


def set_option(state: State, argument: str) -> None:
    options = option_values(state.chat.settings)
    if not argument:
        rows = [(name, "default" if value is None else value) for name, value in options.items()]
        print_table([label("Option"), label("Value")], rows)
        return
    name, *values = _words(argument.replace("=", " ").replace("＝", " ")) or [""]
    name = name.lstrip("-").replace("-", "_")
    if name not in options or len(values) != 1:
        raise ConfigError(label("set usage", names=", ".join(options)))
    default = option_values(Settings())[name]
    if name == "tool_choice":
        values = [_spelled(state.chat.runner.toolbox, values[0])]
    _apply(state, name, default if values[0] == "default" else parse_option(name, values[0]))
    say(label("option set", name=name, value=values[0]))


def think(state: State, argument: str) -> None:
    match _words(argument):
        case [level] if level in THINK_LEVELS:
            _apply(state, "think", {"on": True, "off": False}.get(level, level))
            say(label("think set", level=level))
        case ["hide"]:
            state.show_thinking = False
            say(label("think hidden"))
        case ["show"]:
            state.show_thinking = True
            say(label("think shown"))
            print(printable(state.thinking), end="")
        case []:
            print(printable(state.thinking) or label("no thinking") + "\n", end="")
        case _:
            raise ConfigError(label("think usage", levels=", ".join(THINK_LEVELS)))


def option_values(settings: Settings) -> dict[str, object]:
    return asdict(settings.sampling) | {name: getattr(settings, name) for name in _TURN_OPTIONS}


def _apply(state: State, name: str, value: Any) -> None:
    settings, change = state.chat.settings, {name: value}
    if name not in _TURN_OPTIONS:
        change = {"sampling": replace(settings.sampling, **change)}
    state.chat.settings = replace(settings, **change)
    if name in _READ_AFRESH:
        state.change()


def _list_tools(toolbox: Toolbox) -> None:
    enabled = toolbox.enabled
    rows = [
        (
            name,
            label("on" if name in enabled else "off"),
            tool.approval,
            _gist(tool.spec.description),
        )
        for name, tool in toolbox.all.items()
    ]
    if rows:
        print_table([label("Tool"), label("State"), label("Approval"), label("Description")], rows)
    if spare := toolbox.spare:
        say(label("spare tools", names=", ".join(spare)))
    say(label("tools hint"))
    _warn_of(toolbox)


def _switch_tools(state: State, names: list[str], *, on: bool) -> None:
    toolbox = state.chat.runner.toolbox
    names = [_spelled(toolbox, name) for name in names]
    for name in names:
        toolbox.get(name)  # A slip in one name switches none.
    for name in names:
        toolbox.switch(name, on=on)
    state.use_tools(toolbox)
    say(label("turned", state=label("on" if on else "off"), names=", ".join(names)))


def _reload_tools(state: State) -> None:
    old = state.chat.runner.toolbox
    if old.manifest is None:
        raise ConfigError(label("no manifest"))
    config = Path(mcp_config.FILE_NAME).absolute()
    has_config = config.is_file() and config != old.manifest
    gate = TrustGate(confirm, [as_found(config)] if has_config else [])
    if not still_trusted(old.manifest, gate, found=state.recorder.setup.manifest_found):
        raise ConfigError(label("not reloaded", path=old.manifest))
    try:
        has_config = has_config and still_trusted(config, gate, found=True)
    except ConfigError as error:
        has_config = False
        say(label("skipped", name=config.name, error=error), "warning")
    new = reload_manifest(old, config if has_config else None)
    state.use_tools(new)
    say(label("reloaded", path=new.manifest, n=len(new.enabled)))
    _warn_of(new)


def _spelled(toolbox: Toolbox, word: str) -> str:
    """A tool's name in its own letter case."""
    return next((name for name in toolbox.all if name.lower() == word), word)


def _warn_of(toolbox: Toolbox) -> None:
    for warning in toolbox.warnings:
        say(warning, "warning")


def _gist(description: str) -> str:
    line = description.strip().partition("\n")[0].partition(". ")[0].removesuffix(".")
    return line if len(line) <= _DESCRIPTION_LENGTH else f"{line[:_DESCRIPTION_LENGTH]}…"


def _words(argument: str) -> list[str]:
    return unicodedata.normalize("NFKC", argument).lower().replace(",", " ").split()


def _yes_no(fact: bool) -> str:
    return label("yes" if fact else "no")
