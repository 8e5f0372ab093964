"""Short requests that stand apart from the chat. None offers a tool, so none can cause a call."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from agent_cli.core.messages import Message
from agent_cli.model import grammars
from agent_cli.model.client import Client, Work
from agent_cli.model.transcript import dialogue
from agent_cli.parsing.replies import Reading

_CHOICE_TOKENS = 100


def ask(
    client: Client,
    system: str,
    messages: Sequence[Message],
    limit: int,
    purpose: str,
    **fields: Any,
) -> Work[Reading]:
    sampling = replace(client.settings.sampling, temperature=0, max_tokens=limit)
    if "thinking" in (client.model.capabilities or ()):
        sampling = replace(sampling, think=False)
    request = client.request(messages, system=system, sampling=sampling, copies=True, **fields)
    return client.ask(lambda _: request, show=False, calls=False, purpose=purpose)


def choose(
    client: Client,
    system: str,
    examples: Iterable[tuple[str, str]],
    text: str,
    options: Sequence[str],
    field: str,
) -> Work[str | None]:
    """One of the options, or None where the server did not hold the model to them."""
    shown = [(said, json.dumps({field: label}, ensure_ascii=False)) for said, label in examples]
    schema = grammars.record(**{field: grammars.one_of(options)})
    reading = yield from ask(
        client, system, dialogue(shown, text), _CHOICE_TOKENS, field, schema=schema
    )
    try:
        chosen = json.loads(reading.message.content)[field]
    except (ValueError, RecursionError, LookupError, TypeError):
        return None
    return str(chosen) if chosen in options else None
