"""How a folder's own modules load: from their source, and only as they were when trusted."""

import hashlib
import sys
from importlib import machinery
from pathlib import Path
from types import CodeType
from typing import Any

OURS = "agent_cli"

pinned: dict[Path, dict[str, str]] = {}
"""For each folder that runs on a record of trust, the digest of each file that it covers."""

_folders: set[Path] = set()


def digest(file: Path) -> str:
    """A checkout with other line ends is no change."""
    data = file.read_bytes()
    if b"\0" not in data:
        data = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return hashlib.sha256(data).hexdigest()


def is_installed(path: Path) -> bool:
    """Whether it belongs to Python, a library or this program, wherever those are kept."""
    homes = (Path(sys.prefix, "bin"), Path(str(machinery.__file__)).parents[1])
    return bool({"site-packages", "dist-packages", "node_modules"} & set(path.parts)) or any(
        path.is_relative_to(home.resolve()) for home in (*homes, Path(__file__).parents[1])
    )


def watch(folder: Path) -> None:
    """From now on, modules below this folder load by the rules here."""
    if folder in _folders:
        return
    _folders.add(folder)
    if _finder_for not in sys.path_hooks:
        sys.path_hooks.insert(0, _finder_for)
    for place in list(sys.path_importer_cache):
        if Path(place).is_relative_to(folder):
            del sys.path_importer_cache[place]


def require_unchanged(file: Path) -> None:
    """A module may be imported long after trust was checked, as by a call in `agent serve`."""
    records = [files for folder, files in pinned.items() if file.is_relative_to(folder)]
    if records and all(files.get(str(file)) != digest(file) for files in records):
        raise ImportError(
            f"{file} has changed since you trusted it. Read it, then run `agent tools trust` "
            "and start again, or type /tools reload"
        )


class _Checked:
    def create_module(self, spec: machinery.ModuleSpec) -> Any:
        require_unchanged(Path(str(spec.origin)))
        return super().create_module(spec)  # type: ignore[misc]


class _Source(_Checked, machinery.SourceFileLoader):  # type: ignore[misc]
    def get_code(self, fullname: str) -> CodeType:
        # What is in __pycache__ may be stale, or may never have come from this source.
        return self.source_to_code(self.get_data(self.path), self.path)


class _Extension(_Checked, machinery.ExtensionFileLoader):
    pass


class _Compiled(_Checked, machinery.SourcelessFileLoader):
    pass


def _finder_for(place: str) -> machinery.FileFinder:
    path = Path(place)
    if not any(map(path.is_relative_to, _folders.copy())) or is_installed(path) or path.is_file():
        raise ImportError(place)
    return machinery.FileFinder(
        place,
        (_Extension, machinery.EXTENSION_SUFFIXES),
        (_Source, machinery.SOURCE_SUFFIXES),
        (_Compiled, machinery.BYTECODE_SUFFIXES),
    )
