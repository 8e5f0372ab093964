"""Shortening a tool's result so that it stays well formed and says what was cut."""

import json
from collections.abc import Callable
from itertools import islice
from typing import Any

# No tokenizer packs more characters than this into a token, on average.
_MAX_CHARS_PER_TOKEN = 6


def trim(text: str, limit: int, count: Callable[[str], int]) -> str:
    """The longest form of `text` that `count` puts at `limit` or less."""
    if count(text) <= limit:
        return text
    ceiling = max(limit, 1) * _MAX_CHARS_PER_TOKEN
    for shorten in _shorteners(text):
        if count(shorten(0)) > limit:
            continue
        low, high = 0, ceiling
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if count(shorten(middle)) <= limit else (low, middle - 1)
        return shorten(low)
    return "[cut]"


def _shorteners(text: str) -> list[Callable[[int], str]]:
    def as_text(size: int) -> str:
        return _shorten_text(text, size)

    try:
        value = json.loads(text)
        _shorten_value(value, 0)
    except (ValueError, RecursionError):
        return [as_text]
    return [lambda size: json.dumps(_shorten_value(value, size), ensure_ascii=False), as_text]


def _shorten_text(text: str, size: int) -> str:
    """Keeps both ends, on line boundaries where there are any: a log's news is at its end."""
    if len(text) <= size:
        return text
    head, tail = text[: size - size // 3], text[len(text) - size // 3 :]
    if "\n" in head[len(head) // 2 :]:
        head = head.rpartition("\n")[0]
    if "\n" in tail[: len(tail) // 2]:
        tail = tail.partition("\n")[2]
    cut = len(text) - len(head) - len(tail)
    return f"{head}\n[{cut} of {len(text)} characters cut to fit]\n{tail}".strip()


def _shorten_value(value: Any, size: int, depth: int = 0) -> Any:
    if isinstance(value, str):
        return _shorten_text(value, max(size, 60))
    if not isinstance(value, dict | list):
        return value
    if depth > 20:
        return "[cut to fit]"
    # Records keep their fields for as long as there are list items to give up.
    keep = size // 40 + (1 if isinstance(value, list) else 12)
    note = f"[{len(value) - keep} of {len(value)} items cut to fit]"
    if isinstance(value, list):
        items = [_shorten_value(item, size, depth + 1) for item in value[:keep]]
        return [*items, note] if len(value) > keep else items
    fields = {k: _shorten_value(item, size, depth + 1) for k, item in islice(value.items(), keep)}
    return fields | {"...": note} if len(value) > keep else fields
