"""Remembering, with no state, which of our tools ran before a call went back to the client.

The client's next request lacks those rounds, so the model would ask for them again. A call's id is
the one thing that every client returns unchanged, so they travel in it.
"""

import base64
import json
from collections.abc import Sequence
from dataclasses import replace

from agent_cli.core.message_json import FieldError, messages_from_json, messages_to_json
from agent_cli.core.messages import Message

_MARK = "_after_"


def carrying(call_id: str, rounds: Sequence[Message]) -> str:
    text = json.dumps(messages_to_json(rounds), separators=(",", ":"))
    return f"{call_id}{_MARK}{base64.urlsafe_b64encode(text.encode()).decode().rstrip('=')}"


def unpacked(messages: Sequence[Message]) -> list[Message]:
    """With the carried rounds back in their place, and the ids short again."""
    whole: list[Message] = []
    for message in messages:
        for call in message.tool_calls:
            whole += _rounds_in(call.id)
        calls = tuple(replace(call, id=_short(call.id)) for call in message.tool_calls)
        answered = message.tool_call_id and _short(message.tool_call_id)
        whole.append(replace(message, tool_calls=calls, tool_call_id=answered))
    return whole


def _short(call_id: str) -> str:
    return call_id.partition(_MARK)[0] if _carries(call_id) else call_id


def _carries(call_id: str) -> bool:
    return f"{_MARK}W3si" in call_id  # `[{"` in base64


def _rounds_in(call_id: str) -> list[Message]:
    if not _carries(call_id):
        return []
    try:
        data = json.loads(base64.urlsafe_b64decode(call_id.partition(_MARK)[2] + "=="))
    except (ValueError, RecursionError):
        raise FieldError("messages", "A call's id was changed. Send it back whole.") from None
    return messages_from_json(data, "messages")
