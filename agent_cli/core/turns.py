"""The record of one turn: its requests, its calls and how it ended."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from agent_cli.core.messages import Source, ToolResult

Load = Literal["warm", "cold"]
AidAction = Literal["narrowed", "mended", "dropped", "added", "asked again", "flagged", "switched"]
Status = Literal["answered", "needs_input", "dry_run", "step_limit", "interrupted", "error"]
TEST_QUESTION = "test question"
"""The purpose of a request whose answer we know, against which a model's odds are set."""


@dataclass(frozen=True)
class Step:
    """One request to the model. A figure is None where the server gives no way to know it."""

    seconds: float
    load: Load | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    load_seconds: float | None = None
    prompt_seconds: float | None = None
    generation_seconds: float | None = None
    cost_usd: float | None = None
    balance_usd: float | None = None
    request_id: str | None = None
    failed_request_ids: tuple[str, ...] = ()
    """Of the attempts that were retried."""
    purpose: str | None = None
    """What was asked for, in a word or two, such as `calls` or `answer`."""
    tools: tuple[str, ...] = ()
    """The names of those that the request offered."""
    reply: str = ""
    """What the model wrote, calls included, before any mending."""


@dataclass(frozen=True)
class AidNote:
    """Something that an aid did."""

    aid: str
    action: AidAction
    text: str
    """One line for the trace, with the reason."""


@dataclass
class Turn:
    """One question and all that followed from it."""

    status: Status = "interrupted"
    answer: str = ""
    calls: list[ToolResult] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    unsourced_figures: list[str] = field(default_factory=list)
    """Figures in the answer that no result and no message holds."""
    error: str | None = None
    failed_request_id: str | None = None
    model: str | None = None
    sources: list[Source] = field(default_factory=list)
    aids: list[AidNote] = field(default_factory=list)
    actions: list[str] = field(default_factory=list)
    """In our own words, what became of each action, whatever the answer says."""

    @property
    def cost_usd(self) -> float | None:
        costs = [step.cost_usd for step in self.steps if step.cost_usd is not None]
        return sum(costs) if costs else None

    def to_json(self) -> dict[str, Any]:
        """The object that `agent ask --json` prints."""
        return {
            "status": self.status,
            "answer": self.answer,
            "calls": [
                {
                    "name": result.call.name,
                    "arguments": result.call.arguments,
                    "result": result.value,
                    "error": result.error,
                    "outcome": result.outcome,
                    "repairs": list(result.call.repairs),
                    "added_by": result.call.added_by,
                    "seconds": result.seconds,
                    "traceback": result.traceback,
                }
                for result in self.calls
            ],
            "steps": [asdict(step) for step in self.steps],
            "usage": {
                "input_tokens": sum(step.input_tokens or 0 for step in self.steps),
                "output_tokens": sum(step.output_tokens or 0 for step in self.steps),
                "cost_usd": self.cost_usd,
            },
            "actions": self.actions,
            "unsourced_figures": self.unsourced_figures,
            "sources": [asdict(source) for source in self.sources],
            "aids": [asdict(note) for note in self.aids],
            "model": self.model,
            "error": self.error,
            "failed_request_id": self.failed_request_id,
        }
