"""Choosing how a model is asked for calls: natively, until there is evidence against that."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent_cli.model.client import Client
from agent_cli.model.families import Family, family_of
from agent_cli.strategies.base import Brief, Strategy
from agent_cli.strategies.guided import Guided
from agent_cli.strategies.native import Native
from agent_cli.strategies.trained import Trained

# A Go template that shows the tools only beside the last message loses them after a result.
_LOSES_TOOLS = re.compile(r"\bif and\b(?=[^}]*\.Tools)(?=[^}]*(?:\$last\b|\bslice\b))")


def choose_strategy(client: Client, offered: Sequence[str], hidden: set[str]) -> Strategy:
    brief, calling = (
        Brief([client.specs[name] for name in offered], hidden),
        client.settings.calling,
    )
    if calling == "native" or not client.tools:
        return Native(client, brief)
    family = family_of(client.model) if "family" in client.aids else None
    brief.small = client.is_small
    if not offered:
        return Native(client, brief)
    if family and family.prompt and calling == "auto":
        return Trained(client, brief, family)
    if family or calling == "guided" or _cannot_call_natively(client):
        return Guided(client, brief, family and replace(Family(), small=family.small))
    return Native(client, brief)


def _cannot_call_natively(client: Client) -> bool:
    model = client.model
    return (
        (model.capabilities is not None and "tools" not in model.capabilities)
        or bool(_LOSES_TOOLS.search(model.template or ""))
        or client.lessons.holds("needs_guiding")
    )
