"""Choosing how a model is asked for calls."""

from dataclasses import replace

from agent_cli.calling.families import Family, family_of
from agent_cli.calling.menu import Menu
from agent_cli.calling.native import Native
from agent_cli.calling.strategy import Strategy
from agent_cli.model.client import Client


def choose_strategy(exchange: Client, menu: Menu, *, takes_tools: bool) -> Strategy:
    """`takes_tools` is false once the server has refused `tools` for this model."""
    calling = exchange.settings.calling
    if not exchange.tools or calling == "native":
        return Native(exchange, list(exchange.specs.values()))
    model = exchange.backend.describe(exchange.settings.model)
    family = family_of(model) if "family" in exchange.aids else None
    takes_tools = takes_tools and (model.capabilities is None or "tools" in model.capabilities)
    if calling == "auto" and takes_tools and family is None:
        return Native(exchange, menu.offer(exchange))
    # Most models never need this half of the package.
    from agent_cli.calling.staged import Staged

    if family and calling == "guided":
        family = replace(Family(), small=family.small)
    return Staged(exchange, family or Family(), menu)
