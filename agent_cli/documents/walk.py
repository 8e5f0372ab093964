"""Which files a folder holds, and a stamp of each that changes when the file does."""

import os
import stat
import sys
from pathlib import Path, PurePath

from agent_cli.core.errors import ConfigError
from agent_cli.core.paths import cache_dir, config_dir, data_dir
from agent_cli.core.secrets import has_secret_name

MAX_FILES = 200_000
_GENERATED = {"node_modules", "__pycache__", "venv", "site-packages"}
# Office's lock files, and what Windows leaves in a folder.
_LITTER = ("~$", "Thumbs.db", "desktop.ini")
_BESIDE_A_DATABASE = ("wal", "shm", "journal")


def stamps(root: Path) -> dict[str, str]:
    """By path from `root`. A link, or a folder that cannot be listed, counts as a file."""
    found: dict[str, str] = {}
    folders = [(str(root), "")]
    ours = _our_folders()
    if str(root) in ours:
        raise ConfigError(f"{root} holds agent's own chats and settings. Name another folder.")
    while folders:
        folder, prefix = folders.pop()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            if not prefix:
                raise ConfigError(f"Cannot list {root}: {error.strerror}.") from error
            found[prefix[:-1]] = stamp(folder)
            continue
        for name, entry in entries.items():
            stem, _, ending = name.rpartition("-")
            if entry.is_dir(follow_symlinks=False):
                if not (_is_hidden(entry.path) or name in _GENERATED or entry.path in ours):
                    folders.append((entry.path, f"{prefix}{name}/"))
            elif name.startswith(_LITTER) or (ending in _BESIDE_A_DATABASE and stem in entries):
                continue
            # A hidden secret file is listed, so that the user learns that it was left out.
            elif name[0] != "." or has_secret_name(PurePath(name)):
                found[prefix + name] = stamp(entry.path)
        if len(found) > MAX_FILES:
            raise ConfigError(f"{root} holds over {MAX_FILES:,} files. Name a smaller folder.")
    return found


def leads_out_of_sight(root: Path, name: str) -> bool:
    """Whether it is a link to a hidden file, or into a folder that the walk does not enter."""
    if not (root / name).is_symlink():
        return False
    target, ours = Path(os.path.realpath(root / name)), _our_folders()
    steps = (step for step in (target, *target.parents) if root in step.parents)
    return any(str(step) in ours or _is_hidden(str(step)) for step in steps)


def stamp(path: str | Path) -> str:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError as error:
        return str(error.errno)
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def _our_folders() -> set[str]:
    return {os.path.realpath(folder) for folder in (data_dir(), config_dir(), cache_dir())}


def _is_hidden(path: str) -> bool:
    """By its name, or by the flag that hides `AppData` on Windows and `Library` on a Mac."""
    if os.path.basename(path).startswith("."):  # noqa: PTH119
        return True
    try:
        if sys.platform == "win32":
            return bool(os.lstat(path).st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN)
        return bool(getattr(os.lstat(path), "st_flags", 0) & stat.UF_HIDDEN)
    except OSError:
        return False
