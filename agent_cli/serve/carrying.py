"""Taking what happened behind a reply to the next request of the same chat.

A client's history holds only our replies. Without the rounds behind them, the model would ask for
a call again, miss what a follow-up refers to, and learn from its own past to answer with no call.
So each reply's record travels with it, sealed, and is kept here for clients that drop it.
"""

import hashlib
import json
import threading
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace

from agent_cli.core.message_json import messages_from_json, messages_to_json
from agent_cli.core.messages import Message, Waiting
from agent_cli.serve.sealing import Seal

MAX_KEPT_BYTES = 32_000_000
_ENTRY_BYTES = 300
_VERSION = 1
_BOUND_QUESTIONS = 16
_AMBIGUOUS = b""


@dataclass(frozen=True)
class Record:
    messages: Sequence[Message]
    """All that a request added to the chat. The last is the reply."""
    shown: str
    """The `fingerprint` of that reply as the client got it."""
    actions: Sequence[str] = ()
    """What the person has still to be told, as the reply was a call."""
    guesses: Sequence[Waiting] = ()
    """The model's calls that wait for a value, which the client's result may give."""


class Trail:
    """A place in a chat, known by all that the client has sent before it."""

    def __init__(self, *origin: object) -> None:
        self.whole = _digest(origin)
        self.questions: list[str] = []

    def add(self, message: Message) -> None:
        mark = fingerprint(message)
        self.whole = _digest([self.whole, mark])
        if message.role == "user":
            self.questions = [*self.questions, mark[:16]][-_BOUND_QUESTIONS:]


class Carrier:
    def __init__(self, seal: Seal) -> None:
        self._seal = seal
        self._kept: OrderedDict[tuple[str, str], tuple[str, bytes]] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def send(self, record: Record, trail: Trail) -> str:
        """Keep the record of the reply that follows `trail`, and return it sealed."""
        fields = {
            "version": _VERSION,
            "questions": trail.questions,
            "messages": messages_to_json(record.messages),
            "shown": record.shown,
            "actions": record.actions,
            "guesses": list(map(asdict, record.guesses)),
            "added": {
                c.id: c.added_by for m in record.messages for c in m.tool_calls if c.added_by
            },
        }
        text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
        data = text.encode(errors="replace")
        with self._lock:
            self._keep((trail.whole, record.shown), _essence(text, record), data)
        return self._seal.close(data)

    def opened(self, sealed: Iterable[str], trail: Trail) -> Record | None:
        """The first of these that is ours, and was made for this chat."""
        found = (_record(data, trail) for text in sealed if (data := self._seal.open(text)))
        return next(filter(None, found), None)

    def recalled(self, reply: Message, trail: Trail) -> Record | None:
        key = (trail.whole, fingerprint(reply))
        with self._lock:
            if key not in self._kept:
                return None
            self._kept.move_to_end(key)
            data = self._kept[key][1]
        return None if data == _AMBIGUOUS else _record(data, trail)

    def _keep(self, key: tuple[str, str], essence: str, data: bytes) -> None:
        if earlier := self._kept.pop(key, None):
            self._size -= _ENTRY_BYTES + len(earlier[1])
            # Two chats that read alike, with other results behind them, cannot be told apart.
            if earlier[0] != essence:
                essence, data = "", _AMBIGUOUS
        self._kept[key] = essence, data
        self._size += _ENTRY_BYTES + len(data)
        while self._size > MAX_KEPT_BYTES:
            _, (_, oldest) = self._kept.popitem(last=False)
            self._size -= _ENTRY_BYTES + len(oldest)


def fingerprint(message: Message) -> str:
    """Of what every client returns: no ids, no white space, and no text beside a call."""
    calls = [(call.name, call.arguments) for call in message.tool_calls]
    return _digest([message.role, calls or "".join(message.content.split()), message.images])


def _record(data: bytes, trail: Trail) -> Record | None:
    fields = json.loads(data)
    # A client may have cut the start of a long chat.
    asked = trail.questions
    if fields["version"] != _VERSION or fields["questions"][-len(asked) :] != asked:
        return None
    messages = messages_from_json(fields["messages"], "messages")
    while messages[-1].role == "tool":  # Reading adds results to the calls that we sent back.
        messages.pop()
    marked = [_with_their_aids(message, fields.get("added", {})) for message in messages]
    guesses = [Waiting(**each) for each in fields.get("guesses", ())]
    return Record(marked, fields["shown"], fields["actions"], guesses)


def _with_their_aids(message: Message, added: dict[str, str]) -> Message:
    calls = tuple(replace(call, added_by=added.get(call.id)) for call in message.tool_calls)
    return replace(message, tool_calls=calls)


def _essence(text: str, record: Record) -> str:
    """The same for two records that differ only in their calls' ids."""
    for message in record.messages:
        for call in message.tool_calls:
            text = text.replace(json.dumps(call.id), "")
    return _digest(text)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
