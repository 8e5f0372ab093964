"""The working folder, with the paths that a model writes."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from agent_cli.core.errors import ToolError
from agent_cli.core.folder import Folder

_GENERATED_FOLDERS = {"node_modules", "__pycache__", "venv"}


class Workspace(Folder):
    def __init__(self, root: Path | None) -> None:
        super().__init__(root or Path.cwd())
        if not self.root.is_dir():
            raise ToolError(f"The folder {self.root} is missing. Correct `root` in the manifest.")

    def locate(self, path: str | Path) -> Path:
        return super().locate(_as_meant(path))

    def holds_secrets(self, path: str | Path) -> bool:
        return super().holds_secrets(_as_meant(path))

    def existing(self, path: str) -> Path:
        file = self.locate(path)
        if not file.exists():
            raise ToolError(f"There is no file {path}.{self._neighbours(file)}")
        return file

    def walk(self, folder: Path, skip: Callable[[str, str], None]) -> Iterator[Path]:
        """The files below a folder. `skip` gets each folder that is not entered, and why."""

        def skip_folder(path: str | Path, reason: str) -> None:
            skip(f"{self.name_of(Path(path))}/", reason)

        walk = os.walk(folder, onerror=lambda error: skip_folder(error.filename, "unreadable"))
        for parent, folders, files in walk:
            reasons = {name: _reason_to_skip(Path(parent, name)) for name in sorted(folders)}
            folders[:] = [name for name, reason in reasons.items() if not reason]
            yield from (Path(parent, name) for name in sorted(files))
            for name, reason in reasons.items():
                if reason:
                    skip_folder(Path(parent, name), reason)

    def _neighbours(self, missing: Path) -> str:
        from difflib import get_close_matches

        if not missing.parent.is_dir():
            return ""
        names = {entry.name.lower(): entry for entry in missing.parent.iterdir()}
        close = get_close_matches(missing.name.lower(), names, 1)
        return f" Did you mean {self.name_of(names[close[0]])}?" if close else ""


def _as_meant(path: str | Path) -> str | Path:
    """Text comes from a model. A `Path` comes from the disk, and is exact."""
    if isinstance(path, Path):
        return path
    # Not `Path.expanduser`, which raises on a name such as Word's `~$report.docx`.
    return os.path.expanduser(path.strip())  # noqa: PTH111


def _reason_to_skip(folder: Path) -> str:
    if folder.name.startswith("."):
        return "hidden"
    if folder.name in _GENERATED_FOLDERS:
        return "generated"
    return "a link" if folder.is_symlink() else ""
