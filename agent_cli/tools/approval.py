"""Consent for a call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agent_cli.core.messages import ToolCall
from agent_cli.core.toolkit import Review


@dataclass(frozen=True)
class ApprovalRequest:
    call: ToolCall
    """As it will run, after repair."""
    review: Review
    may_only_read: bool = False
    """It is asked about only because its tool is not marked `read_only`."""


@dataclass(frozen=True)
class Decision:
    approved: bool
    reason: str = ""
    """For the model, on a refusal."""
    always: bool = False
    """Do not ask about this tool again in this chat."""
    arguments: dict[str, Any] | None = None
    """The user's edit. It is validated, reviewed and shown again before it runs."""
    only_reads: bool = False
    """The tool changes nothing. That is remembered, as if it were marked `read_only`."""


Approver = Callable[[ApprovalRequest], Decision]
