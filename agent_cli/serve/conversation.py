"""A request's messages as a history. Only what we sealed or kept is believed to be ours."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from agent_cli.core.message_json import FieldError, Json, messages_from_json
from agent_cli.core.messages import Message, Waiting
from agent_cli.serve.carrying import Carrier, Record, Trail, fingerprint
from agent_cli.serve.file_parts import with_files_read
from agent_cli.serve.footer import without_footer

DETAIL_TYPE = "agent.rounds"
ID_MARK = "_after_"
"""Between a call's id and a sealed record. The id is the one thing that most clients return."""

_SEALED_ID = re.compile(rf"{ID_MARK}(gAAAA.*|W3si.*)", re.DOTALL)  # Unsealed ones began with W3si.
_PLAIN_ID = re.compile(r"[0-9a-f]{9}")
_QUOTED_FILE = re.compile(r"<context>\s*<source\b")
"""How Open WebUI puts an uploaded file or a page into a message."""
_FAILURE = re.compile(r"Error: |\w+(?:Error|Exception): |An error occurred while running the tool")
"""No protocol marks a result as a failure, so clients start its text in one of these ways."""


class Conversation:
    def __init__(self, given: Sequence[Any], origin: Sequence[object]) -> None:
        """`origin` is what else tells this chat from others."""
        self._given = given
        public = [with_files_read(_public(m), f"messages[{at}]") for at, m in enumerate(given)]
        messages = messages_from_json(public, "messages")
        prompts = [message for message in messages if message.role == "system"]
        self._sent = [message for message in messages if message.role != "system"]
        self.has_question = any(message.role == "user" for message in messages)
        if prompts and not self.has_question:
            self._sent.insert(0, replace(prompts.pop(), role="user"))
        if self._sent[-1].role == "assistant" or not any(m.role == "user" for m in self._sent):
            raise FieldError("messages", "They must hold a question, and end in one or in results.")
        if public[-1]["role"] == "assistant":
            raise FieldError("messages", "The last message's calls have no results. Add them.")
        self.system = "\n\n".join(message.content for message in prompts)
        self._quotes_file = bool(_QUOTED_FILE.search(self.system))
        self.trail = Trail(self.system, *origin)
        self.messages: list[Message] = []
        self.actions: list[str] = []
        """Those of earlier requests of this turn."""
        self.guesses: Sequence[Waiting] = ()
        """Those that this turn's last request left open."""
        self.ours: set[str] = set()
        """The tools whose results only we can give."""
        self.has_gap = False
        """Our tools may have run earlier in this turn, and there is no record of it."""

    def restore(self, carrier: Carrier, ours: Iterable[str], *, reads_outside: bool) -> None:
        """Fill `messages` in. `reads_outside`: any answer of ours may repeat a file or a page."""
        self.ours = set(ours)
        replies = (each for each in self._given if each["role"] == "assistant")
        asked = max(at for at, message in enumerate(self._sent) if message.role == "user")
        for at, sent in enumerate(self._sent):
            message = _with_short_ids(without_footer(sent))
            if message.role == "user":
                quotes = self._quotes_file or bool(_QUOTED_FILE.search(message.content))
                self.messages.append(replace(message, outside=message.outside or quotes))
            elif message.role == "assistant":
                reply = next(replies)
                record = carrier.opened(_sealed_in(reply, sent), self.trail)
                record = record or carrier.recalled(message, self.trail)
                is_plain = _follows_no_round(reply)
                if at > asked:
                    self._note_round(record, sent, is_plain=is_plain)
                if record:  # A client need not list its tools again when it sends their results.
                    self.ours -= {call.name for call in record.messages[-1].tool_calls}
                doubted = reads_outside and bool(message.content or not is_plain)
                self.messages += _restored(message, record, self.ours, doubted)
            elif message.tool_name not in self.ours:
                # For all that we know, the client's tool read a page or a file.
                self.messages.append(replace(_with_its_outcome(message), outside=True))
            self.trail.add(message)

    def _note_round(self, record: Record | None, sent: Message, *, is_plain: bool) -> None:
        if record:
            self.actions += record.actions
            self.guesses = record.guesses
        elif any(_SEALED_ID.search(call.id) for call in sent.tool_calls):
            raise FieldError(
                "messages",
                "A call's id was changed, or is from another chat or server. Send it back whole.",
            )
        elif sent.tool_calls:
            self.has_gap |= not is_plain


def _with_its_outcome(result: Message) -> Message:
    return replace(result, outcome="failed") if _FAILURE.match(result.content) else result


def _follows_no_round(reply: Json) -> bool:
    """We send a call back with a plain id only if none of our tools ran before it."""
    calls = reply.get("tool_calls")
    return bool(calls and _PLAIN_ID.fullmatch(calls[0].get("id") or ""))


def _public(message: Any) -> Any:
    """Without the keys that our own stored messages have, which a client must not set."""
    if not isinstance(message, dict):
        return message
    kept = _only(message, "role", "content", "tool_calls", "tool_call_id")
    if isinstance(calls := kept.get("tool_calls"), list):
        kept["tool_calls"] = [_only(call, "id", "function") for call in calls]
    return kept


def _only(fields: Any, *names: str) -> Any:
    return {n: fields[n] for n in names if n in fields} if isinstance(fields, dict) else fields


def _sealed_in(reply: Json, sent: Message) -> Iterator[str]:
    yield from (found[1] for call in sent.tool_calls if (found := _SEALED_ID.search(call.id)))
    details = reply.get("reasoning_details")
    for entry in details if isinstance(details, list) else ():
        if isinstance(entry, dict) and entry.get("type") == DETAIL_TYPE:
            yield str(entry.get("data"))


def _with_short_ids(message: Message) -> Message:
    calls = tuple(replace(call, id=_SEALED_ID.sub("", call.id)) for call in message.tool_calls)
    answered = message.tool_call_id and _SEALED_ID.sub("", message.tool_call_id)
    return replace(message, tool_calls=calls, tool_call_id=answered)


def _restored(
    reply: Message, record: Record | None, ours: Container[str], doubted: bool
) -> list[Message]:
    """The reply, after the rounds that led to it. `doubted`: with no record, it is outside text."""
    *rounds, own = record.messages if record else [reply]
    if record and record.shown == fingerprint(reply):
        pairs = zip(own.tool_calls, reply.tool_calls, strict=True)
        reply = replace(own, tool_calls=tuple(replace(call, id=sent.id) for call, sent in pairs))
    else:
        reply = replace(reply, outside=reply.outside or doubted)
    calls = tuple(call for call in reply.tool_calls if call.name not in ours)
    return [*rounds, replace(reply, tool_calls=calls)] if calls or not reply.tool_calls else rounds
