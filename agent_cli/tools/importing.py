"""From `module:function` to the function, with errors that name the fix."""

import functools
import importlib
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from agent_cli.core.errors import ConfigError
from agent_cli.tools.failures import describe_error
from agent_cli.tools.neighbours import import_from
from agent_cli.tools.own_code import OURS
from agent_cli.tools.streams import diverted


class FailedImportError(ConfigError):
    """The module is missing, or raised."""


def import_callable(reference: str, folder: Path) -> Callable[..., Any]:
    manifest_folder = folder.resolve()
    where, _, attribute = (part.strip() for part in reference.rpartition(":"))
    if not where or not attribute:
        raise ConfigError(f'"{reference}" names no function. Write "module:function".')
    if where.lower().endswith(".py"):
        file = folder / Path(where.replace("\\", "/")).expanduser()
        if not file.is_file():
            raise ConfigError(f"there is no file {file}. Paths start at the manifest's folder.")
        where, folder = file.stem, file.parent
    module = _import(where, folder.resolve(), manifest_folder)
    try:
        function: object = functools.reduce(getattr, attribute.split("."), module)
    except AttributeError:
        found = [
            name
            for name, value in vars(module).items()
            if callable(value) and getattr(value, "__module__", "") == module.__name__
        ]
        names = ", ".join(name for name in found if name[0] != "_") or "none"
        raise ConfigError(f"{where} has no `{attribute}`. Its functions: {names}.") from None
    if not callable(function):
        raise ConfigError(f"`{attribute}` is a {type(function).__name__}. Name a function.")
    return function


def _import(name: str, folder: Path, manifest_folder: Path) -> ModuleType:
    try:
        with diverted():
            if name.partition(".")[0] == OURS:
                return importlib.import_module(name)
            return import_from(folder, name, manifest_folder)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            fix = f"Put {name.replace('.', '/')}.py in {folder}, or correct the name."
        else:
            fix = f"Install it for {sys.executable}."
        raise FailedImportError(f"there is no module `{error.name}`. {fix}") from error
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).parent.is_relative_to(folder)]
        own = [frame for frame in own if f"{OURS}/" not in Path(frame.filename).as_posix()]
        place = f" at {own[-1].filename}, line {own[-1].lineno}" if own else ""
        raise FailedImportError(
            f"importing {name} failed{place}: {describe_error(error)}. Correct that file."
        ) from error
