"""Many tools give 0 or false for a name that they do not know, which is no finding."""

import re
from collections.abc import Sequence

from agent_cli.backends.base import ToolSpec
from agent_cli.core.messages import ToolResult
from agent_cli.core.values import is_mentioned, names_an_id, scalars, stems, subject_stems

_BLANK_CHARS = 200


def is_blank_try(
    result: ToolResult, spec: ToolSpec, question: str, results: Sequence[ToolResult]
) -> bool:
    """Whether only we chose this read for the question's value, and it gave nothing but zeros."""
    arguments = result.call.arguments
    # A record that was fetched by its id is real, whatever its figures.
    if not _is_blank(result) or any(map(names_an_id, arguments)):
        return False
    peers = [other for other in results if other.call.name == spec.name]
    if any(is_blank_guess(other, question) for other in peers):
        return True  # It adds nothing to the model's own zeros.
    return (
        all(other.call.added_by and (other.is_fruitless or _is_blank(other)) for other in peers)
        and any(is_mentioned(value, [question]) for _, value in scalars(arguments))
        and not subject_stems(question) & stems(f"{spec.name} {spec.description}")
    )


def is_blank_guess(result: ToolResult, question: str) -> bool:
    """Whether the model chose words that the question lacks, and they gave nothing but zeros."""
    texts = [value for _, value in scalars(result.call.arguments) if isinstance(value, str)]
    words = [text for text in texts if not any(map(str.isdigit, text))]
    is_guess = bool(words) and not any(is_mentioned(word, [question]) for word in words)
    return is_guess and not result.call.added_by and _is_blank(result)


def _is_blank(result: ToolResult) -> bool:
    """It is only zeros and falses, beside what its call was given."""
    if len(result.text) > _BLANK_CHARS:
        return False
    given = [str(value) for _, value in scalars(result.call.arguments)]
    if isinstance(result.value, str):
        figures = [f for f in re.findall(r"\d+", result.value) if not is_mentioned(f, given)]
        return bool(figures) and not any(map(int, figures))
    news = [value for _, value in scalars(result.value) if value and not is_mentioned(value, given)]
    return not news and not re.search(r"\btrue\b", result.text, re.IGNORECASE)
