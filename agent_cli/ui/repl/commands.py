"""The table of slash commands. Dispatch, help and completion all read it."""

import difflib
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from agent_cli.backends.ollama_names import short_name
from agent_cli.core.errors import ConfigError
from agent_cli.core.labels import label
from agent_cli.ui.repl import docs_command
from agent_cli.ui.repl import own_commands as own
from agent_cli.ui.repl import session_commands as session
from agent_cli.ui.repl import setup_commands as setup
from agent_cli.ui.repl import turn_commands as turn
from agent_cli.ui.repl.chat_state import State
from agent_cli.ui.say import say
from agent_cli.ui.tables import print_table

Choices = Callable[[State, list[str]], Iterable[str]]
"""What may come after the words that have been typed behind a command."""

KEYS = ("Alt-Enter", "Ctrl-X Ctrl-E", "Up, Ctrl-R", "Tab", "@path", "Ctrl-C")


def _first(words: Callable[[State], Iterable[str]]) -> Choices:
    return lambda state, typed: () if typed else words(state)


def _one_of(*words: str) -> Choices:
    return _first(lambda _: words)


@dataclass(frozen=True)
class Command:
    name: str
    arguments: str
    run: Callable[[State, str], None]
    choices: Choices = _one_of()  # noqa: RUF009
    aliases: tuple[str, ...] = ()
    description: str | None = None
    """That of a skill or a prompt. Ours are among the labels."""

    @property
    def summary(self) -> str:
        return label(f"/{self.name}") if self.description is None else self.description

    @property
    def row(self) -> tuple[str, str]:
        return f"/{self.name} {self.arguments}".strip(), self.summary


def _help(state: State, _: str) -> None:
    rows = [each.row for each in COMMANDS]
    print_table([label("Type"), label("To")], [*rows, *((keys, label(keys)) for keys in KEYS)])


def _skills(state: State, _: str) -> None:
    rows = [each.row for each in saved(state)]
    if rows:
        print_table([label("Type"), label("For")], rows)
    else:
        say(label("no skills"))


def saved(state: State) -> Iterator[Command]:
    """Skills and MCP prompts, as commands."""
    for name, arguments, description, run in own.saved(state, BY_NAME):
        yield Command(name, arguments, run, description=description)


def _tool_choices(state: State, typed: list[str]) -> Iterable[str]:
    toolbox = state.chat.runner.toolbox
    if typed[:1] == ["on"]:
        return [name for name in (*toolbox.all, *toolbox.spare) if name not in toolbox.enabled]
    return toolbox.enabled if typed[:1] == ["off"] else () if typed else ("on", "off", "reload")


_models = _first(lambda state: [short_name(each.name) for each in state.chat.backend.models()])
_options = _first(lambda state: setup.option_values(state.chat.settings))
_saved = _first(session.saved_names)
_thinking = _one_of("show", "hide", *setup.THINK_LEVELS)

COMMANDS = (
    Command("help", "", _help, aliases=("?",)),
    Command("model", "[NAME]", setup.model, _models, ("models",)),
    Command("tools", "[on|off NAME|reload]", setup.tools, _tool_choices),
    Command("docs", "[add|remove PATH]", docs_command.docs, docs_command.choices),
    Command("skills", "", _skills, aliases=("prompts",)),
    Command("resources", "", own.list_resources),
    Command("memory", "", own.list_facts),
    Command("remember", "TEXT", own.remember),
    Command("forget", "TEXT", own.forget),
    Command("system", "[TEXT|clear]", setup.system),
    Command("set", "[NAME VALUE]", setup.set_option, _options),
    Command("think", "[on|off|show|hide]", setup.think, _thinking),
    Command("retry", "", turn.retry),
    Command("undo", "", turn.undo),
    Command("why", "", turn.why),
    Command("last", "", turn.last),
    Command("copy", "[code]", turn.copy, _one_of("code")),
    Command("export", "[FILE]", session.export),
    Command("sessions", "[TEXT]", session.sessions),
    Command("resume", "[NAME]", session.resume, _saved),
    Command("clear", "", session.clear, aliases=("new",)),
    Command("compact", "", turn.compact),
    Command("stats", "", turn.stats),
    Command("raw", "", turn.raw),
    Command("exit", "", session.leave, aliases=("quit", "bye")),
)
BY_NAME = {name: each for each in COMMANDS for name in (each.name, *each.aliases)}


def parse(line: str, more: Iterable[Command] = ()) -> tuple[Command, str] | None:
    """The command and its argument, or None for a message, such as one that starts with a path."""
    first, argument = [*line.strip().split(maxsplit=1), "", ""][:2]
    word = unicodedata.normalize("NFKC", first)
    if word.lower() in ("exit", "quit") and not argument:
        return BY_NAME["exit"], ""
    if not re.fullmatch(r"/([\w:.-]*|\?)", word):
        return None
    name = word[1:].lower()
    if command := BY_NAME.get(name if name or argument else "help"):
        if argument and not command.arguments and command.name != "help":
            raise ConfigError(label("takes nothing", name=command.name))
        return command, argument
    known = list(BY_NAME)
    for each in more:
        if each.name.lower() == name:
            return each, argument
        known.append(each.name)
    close = difflib.get_close_matches(name, known, 1)
    # The pathlib form raises for a long name.
    if os.path.exists(word) or not (close or re.fullmatch("[a-z-]*", name)):  # noqa: PTH110
        return None
    guess = label("did you mean", name=close[0]) if close else label("as a path", word=word)
    raise ConfigError(label("unknown command", word=word, guess=guess))
