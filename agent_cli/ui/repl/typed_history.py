"""What the user typed, kept from one chat to the next."""

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from prompt_toolkit.history import FileHistory

from agent_cli.core.paths import data_dir

_RECALLED = 1000


class TypedHistory(FileHistory):
    """Only the user can read the file. Where it cannot be used, Up still works in this chat."""

    def __init__(self, *, save: bool) -> None:
        self._path = data_dir() / "history"
        self._save = save
        super().__init__(self._path)

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):
            return list(islice(super().load_history_strings(), _RECALLED))
        return []

    def store_string(self, string: str) -> None:
        if self._save:
            with suppress(OSError, UnicodeError):
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                os.close(os.open(self._path, os.O_CREAT | os.O_WRONLY, 0o600))
                super().store_string(string)
