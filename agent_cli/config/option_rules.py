"""What each option may be, whether it came from a flag, a file or `/set`."""

import math
import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from agent_cli.core.errors import ConfigError

SWITCH_WORDS = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}


class Rule(NamedTuple):
    wanted: str
    convert: Callable[[Any], Any]
    """Raises `ValueError` for a value that does not fit."""


def fold(word: str) -> str:
    """A name or keyword, whatever its letter case, width and stray spaces."""
    return unicodedata.normalize("NFKC", word).strip().casefold()


def _number(wanted: str, low: float, high: float = math.inf, *, whole: bool = False) -> Rule:
    def convert(value: Any) -> float:
        number = float(fold(value)) if isinstance(value, str) else value
        if isinstance(number, bool) or not isinstance(number, int | float):
            raise ValueError
        if not (math.isfinite(number) and low <= number <= high) or (whole and number % 1):
            raise ValueError
        return int(number) if whole else float(number)

    return Rule(wanted, convert)


def _choice(*words: str) -> Rule:
    return Rule(f"one of {', '.join(words)}", lambda value: words[words.index(fold(_text(value)))])


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError
    return value


def _name(value: Any) -> str:
    return unicodedata.normalize("NFKC", _text(value)).strip()


def _think(value: Any) -> Any:
    word = fold(str(value))
    if word in SWITCH_WORDS:
        return SWITCH_WORDS[word]
    return _choice("low", "medium", "high", "max").convert(word)


def _keep_alive(value: Any) -> str | int:
    word = fold(str(value))
    # Ollama refuses a string that has no unit.
    return word if re.fullmatch(r"-?([0-9]+(\.[0-9]+)?(ms|s|m|h))+", word) else int(word)


COUNT = _number("a whole number, 1 or more", 1, 2**31 - 1, whole=True)
DOLLARS = _number("an amount in US dollars, 0 or more", 0)
SECONDS = _number("a number of seconds, above 0 and at most 86400", 0.001, 86400)
NAME = Rule("text in quotes", _name)
RULES = {
    "host": NAME,
    "api": _choice("auto", "ollama", "openai"),
    "model": NAME,
    "system": Rule("text in quotes", _text),
    "calling": _choice("auto", "native", "guided"),
    "max_steps": _number("a whole number, 0 or more", 0, whole=True),
    "tool_choice": NAME,
    "temperature": _number("a number, 0 or more", 0),
    "top_p": _number("a number from 0 to 1", 0, 1),
    "seed": _number("a whole number of at most 15 digits", -1e15, 1e15, whole=True),
    "max_tokens": COUNT,
    "num_ctx": COUNT,
    "think": Rule("true, false, low, medium, high or max", _think),
    "keep_alive": Rule('seconds, or a time such as "30m"', _keep_alive),
    "max_cost": DOLLARS,
    "min_balance": DOLLARS,
    "concurrency": _number("a whole number from 1 to 512", 1, 512, whole=True),
    "rpm": _number("a number of requests a minute, above 0", 0.001),
    "retries": _number("a whole number from 0 to 100", 0, 100, whole=True),
    "first_token_timeout": SECONDS,
    "stall_timeout": SECONDS,
}


def checked(rule: Rule, value: Any, label: str) -> Any:
    try:
        return rule.convert(value)
    except (ValueError, OverflowError):
        raise ConfigError(f"{label} must be {rule.wanted}, not {value!r}.") from None


def existing_paths(
    paths: Iterable[str | os.PathLike[str]], folder: Path, label: str
) -> tuple[str, ...]:
    """Each once, and absolute. A relative one starts at `folder`."""
    found = []
    for path in paths:
        if not (given := os.fspath(path)):
            raise ConfigError(f"{label} is empty. Name a folder or a file.")
        try:
            found.append(str((folder / Path(given).expanduser()).resolve(strict=True)))
        except (OSError, RuntimeError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            place = "" if folder == Path() else f" A relative one starts at {folder}."
            raise ConfigError(
                f"{label} names {given!r}, which cannot be opened: {reason}. Check the path.{place}"
            ) from None
    return tuple(dict.fromkeys(found))


def parse_option(name: str, text: str) -> Any:
    """The value of an option that a person typed."""
    name = fold(name).replace("-", "_")
    if name not in RULES:
        raise ConfigError(f"There is no option {name!r}. {suggest(name, RULES)}")
    return checked(RULES[name], text, name)


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest name, or else lists them."""
    import difflib

    names = {fold(name): name for name in known}
    if nearest := difflib.get_close_matches(fold(word), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    return f"Choose from: {', '.join(names.values())}."
