"""Getting py-rattler, which installs conda packages.

It is as large as all our other dependencies together, and only a first run with no Ollama needs
it. So it is fetched then, into a folder of ours, and not into the environment.
"""

import importlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

REQUIREMENT = "py-rattler>=0.30,<0.40"
DOWNLOAD_SIZE = 30_000_000


class InstallerError(Exception):
    """The reason that pip or uv gave."""


def is_present() -> bool:
    return find_spec("rattler") is not None


def fetch(folder: Path) -> None:
    """With pip or uv, which know the user's index, proxy and certificates."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    _run(folder, *_pip_install(folder), "--only-binary", ":all:", "--target", folder, REQUIREMENT)


@contextmanager
def importable(folder: Path) -> Iterator[None]:
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))


def _pip_install(folder: Path) -> list[str | Path]:
    python: str | Path = sys.executable
    # An environment that uv made has no pip.
    if find_spec("pip") is None:
        if uv := shutil.which("uv"):
            return [uv, "pip", "install", "--python", python]
        _run(folder, python, "-P", "-m", "venv", folder / "venv")
        python = folder / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
    return [python, "-P", "-m", "pip", "install", "--no-input", "--no-user", "--no-compile"]


def _run(folder: Path, *command: str | Path) -> None:
    quiet = {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_REQUIRE_VIRTUALENV": "0"}
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | quiet,
            # Not the user's folder, where a stranger's uv.toml could name another index.
            cwd=folder,
            errors="replace",
        )
    except OSError as error:
        raise InstallerError(str(error)) from error
    if done.returncode:
        raise InstallerError(" ".join((done.stderr or done.stdout).split())[-400:])
