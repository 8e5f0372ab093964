"""A conversation, free of any wire format."""

import json
import os
from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["system", "user", "assistant", "tool"]
Outcome = Literal["ok", "failed", "refused", "rejected", "interrupted", "planned"]
"""What became of a call.

`failed`: the tool raised or timed out. `refused`: it was not approved. `rejected`: it was
invalid or a repeat, and never ran. `interrupted`: it was cut off. `planned`: a dry run.
"""

NO_OUTPUT = "(no output)"


def new_call_id() -> str:
    # Nine letters and digits is the only form that Mistral's templates accept.
    return os.urandom(5).hex()[:9]


@dataclass(frozen=True)
class ToolCall:
    """A model's request to run a tool."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str = field(default_factory=new_call_id)
    repairs: tuple[str, ...] = ()
    """What was mended, in words for the trace."""
    unparsed: str | None = None
    """The arguments as they came, where they were not a JSON object."""
    extra: dict[str, Any] = field(default_factory=dict)
    """Fields that the server attached and wants back, such as Gemini's `extra_content`."""
    added_by: str | None = None
    """The aid that made this call, where the model did not."""
    concern: str = ""
    """Why the rule for actions has it shown for approval."""


@dataclass(frozen=True)
class ToolResult:
    """What became of one call."""

    call: ToolCall
    outcome: Outcome
    text: str = ""
    """The returned value as text, or the reason that there is none."""
    value: Any = None
    """The returned value as JSON data."""
    seconds: float = 0.0
    traceback: str | None = None
    """Where the tool raised. It is for the person, and never goes to the model."""
    in_doubt: bool = False
    """It was given up on while it ran, so it may have taken effect."""
    has_reason: bool = False
    """The person refused it and said why, which may show the model another way."""

    @property
    def error(self) -> str | None:
        return None if self.outcome in ("ok", "planned") else self.text

    @property
    def is_not_found(self) -> bool:
        """It raised Python's own error for "no such thing". Any other may be a fault."""
        return (self.error or "").startswith(("LookupError", "KeyError"))

    @property
    def is_fruitless(self) -> bool:
        """It did not run, failed, or by its shape holds nothing."""
        if self.error is not None or self.value in (None, "", [], {}):
            return True
        if not isinstance(record := self.value, dict):
            return False
        is_error = record.get("error") or (record.get("status") == "error" and "message" in record)
        if is_error or any(record.get(flag) is False for flag in ("ok", "success", "found")):
            return True
        # An envelope: no rows, beside at most a count of them and what was asked for.
        rest = [item for item in record.values() if item not in self.call.arguments.values()]
        return any(item in (None, []) for item in rest) and not any(rest)


@dataclass(frozen=True)
class Source:
    """A file that an answer was taken from."""

    path: str
    """Relative to the folder that was named."""
    page: int | None = None


@dataclass(frozen=True)
class Summary:
    """What the model sees in place of the first `length` messages of a chat."""

    length: int
    text: str


@dataclass(frozen=True)
class Waiting:
    """An action that lacks a value, which the person's next message may give."""

    name: str
    arguments: dict[str, Any]
    """Those that are known."""
    parameter: str


@dataclass(frozen=True)
class Message:
    role: Role
    content: str = ""
    thinking: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    tool_name: str | None = None
    outcome: Outcome | None = None
    """Set on a tool message."""
    images: tuple[str, ...] = ()
    """Each a `data:` URL."""
    model_text: str | None = None
    """Sent in place of an answer that we wrote part of, so the model never learns to forge it."""
    sources: tuple[Source, ...] = ()
    """Set on an answer from the user's files."""
    extra: dict[str, Any] = field(default_factory=dict)
    """Fields that the server attached and wants back, such as `reasoning_details`."""
    outside: bool = False
    """It holds, or may repeat, text from a file or a page, which anyone may have written."""
    in_doubt: bool = False
    """Set on a tool message, as on its `ToolResult`."""
    waiting: Waiting | None = None
    """Set on our question for a value."""

    @classmethod
    def from_result(cls, result: ToolResult) -> "Message":
        return cls(
            "tool",
            result.text if result.error is None else f"Error: {result.error}",
            tool_call_id=result.call.id,
            tool_name=result.call.name,
            outcome=result.outcome,
            in_doubt=result.in_doubt,
        )

    def to_result(self, call: ToolCall) -> ToolResult:
        """The reverse of `from_result`, less the timing."""
        if self.outcome not in (None, "ok"):
            text = self.content.removeprefix("Error: ")
            return ToolResult(call, self.outcome, text, in_doubt=self.in_doubt)
        try:
            value = None if self.content == NO_OUTPUT else json.loads(self.content)
        except (ValueError, RecursionError):
            value = self.content
        return ToolResult(call, "ok", self.content, value)
