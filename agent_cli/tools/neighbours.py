"""The modules beside a manifest. Only the user's own code can import them.

Their folder is never put on `sys.path`, where a library's optional import would find them too.
"""

import importlib.util
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from agent_cli.tools.own_code import OURS, watch

_MACHINERY = {"importlib", "_frozen_importlib", "_frozen_importlib_external", "pkgutil"}

_search_paths: dict[Path, list[str]] = {}
"""For each folder of tools, where its modules look: there, then beside the manifest."""
_named: set[str] = set()
_importing_from: ContextVar[Path | None] = ContextVar("importing_from", default=None)


class _Finder:
    """Last on `sys.meta_path`, so that a stray json.py or httpx.py replaces nothing."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if path is not None:
            return None
        frame: FrameType | None = sys._getframe(1)
        while frame and _top(frame.f_globals) in _MACHINERY:
            frame = frame.f_back
        scope = frame.f_globals if frame else {}
        folder = _importing_from.get() if scope is globals() else _folder_of(scope)
        return PathFinder.find_spec(name, _search_paths[folder]) if folder else None


def import_from(folder: Path, name: str, manifest_folder: Path) -> ModuleType:
    """The folder's module of that name, or else an installed one."""
    watch(manifest_folder)
    watch(folder)
    _search_paths.setdefault(manifest_folder, [str(manifest_folder)])
    _search_paths[folder] = list(dict.fromkeys(map(str, (folder, manifest_folder))))
    if _Finder not in sys.meta_path:
        sys.meta_path.append(_Finder)
    importlib.invalidate_caches()
    _make_room_for(folder)
    top = name.partition(".")[0]
    local, usual = PathFinder.find_spec(top, [str(folder)]), importlib.util.find_spec(top)
    if local and local.origin and usual and usual.origin != local.origin:
        # The user's own calendar.py is still the one meant, so it gets a name that is free.
        package = _private_package(folder)
        spec = ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        sys.modules.setdefault(package, importlib.util.module_from_spec(spec))
        name = f"{package}.{name}"
    _named.add(name.partition(".")[0])
    token = _importing_from.set(folder)
    try:
        return importlib.import_module(name)
    finally:
        _importing_from.reset(token)


def forget_user_modules() -> None:
    """Make the next import read the edited source of tools and of the modules beside them."""
    for name, _ in _user_modules():
        del sys.modules[name]
    _named.clear()


def _make_room_for(folder: Path) -> None:
    """Another manifest's helper.py must not stand in for this folder's."""
    for name, home in _user_modules():
        top = name.partition(".")[0]
        if home != folder and top not in _named and PathFinder.find_spec(top, [str(folder)]):
            del sys.modules[name]


def _user_modules() -> Iterator[tuple[str, Path]]:
    for name, module in sys.modules.copy().items():
        if type(module) is ModuleType and (folder := _folder_of(vars(module))):
            yield name, folder


def _folder_of(scope: dict[str, Any]) -> Path | None:
    """The folder of tools that a module came from. A virtual environment there does not count."""
    top, file = _top(scope), scope.get("__file__")
    if not isinstance(file, str) or top in (OURS, "__main__"):
        return None
    for folder, (place, *_) in _search_paths.copy().items():
        own = f"{place}{os.sep}{top}"
        if file.startswith((f"{own}.", f"{own}{os.sep}")) or top == _private_package(folder):
            return folder
    return None


def _top(scope: dict[str, Any]) -> str:
    return str(scope.get("__name__")).partition(".")[0]


def _private_package(folder: Path) -> str:
    return f"_tools_{zlib.crc32(bytes(folder)):08x}"
