"""Reading plain option values without pydantic, whose import is a quarter of our start-up.

Typer loads it to convert any value, and even for an option that was left out. Whatever is not
plainly right still goes to Typer, so its checks and messages stay.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import typer

_PLAIN = (str, int, float, Path)


def with_plain_values(command: Any, settings: dict[str, Any]) -> Any:
    """For a command whose parameters have no bounds or other checks beyond their type."""
    for parameter in command.get_params(typer.Context(command, **settings)):
        described = getattr(parameter, "type_descriptor", None)
        if described and not parameter.required:
            parameter.process_value = partial(_read, described.annotation, parameter.process_value)
    return command


def _read(kind: Any, ask_typer: Callable[[Any, Any], Any], context: Any, value: Any) -> Any:
    if value is None:
        return None
    with suppress(ValueError):
        if kind in _PLAIN:
            return _converted(kind, value)
        if kind in (list[str], list[Path]):
            return [_converted(kind.__args__[0], each) for each in value]
    return ask_typer(context, value)


def _converted(kind: Callable[[str], Any], typed: str) -> Any:
    typed.encode()  # It raises for bytes that were not text in the terminal's encoding.
    return kind(typed)
