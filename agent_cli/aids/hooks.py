"""What an aid may do. Each verdict's `reason` is one line for the trace."""

from dataclasses import dataclass
from typing import ClassVar, TypeAlias, TypeVar

from agent_cli.aids.state import TurnState
from agent_cli.backends.base import ToolSpec
from agent_cli.core.messages import Message, ToolCall
from agent_cli.model.client import Work

T = TypeVar("T")
Verdict: TypeAlias = T | Work[T | None] | None
"""None leaves things as they are. A hook that asks the model is a generator."""


@dataclass(frozen=True)
class Narrow:
    tools: list[ToolSpec]
    reason: str


@dataclass(frozen=True)
class Mend:
    call: ToolCall
    reason: str


@dataclass(frozen=True)
class SendBack:
    """The call does not run, and the model is told `reason`."""

    reason: str


@dataclass(frozen=True)
class Drop:
    """The call does not run, and the model never sees it again."""

    reason: str


@dataclass(frozen=True)
class Propose:
    """It must be a read, or the model's own second try at a tool that it chose."""

    call: ToolCall
    reason: str
    is_own: bool = False
    """The model wrote it, so it is checked and mended as its other calls are."""


@dataclass(frozen=True)
class Rewrite:
    """An answer that the user has seen can only be added to."""

    answer: Message
    reason: str


@dataclass(frozen=True)
class Flag:
    reason: str


class Aid:
    """One for each turn. It implements only the hooks that it needs."""

    name: ClassVar[str]

    def __init__(self, turn: TurnState) -> None:
        self.turn = turn

    def system_line(self) -> str | None:
        return None

    def offer(self) -> Verdict[Narrow]:
        return None

    def check_call(self, call: ToolCall) -> Verdict[Mend | SendBack | Drop]:
        return None

    def next_call(self, draft: Message | None) -> Verdict[Propose]:
        """Asked before each request, and again with an answer that has been held back."""
        return None

    def holds_answer(self) -> bool:
        """Whether the next answer is in doubt, and so must not stream."""
        return False

    def check_answer(self, answer: Message) -> Verdict[Rewrite | Flag]:
        return None
