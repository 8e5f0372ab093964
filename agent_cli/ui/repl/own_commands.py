"""Commands for what the person brings: facts, skills, and the prompts and resources of servers."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from agent_cli.context.attachments import fenced
from agent_cli.core.errors import ConfigError
from agent_cli.core.labels import label
from agent_cli.personal import memory
from agent_cli.tools.toolbox import Offers
from agent_cli.ui.own_setup import print_facts
from agent_cli.ui.repl.chat_state import State
from agent_cli.ui.say import say
from agent_cli.ui.tables import print_table
from agent_cli.ui.text import shorten

if TYPE_CHECKING:
    from mcp.types import Prompt

Saved = tuple[str, str, str, Callable[[State, str], None]]
"""A command's name, arguments and summary, and what runs it."""
_SUMMARY = 70


def list_facts(state: State, _: str) -> None:
    print_facts()


def remember(state: State, text: str) -> None:
    say(label("remembered", fact=memory.remember(text)))
    state.change()


def forget(state: State, text: str) -> None:
    say(label("forgot", fact=memory.forget(text)))
    state.change()


def list_resources(state: State, _: str) -> None:
    rows = [
        (f"@{name}:{uri}", shorten(about, _SUMMARY))
        for name, server in state.chat.runner.toolbox.servers.items()
        for uri, about in server.resources.items()
    ]
    if rows:
        print_table([label("Type in a message"), label("To attach")], rows)
    else:
        say(label("no resources"))


def saved(state: State, commands: Iterable[str]) -> Iterator[Saved]:
    """Skills, and then prompts, which are fetched only if they are reached."""
    taken = set(commands)
    for skill in state.chat.settings.skills:
        name = f"skill:{skill.name}" if skill.name.lower() in taken else skill.name
        taken.add(name.lower())
        yield name, "", shorten(skill.description, _SUMMARY), partial(_use_skill, skill.name)
    for own, server in state.chat.runner.toolbox.servers.items():
        for prompt in server.prompts:
            name = "-".join(prompt.name.split())
            name = f"{'-'.join(own.split())}:{name}" if name.lower() in taken else name
            taken.add(name.lower())
            about = shorten(prompt.description or "", _SUMMARY)
            yield name, _usage(prompt), about, partial(_use_prompt, server, prompt)


def _use_skill(name: str, state: State, words: str) -> None:
    state.send(words, skill=name)


def _use_prompt(server: Offers, prompt: "Prompt", state: State, typed: str) -> None:
    text = server.get_prompt(prompt.name, _arguments(prompt, typed))
    # A prompt may carry a page or a file, so it is outside text like the server's results.
    state.ask(f"Do what this asks.\n\n{fenced(text)}" if server.is_outside_text else text, ())


def _usage(prompt: "Prompt") -> str:
    names = ((each.name.upper(), each.required) for each in prompt.arguments or ())
    return " ".join(name if required else f"[{name}]" for name, required in names)


def _arguments(prompt: "Prompt", typed: str) -> dict[str, str]:
    """`NAME=VALUE` words, or values in order. The last takes all the words that are left."""
    names = {each.name.lower(): each.name for each in prompt.arguments or ()}
    lexer = shlex.shlex(typed.replace("\u3000", " "), posix=True)
    lexer.whitespace_split, lexer.quotes, lexer.escape, lexer.commenters = True, '"', "", ""
    try:
        words = list(lexer)
    except ValueError:
        words = typed.split()
    values, loose = {}, []
    for word in words:
        key, equals, value = word.partition("=")
        if equals and key.lower() in names:
            values[names[key.lower()]] = value
        else:
            loose.append(word)
    free = [name for name in names.values() if name not in values]
    if free and len(loose) > len(free):
        loose[len(free) - 1 :] = [" ".join(loose[len(free) - 1 :])]
    values |= dict(zip(free, loose, strict=False))
    lacks = any(each.required and each.name not in values for each in prompt.arguments or ())
    if lacks or (loose and not free):
        usage = f"/{prompt.name} {_usage(prompt)}".strip()
        raise ConfigError(label("prompt usage", usage=usage))
    return values
