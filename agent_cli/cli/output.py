"""What a command leaves for its caller: stdout and the exit code."""

import functools
import json
import os
import sys
from typing import Any, TextIO

import typer

from agent_cli.core.errors import ConfigError
from agent_cli.core.turns import Status
from agent_cli.ui.say import say

__all__ = ["EXIT_CODES", "exit_code_of", "print_json", "reserve_stdout", "say"]

EXIT_CODES: dict[Status, int] = {
    "answered": 0,
    "dry_run": 0,
    "error": 1,
    "needs_input": 4,
    "step_limit": 3,
    "interrupted": 130,
}
BAD_USAGE = 2


def exit_code_of(error: BaseException) -> int:
    if isinstance(error, KeyboardInterrupt):
        return EXIT_CODES["interrupted"]
    if isinstance(error, typer.TyperException):
        return error.exit_code
    return BAD_USAGE if isinstance(error, ConfigError) else EXIT_CODES["error"]


@functools.cache
def reserve_stdout() -> TextIO:
    """Return the real stdout, and send all else that is written there to stderr.

    It works on the descriptor, to catch child processes and C code. It is never undone, because
    a tool that timed out may go on printing until the process ends.
    """
    sys.stdout.flush()
    real = os.fdopen(os.dup(1), "w", 1, sys.stdout.encoding, sys.stdout.errors, closefd=False)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return real


def print_json(value: Any, file: TextIO | None = None) -> None:
    """One line. Text stays readable, unless the stream or a terminal could not take it raw."""
    file = file or sys.stdout
    text = json.dumps(value, ensure_ascii=file.encoding.lower() != "utf-8")
    if not text.isprintable():
        text = "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)
    print(text, file=file, flush=True)
