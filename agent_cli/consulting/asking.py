"""Short requests that stand apart from the chat. None offers a tool, so none can cause a call."""

import json
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from agent_cli.context.window import Build
from agent_cli.core.events import Event
from agent_cli.core.messages import Message, Source
from agent_cli.model.client import Client

T = TypeVar("T")
Work = Generator[Event, None, T]
_CHOICE_TOKENS = 300


@dataclass(frozen=True)
class Answer:
    text: str
    sources: tuple[Source, ...] = ()


def builder(
    client: Client, system: str, messages: Sequence[Message], limit: int, **fields: object
) -> Build:
    sampling = replace(client.settings.sampling, temperature=0, max_tokens=limit)
    if "thinking" in (client.backend.describe(client.settings.model).capabilities or ()):
        sampling = replace(sampling, think=False)
    request = client.request(messages, system=system, sampling=sampling, copies=True, **fields)
    return lambda _: request


def choose(
    client: Client, system: str, messages: Sequence[Message], fields: Mapping[str, Sequence[str]]
) -> Work[dict[str, str] | None]:
    """One of its options for each field. None where the server did not hold the model to them."""
    schema = {
        "type": "object",
        "properties": {name: {"type": "string", "enum": list(of)} for name, of in fields.items()},
        "required": list(fields),
        "additionalProperties": False,
    }
    build = builder(client, system, messages, _CHOICE_TOKENS, schema=schema)
    reading = yield from client.ask(build, show=False, calls=False)
    try:
        chosen = json.loads(reading.message.content)
    except (ValueError, RecursionError):
        return None
    fits = isinstance(chosen, dict) and all(chosen.get(name) in of for name, of in fields.items())
    return chosen if fits else None
