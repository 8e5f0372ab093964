"""What a tool's function can say about itself, and learn about its call."""

import functools
import math
import threading
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from types import FunctionType
from typing import Any, Literal, TypeVar, cast, overload

from agent_cli.core.errors import ConfigError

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
    sends_out: bool = False
    """Its arguments leave this machine, so it is held to the rule for actions."""
    outside_text: bool = False
    """It returns text from a file or a page, which anyone may have written."""
    settings: tuple[str, ...] = ()
    """Parameters that only the manifest can set. The model never sees them."""
    timeout: float | None = None
    review: Callable[..., Review] | None = None
    """Called with the function's own arguments, before approval."""
    briefing: Callable[..., str] | None = None
    """Called with the settings. What it gives follows the description, for a local model."""
    name: str | None = None
    description: str | None = None
    parameters: dict[str, Any] | None = None
    values: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Settings that come with the function."""

    def reviewed_by(self, review: Callable[..., Review]) -> "Traits":
        return replace(self, review=review)

    def __call__(self, function: F) -> F:
        """A marked copy, since others may use the same function with other options."""
        marked = _copy(function)
        marked.agent_traits = self
        return cast(F, marked)


def traits_of(function: object) -> Traits:
    """The outermost mark, through partials, decorators and an object's `__call__`."""
    while function is not None:
        for holder in (function, type(function).__call__):
            if isinstance(traits := getattr(holder, "agent_traits", None), Traits):
                return traits
        inner = "func" if isinstance(function, functools.partial) else "__wrapped__"
        function = getattr(function, inner, None)
    return Traits()


def _copy(function: Callable[..., Any]) -> Any:
    if not isinstance(function, FunctionType):
        return functools.partial(function)
    copy = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    return functools.update_wrapper(copy, function)


@overload
def tool(function: F, /) -> F: ...


@overload
def tool(
    *,
    name: str | None = None,
    description: str | None = None,
    parameters: dict[str, Any] | None = None,
    approval: Approval | None = None,
    timeout: float | None = None,
    concurrent: bool | None = None,
    read_only: bool | None = None,
    sends_out: bool | None = None,
    outside_text: bool | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Callable[[F], F]: ...


def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    parameters: dict[str, Any] | None = None,
    approval: Approval | None = None,
    timeout: float | None = None,
    concurrent: bool | None = None,
    read_only: bool | None = None,
    sends_out: bool | None = None,
    outside_text: bool | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Callable[..., Any]:
    """Give a function the options of a manifest's entry. It stays an ordinary function.

    A manifest that names the function overrides these.

    Args:
        name: What the model calls it. Default: the function's name.
        description: Default: the docstring.
        parameters: A JSON Schema. Default: from the signature.
        approval: "ask" runs a call only once it is approved. Default: "auto".
        timeout: Seconds for one call. Default: 30.
        concurrent: It is safe to run in any thread, beside other calls.
        read_only: It changes nothing, so the agent may call it unprompted.
        sends_out: Its arguments leave this machine, so it is held to the rule for actions.
        outside_text: It returns text that anyone may have written, such as a page or a mail.
        settings: Fixed values for parameters that the model never sees.
    """
    if approval not in (None, "auto", "ask"):
        raise ConfigError(f'approval is {approval!r}. Use "auto" or "ask".')
    if timeout is not None and not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
        raise ConfigError(f"timeout is {timeout!r}. Give a number of seconds above 0.")
    options: dict[str, Any] = {
        "name": name,
        "description": description,
        "parameters": parameters,
        "approval": approval,
        "timeout": timeout,
        "concurrent": concurrent,
        "read_only": read_only,
        "sends_out": sends_out,
        "outside_text": outside_text,
    }
    given = {key: value for key, value in options.items() if value is not None}

    def mark(target: F) -> F:
        if not callable(target):
            raise ConfigError(f"{target!r} is not a function. Name options: @tool(name=...).")
        own = traits_of(target)
        return replace(own, **given, values={**own.values, **(settings or {})})(target)

    return mark if function is None else mark(function)


stop_signal: ContextVar[threading.Event] = ContextVar("stop_signal")
"""Set when the running call is interrupted or times out. A thread cannot be ended from outside."""

POLL_SECONDS = 0.05


def stop_requested() -> bool:
    """Whether the running call has been given up on. A long tool should check, and return."""
    signal = stop_signal.get(None)
    return signal is not None and signal.is_set()
