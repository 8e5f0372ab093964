"""The clone's virtual environment, made on first use. It uses only the standard library."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import TextIO

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = BIN / ("python.exe" if os.name == "nt" else "python")
RECEIPT = VENV / "installed"
UNFINISHED = VENV / "unfinished"


def prepare(*, dev: bool) -> None:
    """Install what pyproject.toml asks for, unless that has been done."""
    if _is_ready(dev):
        return
    try:
        with (ROOT / ".venv.lock").open("a") as lock:
            _acquire(lock)
            if not _is_ready(dev):
                _install(dev or _receipt().endswith(" dev"), lock)
    except KeyboardInterrupt:
        _say("\nSet-up was interrupted. Run the same command to go on.")
        sys.exit(130)
    except OSError as error:
        sys.exit(f"Cannot set up {VENV}: {error}")


def _fingerprint() -> list[str]:
    # A virtual environment holds absolute paths, so a moved clone needs a new one.
    parts = (os.fsencode(ROOT), (ROOT / "pyproject.toml").read_bytes())
    return [hashlib.sha256(part).hexdigest() for part in parts]


def _receipt() -> str:
    return RECEIPT.read_text() if RECEIPT.exists() else ""


def _is_ready(dev: bool) -> bool:
    words = _receipt().split()
    is_whole = PYTHON.exists() and not UNFINISHED.exists()
    return is_whole and words[:2] == _fingerprint() and (not dev or "dev" in words)


def _install(dev: bool, lock: TextIO) -> None:
    def run(*command: str | Path) -> bool:
        # The child shares the lock, in case it outlives us. Our stdin and stdout are the agent's.
        shared = () if os.name == "nt" else (lock.fileno(),)
        streams = {"stdin": subprocess.DEVNULL, "stdout": sys.stderr}
        return subprocess.call(command, cwd=ROOT, pass_fds=shared, **streams) == 0

    _say(f"Setting up {VENV}. This happens once, and takes about a minute.")
    has_moved = _receipt() and not _receipt().startswith(_fingerprint()[0])
    if has_moved or UNFINISHED.exists() or not PYTHON.exists():
        python = _recent_python()
        shutil.rmtree(VENV, ignore_errors=True)
        VENV.mkdir(exist_ok=True)
        UNFINISHED.touch()
        if not run(python, "-m", "venv", VENV):
            sys.exit(
                "Python could not make a virtual environment. On Debian, install python3-venv."
            )
    elif not shutil.which("pip3", path=BIN):
        run(PYTHON, "-m", "ensurepip")
    UNFINISHED.touch()
    pip = (PYTHON, "-m", "pip", "--disable-pip-version-check", "--no-input")
    if not run(*pip, "install", "--quiet", "--editable", ".[dev]" if dev else "."):
        sys.exit("The install failed; pip's reason is above. Run the same command to try again.")
    run(PYTHON, "-m", "compileall", "-q", "agent_cli")
    RECEIPT.write_text(" ".join([*_fingerprint(), "dev" if dev else "plain"]))
    UNFINISHED.unlink()


def _recent_python() -> str:
    if sys.version_info >= (3, 11):  # noqa: UP036 - any python3 may run this script
        return sys.executable
    found = (shutil.which(f"python3.{minor}") for minor in range(11, 20))
    return next(filter(None, found), None) or sys.exit("This needs Python 3.11 or later.")


def _acquire(lock: TextIO) -> None:
    if os.name == "nt":
        import msvcrt

        while True:
            try:
                return msvcrt.locking(lock.fileno(), msvcrt.LK_LOCK, 1)
            except OSError:
                _say("Waiting for another set-up to finish.")
    import fcntl

    try:
        return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        _say("Waiting for another set-up to finish.")
        return fcntl.flock(lock, fcntl.LOCK_EX)


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
