"""Choosing how a model is asked for calls: natively, until there is evidence against that."""

import re
from dataclasses import replace

from agent_cli.model.client import Client
from agent_cli.strategies.base import Brief, Strategy
from agent_cli.strategies.families import Family, family_of
from agent_cli.strategies.guided import Guided
from agent_cli.strategies.native import Native
from agent_cli.strategies.trained import Trained

_SMALL_PARAMETERS = 4_500_000_000
# A Go template that shows the tools only beside the last message loses them after a result.
_LOSES_TOOLS = re.compile(r"\bif and\b(?=[^}]*\.Tools)(?=[^}]*(?:\$last\b|\bslice\b))")


def choose_strategy(client: Client, hidden: set[str]) -> Strategy:
    brief, calling = Brief(list(client.specs.values()), hidden), client.settings.calling
    if not client.tools or calling == "native":
        return Native(client, brief)
    family, brief.small = _family(client), is_small(client)
    if family and family.prompt and calling == "auto":
        return Trained(client, brief, family)
    if family or calling == "guided" or _cannot_call_natively(client):
        return Guided(client, brief, family and replace(Family(), small=family.small))
    return Native(client, brief)


def is_small(client: Client) -> bool:
    family, parameters = _family(client), client.model.parameter_count or 0
    return 0 < parameters <= _SMALL_PARAMETERS or bool(family and family.small)


def _family(client: Client) -> Family | None:
    return family_of(client.model) if "family" in client.aids else None


def _cannot_call_natively(client: Client) -> bool:
    model = client.model
    return (
        (model.capabilities is not None and "tools" not in model.capabilities)
        or bool(_LOSES_TOOLS.search(model.template or ""))
        or client.lessons.holds("needs_guiding")
    )
