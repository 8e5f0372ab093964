"""Which files a folder holds, and a stamp of each that changes when the file does."""

import os
from pathlib import Path, PurePath

from agent_cli.core.errors import ConfigError
from agent_cli.core.secrets import has_secret_name

MAX_FILES = 200_000
_GENERATED = {"node_modules", "__pycache__", "venv", "site-packages"}
# Office's lock files, and what Windows leaves in a folder.
_LITTER = ("~$", "Thumbs.db", "desktop.ini")


def stamps(root: Path, *, avoid: Path) -> dict[str, str]:
    """By path from `root`. A link, or a folder that cannot be listed, counts as a file."""
    found: dict[str, str] = {}
    folders = [(str(root), "")]
    avoided = os.path.realpath(avoid)
    while folders:
        folder, prefix = folders.pop()
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError as error:
            if not prefix:
                raise ConfigError(f"Cannot list {root}: {error.strerror}.") from error
            found[prefix[:-1]] = stamp(folder)
            continue
        for entry in entries:
            name = entry.name
            if entry.is_dir(follow_symlinks=False):
                if name[0] != "." and name not in _GENERATED and entry.path != avoided:
                    folders.append((entry.path, f"{prefix}{name}/"))
            # A hidden secret file is listed, so that the user learns that it was left out.
            elif (
                has_secret_name(PurePath(name)) if name[0] == "." else not name.startswith(_LITTER)
            ):
                found[prefix + name] = stamp(entry.path)
        if len(found) > MAX_FILES:
            raise ConfigError(f"{root} holds over {MAX_FILES:,} files. Name a smaller folder.")
    return found


def stamp(path: str | Path) -> str:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError as error:
        return str(error.errno)
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
