"""What the loop is handed: calls to make, or the turn's ending."""

from dataclasses import dataclass, field

from agent_cli.core.events import AidActed
from agent_cli.core.messages import Message, ToolCall
from agent_cli.core.turns import Status

Checked = list[tuple[ToolCall, str | None]]
"""Each call, with the feedback that takes the place of its result if it is not to run."""


@dataclass(frozen=True)
class Calls:
    message: Message
    is_proposed: bool = False
    """An aid asked for it, so a fault in it is not the model's to hear of."""
    is_ordered: bool = False
    """The person asked for this very call, with `--tool-choice`."""

    @property
    def is_a_step(self) -> bool:
        """Whether it counts towards `--max-steps`."""
        return not self.message.tool_calls[0].added_by


@dataclass(frozen=True)
class Ending:
    message: Message
    status: Status = "answered"
    shown: str = ""
    """What of it has been streamed."""
    is_checked: bool = False
    flags: list[AidActed] = field(default_factory=list)
    """To show after it."""
