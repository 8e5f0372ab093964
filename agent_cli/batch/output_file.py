"""The `-o` file. It is the record of which rows are finished."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from agent_cli.batch.backlog import Backlog
from agent_cli.batch.journal import BatchJournal
from agent_cli.batch.rows import STDIN, key_of, reading
from agent_cli.core.errors import ConfigError

FINISHED = ("answered", "needs_input", "step_limit")
LINE_START = b'{"id": '


def check_output(output: Path, source: Path) -> None:
    if output.exists() and not output.is_file():
        raise ConfigError(f"{output} is not an ordinary file. Leave out -o to write to stdout.")
    if output.exists() and source != STDIN and output.samefile(source):
        raise ConfigError(f"-o names the input, {source}. Give another file.")


@contextmanager
def resume_output(path: Path, backlog: Backlog, journal: BatchJournal) -> Iterator[TextIO]:
    """Take finished rows off the backlog, drop the lines of those to redo, and open to append."""
    is_new = not path.exists()
    with _claimed(path) as file:
        if is_new:
            journal.clear()
        if not (redone := _skip_finished(path, backlog, journal)):
            yield file
            return
        if sys.platform == "win32":
            file.close()  # An open file cannot be replaced there.
        _rewrite(path.resolve(), redone)
    with _claimed(path) as file:
        yield file


@contextmanager
def _claimed(path: Path) -> Iterator[TextIO]:
    """The lock is on the file itself, as two hard links to it have a journal each."""
    try:
        file = path.open("a", encoding="utf-8", newline="\n")
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}. Give another -o.") from error
    with file:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ConfigError(
                    f"Another run is using {path}. Wait for it, or give another -o."
                ) from None
            except OSError:
                pass  # Some network drives have no such locks. The journal's still holds.
        yield file


def _skip_finished(path: Path, backlog: Backlog, journal: BatchJournal) -> set[int]:
    """Returns the lines to drop. Line 0 stands for a missing line end, which a rewrite adds."""
    dropped = set()
    for number, line in _lines(path):
        result = _result(line)
        if not line.endswith(b"\n"):
            is_torn = result is None and LINE_START.startswith(line[: len(LINE_START)])
            dropped.add(number if is_torn else 0)
            if is_torn:
                break
        if result is None:
            raise ConfigError(
                f"{path}, line {number} is not a result of agent batch, so the file is left as it "
                "is. Give another -o, or remove that line."
            )
        if (row := backlog.find(key_of(result["id"]))) is None:
            continue
        if result["status"] not in FINISHED:
            dropped.add(number)
        elif result.get("prompt", row.prompt) != row.prompt:
            raise ConfigError(
                f"{path}, line {number} answers another prompt with the id {row.id!r}, so the "
                "input has changed. Give another -o, or remove that line."
            )
        else:
            backlog.skip(row.key)
            journal.forget(row)
    return dropped


def _rewrite(path: Path, dropped: set[int]) -> None:
    draft = path.with_name(f"{path.name}.rewriting")
    try:
        with draft.open("wb") as file:
            shutil.copymode(path, draft)
            for number, line in _lines(path):
                if number not in dropped:
                    file.write(line.rstrip() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """As bytes, since a kill can cut the last line inside a character."""
    with reading(path), path.open("rb") as file:
        yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())


def _result(line: bytes) -> dict[str, Any] | None:
    try:
        result = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return (
        result if isinstance(result, dict) and {"id", "status", "answer"} <= set(result) else None
    )
