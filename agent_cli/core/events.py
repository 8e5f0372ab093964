"""What a turn reports as it goes. Later releases may add events, so ignore those you don't know."""

from dataclasses import dataclass
from typing import Literal

from agent_cli.core.messages import ToolCall, ToolResult
from agent_cli.core.turns import AidNote, Load, Step, Turn


@dataclass(frozen=True)
class StepStarted:
    """A request is about to go out. A cold model may be silent for minutes."""

    number: int
    load: Load | None
    purpose: str | None = None
    """What it asks for, as in `Step.purpose`."""


@dataclass(frozen=True)
class TextDelta:
    """More text for the user. Call markup never appears here."""

    text: str


@dataclass(frozen=True)
class ThinkingDelta:
    text: str


@dataclass(frozen=True)
class Retrying:
    """The text of this step so far is void, and the request goes out again after `seconds`.

    With `attempt` 0 there is no new request: the text turned out to be thinking.
    """

    reason: str
    seconds: float
    attempt: int


@dataclass(frozen=True)
class StepFinished:
    number: int
    step: Step


@dataclass(frozen=True)
class CallStarted:
    """Each call has one of these and then a `CallFinished`, whether or not it runs."""

    call: ToolCall


@dataclass(frozen=True)
class CallFinished:
    result: ToolResult


@dataclass(frozen=True)
class Notice:
    """One line for the trace, such as feedback given to the model or old turns dropped."""

    text: str
    level: Literal["info", "warning"] = "info"


@dataclass(frozen=True)
class ActionsReported:
    """What became of the turn's actions, in our own words. It follows the answer or the error."""

    lines: tuple[str, ...]


@dataclass(frozen=True)
class AidActed:
    note: AidNote


@dataclass(frozen=True)
class Progress:
    """Slow work before the model is asked, such as reading files. It ends at `done == total`."""

    label: str
    done: int
    total: int


@dataclass(frozen=True)
class TurnFinished:
    """The last event, unless the turn raises."""

    turn: Turn


Event = (
    StepStarted
    | TextDelta
    | ThinkingDelta
    | Retrying
    | StepFinished
    | CallStarted
    | CallFinished
    | Notice
    | AidActed
    | ActionsReported
    | Progress
    | TurnFinished
)
