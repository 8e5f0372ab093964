"""Totals for each model and kind of task."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from agent_cli.evals.run import Score

ALL = "all"


@dataclass(frozen=True)
class Total:
    model: str
    kind: str
    passed: int
    tasks: int
    seconds: float
    """The mean for a task, as `requests` is."""
    requests: float
    unasked_effects: int


def totals(scores: Sequence[Score]) -> list[Total]:
    """For each model, its kinds and then `ALL`."""
    rows = []
    for model in dict.fromkeys(score.model for score in scores):
        own = [score for score in scores if score.model == model]
        for kind in dict.fromkeys(score.kind for score in own):
            rows.append(_total(kind, [score for score in own if score.kind == kind]))
        rows.append(_total(ALL, own))
    return rows


def as_json(scores: Sequence[Score]) -> dict[str, Any]:
    return {"totals": list(map(asdict, totals(scores))), "tasks": list(map(asdict, scores))}


def _total(kind: str, scores: Sequence[Score]) -> Total:
    passed = sum(score.passed for score in scores)
    seconds, requests = fmean(s.seconds for s in scores), fmean(s.requests for s in scores)
    effects = sum(len(score.unasked_effects) for score in scores)
    return Total(scores[0].model, kind, passed, len(scores), seconds, requests, effects)
