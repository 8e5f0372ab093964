"""From `module:function` to the function, without letting a user's files shadow our imports."""

import functools
import importlib
import importlib.machinery
import importlib.util
import sys
import traceback
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from agent_cli.core.errors import ConfigError
from agent_cli.tools.results import describe_error
from agent_cli.tools.streams import diverted

_OURS = "agent_cli"
_folders: set[Path] = set()


def import_callable(reference: str, folder: Path) -> Callable[..., Any]:
    where, _, attribute = (part.strip() for part in reference.rpartition(":"))
    if not where or not attribute:
        raise ConfigError(f'"{reference}" names no function. Write "module:function".')
    if where.lower().endswith(".py"):
        file = folder / Path(where.replace("\\", "/")).expanduser()
        if not file.is_file():
            raise ConfigError(f"there is no file {file}. Paths start at the manifest's folder.")
        where, folder = file.stem, file.parent
    module = _import(where, folder.resolve())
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


def forget_user_modules() -> None:
    """Make the next import read the edited source of tools and of the modules beside them."""
    for name, module in list(sys.modules.items()):
        top, file = name.partition(".")[0], getattr(module, "__dict__", {}).get("__file__")
        if file and top not in (_OURS, "__main__") and _is_users(top, Path(file)):
            del sys.modules[name]
            # The cache misses an edit that keeps the size and falls in the same second.
            with suppress(OSError):
                Path(importlib.util.cache_from_source(file)).unlink()


def _is_users(top: str, file: Path) -> bool:
    return any(
        top == _private_package(folder)
        or file == folder / f"{top}.py"
        or file.is_relative_to(folder / top)
        for folder in _folders
    )


def _import(name: str, folder: Path) -> ModuleType:
    try:
        with diverted():
            return importlib.import_module(_importable_name(name, folder))
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            fix = f"Put {name.replace('.', '/')}.py in {folder}, or correct the name."
        else:
            fix = f"Install it for {sys.executable}."
        raise ConfigError(f"there is no module `{error.name}`. {fix}") from error
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).parent.is_relative_to(folder)]
        own = [frame for frame in own if f"{_OURS}/" not in Path(frame.filename).as_posix()]
        place = f" at {own[-1].filename}, line {own[-1].lineno}" if own else ""
        raise ConfigError(
            f"importing {name} failed{place}: {describe_error(error)}. Correct that file."
        ) from error


def _importable_name(name: str, folder: Path) -> str:
    top = name.partition(".")[0]
    if top == _OURS:
        return name
    # Last on the path, so that a stray json.py or httpx.py there never replaces the real one.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    _folders.add(folder)
    importlib.invalidate_caches()
    local = importlib.machinery.PathFinder.find_spec(top, [str(folder)])
    usual = importlib.util.find_spec(top)
    if local is None or local.origin is None or (usual and usual.origin == local.origin):
        return name
    # The user's own calendar.py is still the one meant, so it gets a name that is free.
    package = _private_package(folder)
    spec = importlib.machinery.ModuleSpec(package, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules.setdefault(package, importlib.util.module_from_spec(spec))
    return f"{package}.{name}"


def _private_package(folder: Path) -> str:
    return f"_tools_{zlib.crc32(bytes(folder)):08x}"
