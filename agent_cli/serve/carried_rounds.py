"""Remembering, with no state, which of our tools ran: the rounds travel with the client.

A client's history holds only our replies. Without the rounds behind them, the model would ask for
a call again, miss what a follow-up refers to, and learn from its own past to answer with no call.
"""

import base64
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from agent_cli.core.message_json import FieldError, Json, messages_from_json, messages_to_json
from agent_cli.core.messages import Message

MAX_DETAIL_CHARACTERS = 48_000
"""Some clients read no longer line of a stream than 64 KB."""
_MARK = "_after_"
_DETAIL_TYPE = "agent.rounds"


def in_call_id(call_id: str, rounds: Sequence[Message]) -> str:
    """A call's id is the one thing that every client returns unchanged."""
    return f"{call_id}{_MARK}{_packed(rounds)}"


def in_details(rounds: Sequence[Message]) -> Json:
    """For an answer. Many clients return its `reasoning_details`, as OpenRouter needs them to."""
    if not rounds or len(data := _packed(rounds)) > MAX_DETAIL_CHARACTERS:
        return {}
    return {"reasoning_details": [{"type": _DETAIL_TYPE, "index": 0, "data": data}]}


def with_rounds(given: list[Json]) -> list[Message]:
    """A request's messages, with the carried rounds back in their place and the ids short again."""
    whole: list[Message] = []
    replies = (each for each in given if each["role"] == "assistant")
    for message in messages_from_json(given, "messages"):
        if message.role == "assistant":
            whole += _rounds_in_details(next(replies).get("reasoning_details"))
        for call in message.tool_calls:
            whole += _unpacked(call.id.partition(_MARK)[2]) if _carries(call.id) else []
        calls = tuple(replace(call, id=_short(call.id)) for call in message.tool_calls)
        answered = message.tool_call_id and _short(message.tool_call_id)
        whole.append(replace(message, tool_calls=calls, tool_call_id=answered))
    return whole


def _rounds_in_details(details: object) -> list[Message]:
    for entry in details if isinstance(details, list) else ():
        if isinstance(entry, dict) and entry.get("type") == _DETAIL_TYPE:
            # The turn is over, so nothing runs twice. A refusal would end the chat for good.
            with suppress(FieldError):
                return _unpacked(str(entry.get("data")))
    return []


def _short(call_id: str) -> str:
    return call_id.partition(_MARK)[0] if _carries(call_id) else call_id


def _carries(call_id: str) -> bool:
    return f"{_MARK}W3si" in call_id  # `[{"` in base64


def _packed(rounds: Sequence[Message]) -> str:
    text = json.dumps(messages_to_json(rounds), separators=(",", ":"))
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def _unpacked(text: str) -> list[Message]:
    try:
        data = json.loads(base64.urlsafe_b64decode(text + "=="))
    except (ValueError, RecursionError):
        raise FieldError("messages", "A call's id was changed. Send it back whole.") from None
    return messages_from_json(data, "messages")
