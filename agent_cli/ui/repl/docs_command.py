"""`/docs`: the folders and files that a chat answers from."""
# os.path takes any text, where pathlib raises for a long name or an unknown user.
# ruff: noqa: PTH100, PTH110, PTH111, PTH119

import os
import unicodedata
from collections.abc import Iterable

from agent_cli.core.errors import ConfigError
from agent_cli.core.labels import label
from agent_cli.ui.repl.chat_state import State
from agent_cli.ui.say import say
from agent_cli.ui.text import one_line, with_tilde

_REMOVE = ("remove", "rm", "off")


def docs(state: State, argument: str) -> None:
    verb, rest = [*argument.strip().split(maxsplit=1), "", ""][:2]
    verb = unicodedata.normalize("NFKC", verb).lower()
    if verb in ("", "list") and not rest:
        _list(state)
    elif verb == "clear" and not rest:
        state.change(docs=())
        say(label("docs cleared"))
    elif verb in ("add", *_REMOVE) and not rest:
        raise ConfigError(label("docs needs path", verb=verb))
    elif verb in _REMOVE:
        _remove(state, rest)
    else:
        _add(state, rest if verb == "add" else argument.strip())


def choices(state: State, typed: list[str]) -> Iterable[str]:
    """Paths to add are completed from the disk, as an `@path` is."""
    if not typed:
        return ("add", "remove", "clear")
    return map(with_tilde, state.chat.settings.docs) if typed[-1] in _REMOVE else ()


def _list(state: State) -> None:
    if not state.chat.settings.docs:
        say(label("no docs"))
        return
    for path in state.chat.settings.docs:
        print(one_line(with_tilde(path)))
    say(label("docs hint"))


def _add(state: State, typed: str) -> None:
    path = next((each for each in _readings(typed) if os.path.exists(each)), None)
    if path is None:
        raise ConfigError(label("no such docs", path=typed))
    if _listed(state, [path]):
        say(label("docs in use", path=with_tilde(path)))
        return
    state.change(docs=(*state.chat.settings.docs, path))
    say(label("docs added", path=with_tilde(path)))


def _remove(state: State, typed: str) -> None:
    now = state.chat.settings.docs
    by_name = [path for path in now if os.path.basename(path) == typed.rstrip("/")]
    found = _listed(state, _readings(typed)) or by_name
    if len(found) != 1:
        raise ConfigError(label("docs not listed", path=typed))
    state.change(docs=tuple(path for path in now if path != found[0]))
    say(label("docs removed", path=with_tilde(found[0])))


def _readings(typed: str) -> list[str]:
    """A path may come as it is, or quoted or escaped, as when it is dropped on the window."""
    forms = [typed, typed.strip("\"'"), typed.replace("\\ ", " "), typed.removeprefix("@")]
    usable = [form for form in forms if form and "\0" not in form]
    return [os.path.abspath(os.path.expanduser(form)) for form in usable]


def _listed(state: State, paths: list[str]) -> list[str]:
    wanted = set(map(os.path.realpath, paths))
    return [path for path in state.chat.settings.docs if os.path.realpath(path) in wanted]
