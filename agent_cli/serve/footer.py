"""An answer's actions, sources and warnings as text, which is all that a chat program shows."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent_cli.core.messages import Message, Source

_RULE = "\n\n---"
_LINES = re.compile(r"(?:\n\n(?:Action|Sources|Warning): [^\n]*+)++\s*")


def footer(actions: Sequence[str], sources: Sequence[Source], warnings: Sequence[str]) -> str:
    named = [as_code(s.path) + (f" p. {s.page}" if s.page else "") for s in sources]
    lines = [f"Action: {_as_text(action)}" for action in actions]
    lines += [f"Sources: {', '.join(named)}"] if named else []
    lines += [f"Warning: {_as_text(warning)}" for warning in warnings]
    return "\n\n".join([_RULE, *lines]) if lines else ""


def without_footer(message: Message) -> Message:
    """A model that saw footers in its earlier answers would make up its own."""
    answer, rule, lines = message.content.rpartition(f"{_RULE}\n")
    if message.role != "assistant" or not rule or not _LINES.fullmatch(f"\n{lines}"):
        return message
    return replace(message, content=answer, outside="\nSources: " in lines)


def as_code(text: str, limit: int = 300) -> str:
    """One line of Markdown that shows the text as it is, and loads no link or image in it."""
    line = _one_line(text[:limit]) + ("…" if len(text) > limit else "")
    if "`" not in line:
        return f"`{line or ' '}`"
    fence = "`" * (1 + max(map(len, re.findall("`+", line))))
    return f"{fence} {line} {fence}"


def _as_text(sentence: str) -> str:
    """It may quote a call's arguments, which must not become a link, an image or a tag."""
    return re.sub(r"[\\\[<]", r"\\\g<0>", _one_line(sentence))


def _one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())
