"""What an aid may do. Each verdict's `reason` is one line for the trace, or empty for none."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias, TypeVar

from agent_cli.backends.base import ToolSpec
from agent_cli.core.messages import Message, Source, ToolCall
from agent_cli.model.client import Work
from agent_cli.tools.tool import Tool
from agent_cli.turn.view import Cause, Detour, TurnView

T = TypeVar("T")
Verdict: TypeAlias = T | Work[T | None] | None
"""None leaves things as they are. A hook that asks the model is a generator."""


@dataclass(frozen=True)
class Provide:
    """More tools for this turn. Those that are not `offered` are only for aids to propose."""

    tools: list[Tool]
    offered: bool = True


@dataclass(frozen=True)
class Narrow:
    tools: list[ToolSpec]
    reason: str


@dataclass(frozen=True)
class Tell:
    """Text for the model in this turn, which the history does not keep."""

    system: str = ""
    """It joins the system prompt, so it should seldom change."""
    aside: str = ""
    """It follows the person's message."""
    reason: str = ""


@dataclass(frozen=True)
class Propose:
    call: ToolCall
    reason: str
    is_own: bool = False
    """The model wrote it, so it is checked as its other calls are."""


@dataclass(frozen=True)
class Answer:
    """It ends the turn, and no aid checks it."""

    message: Message
    reason: str = ""
    status: Literal["answered", "needs_input"] = "answered"


@dataclass(frozen=True)
class SetAside:
    """Its result counts as a failure from here on, and the next aid is asked."""

    detour: Detour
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
    cause: Cause
    parameter: str = ""
    """The one whose value nobody gave."""


@dataclass(frozen=True)
class Rewrite:
    """An answer that the user has seen can only be added to."""

    answer: Message
    reason: str = ""


@dataclass(frozen=True)
class Flag:
    reason: str


class Aid:
    """One for each turn. Override only the hooks that you need."""

    name: ClassVar[str]
    summary: ClassVar[str] = ""
    serves: ClassVar[Literal["small models", "tool users", "all"]] = "small models"
    """The first two are left out of a turn that has no tool."""
    sees_invalid_calls: ClassVar[bool] = False

    def __init__(self, turn: TurnView) -> None:
        self.turn = turn

    def provide(self) -> Verdict[Provide]:
        """Asked first, of the aids that serve all. `turn.strategy` is not chosen yet."""
        return None

    def prepare(self) -> Verdict[Narrow | Tell]:
        return None

    def propose(self, draft: Message | None) -> Verdict[Propose | Answer | SetAside]:
        """Asked before each request, and again with an answer that has been held back."""
        return None

    def check_call(self, call: ToolCall) -> Verdict[Mend | SendBack | Drop]:
        return None

    def holds_answer(self) -> bool:
        """Whether the next answer is in doubt, and so must not stream."""
        return False

    def doubts(self, start: Message) -> bool:
        """Whether it might act on a held answer that starts so. If none would, that is shown."""
        return self.holds_answer()

    def check_answer(self, answer: Message) -> Verdict[Rewrite | Flag]:
        return None

    def sources(self, answer: Message) -> tuple[Source, ...]:
        """The files that the answer was taken from."""
        return ()

    def close(self) -> None:
        """Called however the turn ends."""


def settled(verdict: Verdict[T]) -> Work[T | None]:
    """An aid's verdict, whether or not it had to ask the model."""
    if isinstance(verdict, Generator):
        return (yield from verdict)
    return verdict
