"""Reading the files that users write, with errors that name the file and the fix."""

import tomllib
from pathlib import Path
from typing import Any

from agent_cli.core.errors import ConfigError


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if "\0" in text:
        raise ConfigError(f"{path} holds NUL bytes, so it is binary or UTF-16. Save it as UTF-8.")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}. Correct that line.") from error
