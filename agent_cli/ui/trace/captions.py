"""The words for steps and results, which every view of a turn shares."""

from collections.abc import Mapping

from agent_cli.core.events import StepStarted
from agent_cli.core.label_texts import ENGLISH_AND_JAPANESE
from agent_cli.core.labels import label, relabel
from agent_cli.core.messages import ToolResult
from agent_cli.core.turns import Step
from agent_cli.ui.text import format_seconds, format_usd, one_line

_LISTED_STEPS = 8


def steps_label(steps: Mapping[int, Step], *, brief: bool = False) -> str:
    """For one step or several in a row, by number. `brief` keeps only the latency and cost."""
    numbers, taken = list(steps), list(steps.values())
    if len(taken) == 1:
        parts = [
            label("step", number=numbers[0]),
            taken[0].load and label(taken[0].load),
            _seconds(taken[0]),
        ]
    else:
        parts = [label("steps", first=numbers[0], last=numbers[-1]), _latencies(taken)]
    written = [step.output_tokens for step in taken if step.output_tokens is not None]
    if written and not brief:
        # A server gives no count for a reply that we stopped.
        is_whole = len(written) == len(taken)
        parts.append(label("n tokens" if is_whole else "n+ tokens", n=sum(written)))
        # One token has no rate: servers time the gaps between tokens.
        if len(taken) == 1 and taken[0].generation_seconds and written[0] > 1:
            parts.append(f"{written[0] / taken[0].generation_seconds:.0f} tok/s")
    if costs := [step.cost_usd for step in taken if step.cost_usd is not None]:
        parts.append(format_usd(sum(costs)))
    if taken[-1].balance_usd is not None:
        parts.append(label("balance", amount=format_usd(taken[-1].balance_usd)))
    return " · ".join(filter(None, parts))


def activity_label(started: StepStarted) -> str:
    """What a request is for, in the person's terms."""
    if started.load == "cold":
        return label("loading the model")
    key = f"for {started.purpose}"
    return label(key if key in ENGLISH_AND_JAPANESE else "waiting")


def aid_label(aid: str, deed: str) -> str:
    return one_line(label("aid", aid=aid, deed=relabel(deed)))


def outcome_label(result: ToolResult) -> str:
    """Empty for a call that ran clean."""
    return "" if result.outcome == "ok" else label(result.outcome)


def duration_label(result: ToolResult) -> str:
    """Empty for a call that never ran, and for a saved one."""
    return format_seconds(result.seconds) if result.seconds else ""


def _seconds(step: Step) -> str:
    loading = (
        label("load time", seconds=step.load_seconds)
        if step.load == "cold" and step.load_seconds
        else ""
    )
    return f"{step.seconds:.2f} s{loading}"


def _latencies(steps: list[Step]) -> str:
    """As in `cold 1.10 + warm 0.20 + 0.31 s`. Many steps give only their sum."""
    if len(steps) > _LISTED_STEPS:
        return f"{sum(step.seconds for step in steps):.2f} s"
    terms, load = [], None
    for step in steps:
        state = f"{label(step.load)} " if step.load and step.load != load else ""
        terms.append(f"{state}{step.seconds:.2f}")
        load = step.load
    return f"{' + '.join(terms)} s"
