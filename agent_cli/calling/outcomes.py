"""What a turn's results amount to, and whether an answer is true to them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from agent_cli.calling.figures import figures_in, unsourced_figures
from agent_cli.calling.words import is_mentioned, stems
from agent_cli.core.messages import ToolResult

_NOTHING = re.compile(
    r"(?:.{0,40}\b(?:not found|no such)\b.{0,40}"
    r"|no (?:\w+ )?(?:results?|match\w*|rows?|records?)\b.*"
    r"|\[\]|\{\}|.{0,30}見つかりません.*|該当なし)",
    re.IGNORECASE,
)
_ADMISSION = re.compile(
    r"\b(?:no|not|none|nothing|cannot|unable|unavailable|unknown|invalid|missing|sorry|apolog\w+"
    r"|fail\w*|error|problem|wrong|broke\w*|crash\w*|refus\w+|den(?:y|ied)|declin\w+|reject\w*"
    r"|cancel\w*|timed? ?out|unfortunately|offline|down|empty|zero|without|please|need\w*)\b"
    r"|n['’]t\b|\?|ません|ない|なかった|失敗|エラー|申し訳|不明|拒否|？",
    re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"\b(?:provided|given|available|these|the|no|any) (?:tools?|functions?)\b"
    r"|\b(?:query|question|request) (?:cannot|can't|lacks|does not)"
    r"|\bI (?:can't|cannot|don't have)",
    re.IGNORECASE,
)
_KNOWN_LANGUAGE = re.compile(r"\b(?:the|it is|your|and|have)\b|[ぁ-ん]", re.IGNORECASE)
_SHORT_RESULT = 300


def is_fruitless(result: ToolResult) -> bool:
    """It failed, did not run or found nothing."""
    if result.error is not None:
        return True
    if isinstance(result.value, dict) and result.value.get("error"):
        return True
    return len(result.text) < 120 and bool(_NOTHING.fullmatch(result.text.strip()))


def standing(rounds: Sequence[Sequence[ToolResult]]) -> list[list[ToolResult]]:
    """The rounds without repeats, and without failures that a later call put right."""
    kept = []
    for index, results in enumerate(rounds):
        later = {r.call.name for more in rounds[index + 1 :] for r in more if not is_fruitless(r)}
        worked = later | {r.call.name for more in rounds for r in more if r.outcome == "ok"}
        kept.append(
            [
                result
                for result in results
                if not is_fruitless(result)
                or result.call.name not in (worked if result.outcome == "rejected" else later)
            ]
        )
    return [results for results in kept if results]


def is_refusal(reply: str) -> bool:
    return bool(_REFUSAL.search(reply))


def admits_failure(answer: str) -> bool:
    return bool(_ADMISSION.search(answer))


def hides_failure(results: Sequence[ToolResult], answer: str) -> bool:
    """Nothing worked, and the answer, in a language whose admissions we know, does not say so."""
    failed = bool(results) and all(map(is_fruitless, results))
    return failed and bool(_KNOWN_LANGUAGE.search(answer)) and not admits_failure(answer)


def is_reflected(result: ToolResult, answer: str, question: str) -> bool:
    """Whether the answer holds anything that a short result brought to light."""
    if len(result.text) > _SHORT_RESULT:
        return True
    asked = [question, *map(str, result.call.arguments.values())]
    news = [str(v) for _, v in named_values("", result.value) if not is_mentioned(v, asked)]
    text = " ".join(news)
    figures = figures_in(answer)
    return (
        not news
        or any(is_mentioned(value, [answer]) for value in news)
        or bool((stems(text) - stems(question)) & stems(answer))
        or len(unsourced_figures(answer, [text])) < len(figures)
    )


def named_values(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Each text and number in JSON data, with the key nearest to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from named_values(key, item)
    elif isinstance(value, list):
        for item in value:
            yield from named_values(name, item)
    elif value is not None and not isinstance(value, bool):
        yield name, value
