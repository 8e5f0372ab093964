"""Results in plain sentences for the person, where the model's own answer will not do."""

import re
from collections.abc import Callable

from agent_cli.aids.values import scalars
from agent_cli.core.messages import ToolCall, ToolResult
from agent_cli.model.prompts import result_words

_KANA = re.compile("[ぁ-ヿ]")
_SHOWN_CHARS = 600


def result_sentence(result: ToolResult, question: str) -> str:
    if result.value is None:
        return "完了しました。" if _KANA.search(question) else "Done."
    subject, facts = _subject(result), _shortened(result_words(result))
    if not isinstance(result.value, str):
        facts = re.sub(r"(?<=\w)_(?=\w+: )", " ", facts)
    if isinstance(result.value, str) and subject:
        return f"{subject}: {facts}"
    if _KANA.search(question):
        return f"{subject} の結果: {facts}" if subject else f"結果: {facts}"
    return f"For {subject} I found {facts}" if subject else f"I found {facts}"


def failure_sentence(result: ToolResult, question: str, *, is_read: bool) -> str:
    subject, is_japanese = _subject(result), _KANA.search(question)
    if result.error is None and result.value and isinstance(result.value, str):
        # The tool's own words are true, even where they were wrongly taken for a failure.
        return f"{subject}: {result.value}"
    record = result.value if isinstance(result.value, dict) else {}
    reason = result_words(result) if result.error else record.get("error") or record.get("message")
    # Further lines are for the model.
    reason = reason and reason != repr(subject) and str(reason).partition("\n")[0]
    because = (
        f" ({_shortened(str(reason)).rstrip('.')})"
        if reason and result.outcome != "rejected"
        else ""
    )
    # Python's own way to say "no such thing". Any other error says nothing of the record.
    is_fault = result.error and not result.error.startswith(("LookupError", "KeyError"))
    if is_fault or not is_read:
        return (
            f"実行できませんでした{because}。" if is_japanese else f"I could not do that{because}."
        )
    if is_japanese:
        return f"{subject and subject + ' は'}見つかりませんでした{because}。"
    return f"I found nothing{subject and ' for ' + subject}{because}."


def missing_sentence(call: ToolCall, was_given: Callable[[object], bool], question: str) -> str:
    names = [name for name, value in call.arguments.items() if not was_given(value)][:1]
    wanted = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", "".join(names)).lower()
    if _KANA.search(question):
        return f"{wanted} が分からないため、実行できませんでした。教えていただけますか？"
    return f"I could not do that without the {wanted}. What is it?"


def _subject(result: ToolResult) -> str:
    return ", ".join(str(value)[:80] for _, value in list(scalars(result.call.arguments))[:2])


def _shortened(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARS else f"{text[:_SHOWN_CHARS]} ..."
