"""Fitting a chat to what a server accepts. The history itself stays as it is."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent_cli.core.messages import Message

CONTENT_OR_ELSE_CALLS = re.compile(r"\.Content\s*-?\}\}[^{]*\{\{-?\s*else\s+if\s+\$?\w*\.ToolCalls")


def for_template(messages: Sequence[Message], template: str | None) -> Sequence[Message]:
    """Some templates show a reply's calls only if it has no text, which orphans their results."""
    if not CONTENT_OR_ELSE_CALLS.search(template or ""):
        return messages
    return [replace(m, content="") if m.tool_calls else m for m in messages]
