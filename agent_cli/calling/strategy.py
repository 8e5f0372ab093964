"""What the loop needs from a way of calling tools."""

from collections.abc import Generator, Sequence
from typing import Protocol

from agent_cli.backends.base import Request
from agent_cli.core.events import Event
from agent_cli.core.messages import Message

Move = Generator[Event, None, Message]

MAX_FEEDBACK = 2
"""How often one move may be asked for again."""


class Strategy(Protocol):
    """One for each turn."""

    def opening(self, messages: Sequence[Message]) -> Request:
        """The first request of a turn, for warming the server's cache."""

    def next_move(self) -> Move:
        """An assistant message with calls, or else the answer, which the user has then seen."""

    def conclude(self) -> Move:
        """The best answer that the results allow, with no more calls."""
