"""Short requests that stand apart from the chat. None offers a tool, so none can cause a call."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from agent_cli.context.window import Build
from agent_cli.core.messages import Message, Source
from agent_cli.model import grammars
from agent_cli.model.client import Client, Work

_CHOICE_TOKENS = 300


@dataclass(frozen=True)
class Answer:
    text: str
    sources: tuple[Source, ...] = ()


def builder(
    client: Client, system: str, messages: Sequence[Message], limit: int, **fields: object
) -> Build:
    sampling = replace(client.settings.sampling, temperature=0, max_tokens=limit)
    if "thinking" in (client.model.capabilities or ()):
        sampling = replace(sampling, think=False)
    request = client.request(messages, system=system, sampling=sampling, copies=True, **fields)
    return lambda _: request


def choose(
    client: Client,
    system: str,
    messages: Sequence[Message],
    fields: Mapping[str, Sequence[str]],
    purpose: str,
) -> Work[dict[str, str] | None]:
    """One of its options for each field. None where the server did not hold the model to them."""
    schema = grammars.record(**{name: grammars.one_of(of) for name, of in fields.items()})
    build = builder(client, system, messages, _CHOICE_TOKENS, schema=schema)
    reading = yield from client.ask(build, show=False, calls=False, purpose=purpose)
    try:
        chosen = json.loads(reading.message.content)
    except (ValueError, RecursionError):
        return None
    fits = isinstance(chosen, dict) and all(chosen.get(name) in of for name, of in fields.items())
    return chosen if fits else None
