"""The working folder, with the paths that a model writes."""

import os
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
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
        return super().locate(self._as_meant(path))

    def holds_secrets(self, path: str | Path) -> bool:
        return super().holds_secrets(self._as_meant(path))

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
            reasons = {name: self._reason_to_skip(Path(parent, name)) for name in sorted(folders)}
            folders[:] = [name for name, reason in reasons.items() if not reason]
            yield from (Path(parent, name) for name in sorted(files))
            for name, reason in reasons.items():
                if reason:
                    skip_folder(Path(parent, name), reason)

    def _neighbours(self, missing: Path) -> str:
        from difflib import get_close_matches

        if not missing.parent.is_dir() or self.is_private(missing.parent):
            return ""
        names = {entry.name.lower(): entry for entry in missing.parent.iterdir()}
        close = get_close_matches(missing.name.lower(), names, 1)
        return f" Did you mean {self.name_of(names[close[0]])}?" if close else ""

    def _may_link_to_secret(self, status: os.stat_result) -> bool:
        """Its other names may be anywhere, and here the user can be asked."""
        return True

    def _as_meant(self, path: str | Path) -> str | Path:
        """Text comes from a model. A `Path` comes from the disk, and is exact."""
        if isinstance(path, Path):
            return path
        # Not `Path.expanduser`, which raises on a name such as Word's `~$report.docx`.
        text = os.path.expanduser(path.strip())  # noqa: PTH111
        if text.isascii():
            return text
        found = Path()
        for part in Path(text).parts:
            found /= _as_on_disk(self.root / found, part)
        return found

    def _reason_to_skip(self, folder: Path) -> str:
        if folder.name.startswith("."):
            return "hidden"
        if folder.name in _GENERATED_FOLDERS:
            return "generated"
        if folder.is_symlink():
            return "a link"
        return "may hold secrets" if self.is_private(folder) else ""


def as_typed(name: str) -> str:
    """A Mac may store ガ as two characters, which look the same as the one that is typed."""
    return unicodedata.normalize("NFC", name)


def _as_on_disk(folder: Path, name: str) -> str:
    with suppress(OSError, ValueError):
        if not name.isascii() and not os.path.lexists(folder / name):
            alike = (each.name for each in folder.iterdir())
            return next((each for each in alike if as_typed(each) == as_typed(name)), name)
    return name
