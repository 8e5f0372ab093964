"""Keeping text from the files out of requests that offer a tool with effects."""

from collections.abc import Sequence
from typing import Any

from agent_cli.core.messages import Message

WITHHELD = "(I answered that from the user's files.)"


def withheld(history: Sequence[Message]) -> Sequence[Message]:
    return _Withheld(history) if any(message.sources for message in history) else history


class _Withheld(Sequence[Message]):
    """A live view of a history, in which an answer from the files says only that it was given."""

    def __init__(self, history: Sequence[Message]) -> None:
        self._history = history

    def __len__(self) -> int:
        return len(self._history)

    def __getitem__(self, at: int | slice) -> Any:
        if isinstance(at, slice):
            return [_masked(message) for message in self._history[at]]
        return _masked(self._history[at])


def _masked(message: Message) -> Message:
    return Message("assistant", WITHHELD) if message.sources else message
