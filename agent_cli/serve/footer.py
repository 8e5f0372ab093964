"""An answer's sources and warnings as text, which is all that a chat program shows."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent_cli.core.messages import Message, Source

_FOOTER = re.compile(r"\n\n---(?:\n\n(?:Sources|Warning): [^\n]*+)+\s*\Z")
_SOURCE = re.compile(r"`([^`\n]+)`(?: p\. (\d{1,9}))?")


def footer(sources: Sequence[Source], warnings: Sequence[str]) -> str:
    named = [as_code(s.path) + (f" p. {s.page}" if s.page else "") for s in sources]
    lines = [f"Sources: {', '.join(named)}"] if named else []
    lines += [f"Warning: {' '.join(warning.split())}" for warning in warnings]
    return "\n\n".join(["", "---", *lines]) if lines else ""


def without_footer(message: Message) -> Message:
    """A model that saw footers in its earlier answers would make up its own."""
    found = _FOOTER.search(message.content) if message.role == "assistant" else None
    if not found:
        return message
    # An answer with sources is kept from requests that offer a tool with effects.
    named = _SOURCE.findall(found[0].partition("\n\nWarning: ")[0])
    sources = tuple(Source(path, int(page) if page else None) for path, page in named)
    return replace(message, content=message.content[: found.start()], sources=sources)


def as_code(text: str, limit: int = 300) -> str:
    """One line of Markdown that shows the text as it is, and loads no link or image in it."""
    line = " ".join(text[:limit].split()) + ("…" if len(text) > limit else "")
    if "`" not in line:
        return f"`{line or ' '}`"
    fence = "`" * (1 + max(map(len, re.findall("`+", line))))
    return f"{fence} {line} {fence}"
