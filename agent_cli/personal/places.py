"""Where skills and AGENTS.md are kept. Nothing here reads them."""

import os
from collections.abc import Iterable
from pathlib import Path

from agent_cli.core.errors import ConfigError
from agent_cli.core.files import read_data
from agent_cli.core.paths import config_dir

MAX_BYTES = 1_000_000
_SKILLS = (".claude/skills", ".agents/skills")
_INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md")


def project_folders() -> list[Path]:
    """From the repository's root down to the working folder, which stands alone without one."""
    chain = [*reversed(Path.cwd().parents), Path.cwd()]
    roots = [at for at, folder in enumerate(chain) if os.path.lexists(folder / ".git")]
    return chain[roots[-1] if roots else -1 :]


def skill_folders(below: Path) -> list[Path]:
    """A later one wins."""
    return [below / name for name in _SKILLS if os.path.isdir(below / name)]  # noqa: PTH112


def own_skill_folders() -> list[Path]:
    return skill_folders(Path(os.path.expanduser("~")))  # noqa: PTH111 - never raises


def instructions_in(folder: Path) -> list[Path]:
    return list(filter(os.path.isfile, (folder / name for name in _INSTRUCTIONS)))[:1]


def own_instructions() -> list[Path]:
    return instructions_in(config_dir())


def skill_files(folders: Iterable[Path]) -> list[Path]:
    return [file for each in folders for file in sorted(each.glob("*/SKILL.md")) if file.is_file()]


def read_bounded(file: Path) -> str:
    """Raises `ConfigError`."""
    if (size := file.stat().st_size) > MAX_BYTES:
        raise ConfigError(
            f"{file} has {size:,} bytes, and the limit is {MAX_BYTES:,}. "
            "Shorten it, and answer from the rest with --docs."
        )
    return read_data(file)
