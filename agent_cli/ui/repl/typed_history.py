"""What the user typed, kept from one chat to the next."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from prompt_toolkit.history import History

from agent_cli.core.paths import data_dir
from agent_cli.sessions.typed_lines import TypedLines

_RECALLED = 1000


class TypedHistory(History):
    """Where the file cannot be used, Up still works in this chat."""

    def __init__(self, *, save: bool, chat: Callable[[], str] = str) -> None:
        """`chat` gives the name of the chat that is being typed in."""
        super().__init__()
        self._lines, self._save, self._chat = TypedLines(data_dir()), save, chat

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):
            return reversed(self._lines.read()[-_RECALLED:])
        return []

    def store_string(self, string: str) -> None:
        if self._save:
            with suppress(OSError):
                self._lines.add(string, self._chat())
