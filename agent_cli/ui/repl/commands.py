"""The table of slash commands. Dispatch, help and completion all read it."""

import difflib
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from agent_cli.backends.ollama_names import short_name
from agent_cli.core.errors import ConfigError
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

KEYS = (
    ("Alt-Enter", "Add a line."),
    ("Ctrl-X Ctrl-E", "Write in $EDITOR."),
    ("Up, Ctrl-R", "Recall or search what you typed before."),
    ("Tab", "Complete a command, name or @path."),
    ("@path", "Attach a document or an image."),
    ("Ctrl-C", "Stop the turn. The chat is kept."),
)


def _first(words: Callable[[State], Iterable[str]]) -> Choices:
    return lambda state, typed: () if typed else words(state)


def _one_of(*words: str) -> Choices:
    return _first(lambda _: words)


@dataclass(frozen=True)
class Command:
    name: str
    arguments: str
    summary: str
    run: Callable[[State, str], None]
    choices: Choices = _one_of()  # noqa: RUF009
    aliases: tuple[str, ...] = ()


def _help(state: State, _: str) -> None:
    rows = [(f"/{each.name} {each.arguments}".strip(), each.summary) for each in COMMANDS]
    print_table(["Type", "To"], [*rows, *KEYS])


def _skills(state: State, _: str) -> None:
    rows = [(f"/{each.name} {each.arguments}".strip(), each.summary) for each in saved(state)]
    if rows:
        print_table(["Type", "For"], rows)
    else:
        say("There are no skills or MCP prompts. A skill goes in ~/.agents/skills/NAME/SKILL.md.")


def saved(state: State) -> Iterator[Command]:
    """Skills and MCP prompts, as commands."""
    return (Command(*each) for each in own.saved(state, BY_NAME))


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
    Command("help", "", "List commands and keys.", _help, aliases=("?",)),
    Command("model", "[NAME]", "List models, or switch.", setup.model, _models, ("models",)),
    Command("tools", "[on|off NAME|reload]", "List or change tools.", setup.tools, _tool_choices),
    Command(
        "docs",
        "[add|remove PATH]",
        "List or change the files to answer from.",
        docs_command.docs,
        docs_command.choices,
    ),
    Command("skills", "", "List skills and MCP prompts.", _skills, aliases=("prompts",)),
    Command("resources", "", "List what MCP servers offer to attach.", own.list_resources),
    Command("memory", "", "List the remembered facts.", own.list_facts),
    Command("remember", "TEXT", "Keep a fact for this chat and later ones.", own.remember),
    Command("forget", "TEXT", "Forget the fact with this text or number.", own.forget),
    Command("system", "[TEXT|clear]", "Show or set the system prompt.", setup.system),
    Command("set", "[NAME VALUE]", "Show options, or set one.", setup.set_option, _options),
    Command("think", "[on|off|show|hide]", "Show or change thinking.", setup.think, _thinking),
    Command("retry", "", "Ask the last question again.", turn.retry),
    Command("undo", "", "Remove the last turn, and restore its files.", turn.undo),
    Command("why", "", "Show the last turn in full.", turn.why),
    Command("last", "", "Show the latest tool results whole.", turn.last),
    Command("copy", "[code]", "Copy the last answer, or its code.", turn.copy, _one_of("code")),
    Command("export", "[FILE]", "Write this chat to a .md or .json file.", session.export),
    Command("sessions", "[TEXT]", "List or search saved chats.", session.sessions),
    Command("resume", "[NAME]", "Go on with a saved chat.", session.resume, _saved),
    Command("clear", "", "Start a new chat.", session.clear, aliases=("new",)),
    Command("compact", "", "Have the model summarise the chat.", turn.compact),
    Command("stats", "", "Show where each step's time went.", turn.stats),
    Command("raw", "", "Show the last request as sent.", turn.raw),
    Command(
        "exit", "", "Leave. So do exit, quit and Ctrl-D.", session.leave, aliases=("quit", "bye")
    ),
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
            raise ConfigError(f"/{command.name} takes nothing after it.")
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
    guess = f"Did you mean /{close[0]}?" if close else f"To send it as a path, write {word}/."
    raise ConfigError(f"Unknown command {word}. {guess} /help lists the commands.")
