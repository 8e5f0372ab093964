"""Fitting a chat to what a server accepts. The history itself stays as it is."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent_cli.backends.base import Request
from agent_cli.core.messages import Message
from agent_cli.core.settings import Sampling

CONTENT_OR_ELSE_CALLS = re.compile(r"\.Content\s*-?\}\}[^{]*\{\{-?\s*else\s+if\s+\$?\w*\.ToolCalls")
AFTER_RESULTS = "I have the results."
NO_REPLY = "(No reply.)"


def for_copying(request: Request) -> Sampling:
    """A model's own penalties on repeats are lifted while it has to copy. The user's stay."""
    sampling = request.sampling
    if not request.copies:
        return sampling
    return replace(
        sampling,
        repeat_penalty=sampling.repeat_penalty or 1,
        presence_penalty=sampling.presence_penalty or 0,
    )


def for_template(messages: Sequence[Message], template: str | None) -> Sequence[Message]:
    """Some templates show a reply's calls only if it has no text, which orphans their results."""
    if not CONTENT_OR_ELSE_CALLS.search(template or ""):
        return messages
    return [replace(m, content="") if m.tool_calls else m for m in messages]


def in_strict_order(messages: Sequence[Message]) -> list[Message]:
    """Mistral refuses an empty reply, and a user's message straight after a result."""
    ordered: list[Message] = []
    for message in messages:
        if message.role == "user" and ordered and ordered[-1].role == "tool":
            ordered.append(Message("assistant", AFTER_RESULTS))
        is_empty = message.role == "assistant" and not (message.content or message.tool_calls)
        ordered.append(replace(message, content=NO_REPLY) if is_empty else message)
    return ordered
