"""What a tool's function can say about itself, and learn about its call."""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

Approval = Literal["auto", "ask"]
F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Review:
    """What the user should know before a call runs."""

    preview: str = ""
    preview_kind: Literal["text", "diff", "command"] = "text"
    concern: str = ""
    """A reason to ask even where approval is `auto`."""


@dataclass(frozen=True)
class Traits:
    """A function's defaults, which hold whichever manifest names it."""

    approval: Approval = "auto"
    concurrent: bool = False
    read_only: bool = False
    reads_local_data: bool = False
    """Its first call asks first, in a chat whose server is on another machine."""
    settings: tuple[str, ...] = ()
    """Parameters that only the manifest can set. The model never sees them."""
    timeout: float | None = None
    review: Callable[..., Review] | None = None
    """Called with the function's own arguments, before approval."""

    def reviewed_by(self, review: Callable[..., Review]) -> "Traits":
        return replace(self, review=review)

    def __call__(self, function: F) -> F:
        function.agent_traits = self  # type: ignore[attr-defined]
        return function


stop_signal: ContextVar[threading.Event] = ContextVar("stop_signal")
"""Set when the running call is interrupted or times out. A thread cannot be ended from outside."""

POLL_SECONDS = 0.05


def stop_requested() -> bool:
    """Whether the running call has been given up on. A long tool should check, and return."""
    signal = stop_signal.get(None)
    return signal is not None and signal.is_set()
