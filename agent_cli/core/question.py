"""A person's message, split into what they typed and what came with it."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from agent_cli.core.values import plain

Language = Literal["en", "ja"]

# Attached, piped and pasted text stands in a fence. One that is never closed runs to the end.
_ATTACHED = re.compile(r"^(?:File .*:\n)?(`{3,}+).*(?:\n(?!\1$).*)*+(?:\n\1$)?", re.MULTILINE)
_JAPANESE = re.compile("[ぁ-ヿ一-鿿]")


@dataclass(frozen=True)
class Question:
    typed: str
    attached: tuple[str, ...] = ()
    """Text that anyone may have written, and that gives no orders."""

    @property
    def language(self) -> Language:
        """Of the two that our own sentences come in."""
        return "ja" if _JAPANESE.search(self.typed) else "en"

    @property
    def has_question_mark(self) -> bool:
        return "?" in plain(self.typed)


@lru_cache(maxsize=64)
def read_question(content: str) -> Question:
    attached = tuple(found[0] for found in _ATTACHED.finditer(content))
    return Question(_ATTACHED.sub("", content).strip(), attached)
