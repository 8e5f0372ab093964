"""How set-up talks to the user, and takes turns with other processes."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from agent_cli.core.labels import label
from agent_cli.core.paths import data_dir


class Update(Protocol):
    def __call__(self, done: int, total: int | None = None, label: str | None = None) -> None:
        """A new label starts a new stage, which forgets the last one's total."""


@dataclass(frozen=True)
class Dialogue:
    say: Callable[[str], None]
    require_consent: Callable[[str], None]
    """Takes a question, and raises unless the user agrees."""
    progress: Callable[[str], AbstractContextManager[Update]]


def engine_dir() -> Path:
    return data_dir() / "engine"


@contextmanager
def exclusively(task: str, say: Callable[[str], None]) -> Iterator[None]:
    """One process at a time does a task. The system frees the lock of one that is killed."""
    from filelock import FileLock, Timeout

    engine_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(engine_dir() / f"{task}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(label("waiting for lock", task=task))
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
