"""Results in our own words, where the model's answer will not do or cannot be relied on."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from agent_cli.core.messages import ToolCall, ToolResult
from agent_cli.core.phrases import phrase
from agent_cli.core.question import Question
from agent_cli.core.values import scalars, words_of
from agent_cli.model.prompts import result_words

_SHOWN_CHARS, _SHOWN_ROWS, _CALL_CHARS = 600, 12, 200


def action_sentence(result: ToolResult, question: Question) -> str:
    """What became of an action. It is empty for a call that never got as far as approval."""
    key = "unknown" if result.in_doubt else {"ok": "ran"}.get(result.outcome, result.outcome)
    if key not in ("unknown", "ran", "failed", "refused"):
        return ""
    is_error = key == "ran" and isinstance(result.value, dict) and result.value.get("error")
    return phrase("failed" if is_error else key, question.language, call=_written(result.call))


def withheld_sentence(call: ToolCall, question: Question) -> str:
    return phrase("would_run", question.language, call=_written(call).replace("`", "'"))


def results_text(
    results: Sequence[ToolResult],
    origins: Sequence[ToolResult],
    question: Question,
    reads: Collection[str],
) -> str:
    """Each result as a small labelled list, which also names what its origin was given.

    `reads` names the tools that are no actions.
    """
    texts = (
        _result_text(result, origin, question, result.call.name in reads)
        for result, origin in zip(results, origins, strict=True)
    )
    return "\n\n".join(dict.fromkeys(texts))


def failure_sentence(result: ToolResult, question: Question, *, is_read: bool) -> str:
    subject, language = _subject(result), question.language
    if result.in_doubt and not is_read:
        return action_sentence(result, question)
    if result.outcome == "refused":
        return phrase("not_approved", language)
    if result.error is None and result.value and isinstance(result.value, str):
        # The tool's own words are true, even where they were wrongly taken for a failure.
        return f"{subject}: {result.value}"
    record = result.value if isinstance(result.value, dict) else {}
    reason = result_words(result) if result.error else record.get("error") or record.get("message")
    # Further lines are for the model, and a bare key says nothing.
    reason = reason and str(reason).partition("\n")[0].removeprefix("KeyError: ")
    has_reason = reason and reason.strip("'") != subject and result.outcome != "rejected"
    because = f" ({_shortened(str(reason)).rstrip('.')})" if has_reason else ""
    if not is_read or (result.error and not result.is_not_found):
        return phrase("could_not", language, because=because)
    return phrase(
        "nothing_for" if subject else "nothing", language, subject=subject, because=because
    )


def _result_text(result: ToolResult, origin: ToolResult, question: Question, is_read: bool) -> str:
    named = [_subject(origin)] * (origin is not result and bool(origin.call.arguments))
    value, subject = result.value, ", ".join([*named, _subject(result)])
    if value is None:
        return phrase("done", question.language)
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    if isinstance(value, dict):
        rows = [f"{words_of(key).capitalize()}: {_inline(item)}" for key, item in value.items()]
    elif isinstance(value, list):
        rows = list(map(_inline, value))
    elif not is_read and isinstance(value, str):
        return f"{phrase('done', question.language)} ({_shortened(value).rstrip('.')})"
    else:
        given = ", ".join([*named, *(str(v)[:80] for _, v in scalars(result.call.arguments))])
        label = words_of(result.call.name).capitalize() + (f" ({given})" if given else "")
        return f"{label}: {_shortened(result.text)}"
    lines = [f"- {_shortened(row)}" for row in rows[:_SHOWN_ROWS]] + ["- …"] * bool(
        rows[_SHOWN_ROWS:]
    )
    head = phrase(
        ("found_for" if subject else "found") if is_read else "done",
        question.language,
        subject=subject,
    )
    return "\n".join([head, "", *lines])


def _written(call: ToolCall) -> str:
    given = call.arguments.items()
    listed = ", ".join(f"{k}={json.dumps(v, ensure_ascii=False, default=str)}" for k, v in given)
    return f"{call.name}({_shortened(listed, _CALL_CHARS)})"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{words_of(key)}: {_inline(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "; ".join(map(_inline, value))
    return value if isinstance(value, str) else json.dumps(value)


def _subject(result: ToolResult) -> str:
    return next((str(value)[:80] for _, value in scalars(result.call.arguments)), "")


def _shortened(text: str, limit: int = _SHOWN_CHARS) -> str:
    return text if len(text) <= limit else f"{text[:limit]} …"
