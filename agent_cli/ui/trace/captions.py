"""The words for steps and results, which every view of a turn shares."""

from collections.abc import Mapping

from agent_cli.core.messages import ToolResult
from agent_cli.core.turns import Step
from agent_cli.ui.text import count, format_seconds, format_usd, one_line

_OUTCOMES = {"rejected": "not run", "planned": "dry run"}


def steps_label(steps: Mapping[int, Step], *, brief: bool = False) -> str:
    """For one step or several in a row, by number. `brief` keeps only the latency and cost."""
    numbers, taken = list(steps), list(steps.values())
    if len(taken) == 1:
        parts = [f"step {numbers[0]}", taken[0].load, _seconds(taken[0])]
    else:
        parts = [f"steps {numbers[0]}–{numbers[-1]}", _latencies(taken)]
    written = [step.output_tokens for step in taken if step.output_tokens is not None]
    if written and not brief:
        # A server gives no count for a reply that we stopped.
        is_whole = len(written) == len(taken)
        parts.append(count(sum(written), "token") if is_whole else f"{sum(written):,}+ tokens")
        # One token has no rate: servers time the gaps between tokens.
        if len(taken) == 1 and taken[0].generation_seconds and written[0] > 1:
            parts.append(f"{written[0] / taken[0].generation_seconds:.0f} tok/s")
    if costs := [step.cost_usd for step in taken if step.cost_usd is not None]:
        parts.append(format_usd(sum(costs)))
    if taken[-1].balance_usd is not None:
        parts.append(f"balance {format_usd(taken[-1].balance_usd)}")
    return " · ".join(filter(None, parts))


def aid_label(aid: str, deed: str) -> str:
    return one_line(f"[Aid] {aid}: {deed}")


def outcome_label(result: ToolResult) -> str:
    """Empty for a call that ran clean."""
    return "" if result.outcome == "ok" else _OUTCOMES.get(result.outcome, result.outcome)


def duration_label(result: ToolResult) -> str:
    """Empty for a call that never ran, and for a saved one."""
    return format_seconds(result.seconds) if result.seconds else ""


def _seconds(step: Step) -> str:
    loading = (
        f" (load {step.load_seconds:.2f} s)" if step.load == "cold" and step.load_seconds else ""
    )
    return f"{step.seconds:.2f} s{loading}"


def _latencies(steps: list[Step]) -> str:
    """As in `cold 1.10 + warm 0.20 + 0.31 s`."""
    terms, load = [], None
    for step in steps:
        terms.append(f"{step.load} " * (step.load not in (load, None)) + f"{step.seconds:.2f}")
        load = step.load
    return f"{' + '.join(terms)} s"
