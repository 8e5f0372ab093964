"""The log files. They hold no prompts, answers or keys, and only their owner can read them."""

import json
import os
import threading
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

from agent_cli.core.paths import data_dir

MAX_BYTES = 20_000_000
"""A log past this size moves to `NAME.1`, in place of the one before."""

_lock = threading.Lock()


def log_path(name: str = "requests.log") -> Path:
    return data_dir() / "logs" / name


def open_log(name: str) -> TextIO:
    """Open a file of the logs folder, to append to it."""
    path = log_path(name)
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with suppress(FileNotFoundError):
        if path.stat().st_size > MAX_BYTES:
            path.replace(path.with_name(f"{name}.1"))
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    return os.fdopen(descriptor, "a", encoding="utf-8", errors="replace")


def record(event: str, **fields: object) -> None:
    """Add one JSON line. A log that cannot be written must not stop a run."""
    known = {name: value for name, value in fields.items() if value is not None}
    entry = {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), "event": event, **known}
    with _lock, suppress(OSError), open_log(log_path().name) as file:
        file.write(json.dumps(entry, ensure_ascii=False, default=str) + "\n")
