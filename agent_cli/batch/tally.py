"""What a batch reports as it goes, the sums, and when it is no use going on."""

from collections import Counter
from dataclasses import dataclass, field

from agent_cli.core import errors
from agent_cli.core.events import Notice, Retrying, StepFinished
from agent_cli.core.messages import ToolCall
from agent_cli.core.turns import Status, Step, Turn

HOPELESS_STREAK = 5
"""Rows in a row that fail for a reason which is not their own, such as a bad key."""
SHARED_STATUSES = (401, 402, 403, 404, 429)


@dataclass(frozen=True)
class RowFinished:
    turn: Turn
    error: Exception | None


@dataclass(frozen=True)
class CutOff:
    """An earlier run ended while this call ran."""

    call: ToolCall


Report = RowFinished | CutOff | StepFinished | Retrying | Notice | errors.AgentError
"""An error here has stopped the batch."""


def ends_batch(error: errors.AgentError) -> bool:
    is_shared = isinstance(error, errors.LimitError | errors.StoreError | errors.ConfigError)
    return is_shared and not isinstance(error, errors.ContextError)


@dataclass
class Tally:
    """For this run alone."""

    rows: Counter[Status] = field(default_factory=Counter)
    requests: int = 0
    retries: int = 0
    cut_off: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    balance_usd: float | None = None
    stopped_by: errors.AgentError | None = None
    _streak: int = 0

    @property
    def worst(self) -> Status:
        ranked: tuple[Status, ...] = ("error", "step_limit", "needs_input")
        return next((status for status in ranked if self.rows[status]), "answered")

    def add(self, report: Report) -> None:
        if isinstance(report, StepFinished):
            self._add_step(report.step)
        elif isinstance(report, RowFinished):
            self._add_row(report)
        elif isinstance(report, errors.AgentError):
            self.stopped_by = self.stopped_by or report
        self.retries += isinstance(report, Retrying)
        self.cut_off += isinstance(report, CutOff)

    def _add_step(self, step: Step) -> None:
        self.requests += 1
        self.input_tokens += step.input_tokens or 0
        self.output_tokens += step.output_tokens or 0
        if step.cost_usd is not None:
            self.cost_usd = (self.cost_usd or 0) + step.cost_usd
        if step.balance_usd is not None:
            self.balance_usd = step.balance_usd

    def _add_row(self, report: RowFinished) -> None:
        self.rows[report.turn.status] += 1
        error = report.error
        hopeless = isinstance(error, errors.UnreachableError | errors.UnknownModelError) or (
            isinstance(error, errors.ServerError) and error.status in SHARED_STATUSES
        )
        self._streak = self._streak + 1 if hopeless else 0
        if self._streak >= HOPELESS_STREAK and not self.stopped_by:
            self.stopped_by = errors.ServerError(
                f"Stopped after {self._streak} rows failed alike. {error}"
            )
