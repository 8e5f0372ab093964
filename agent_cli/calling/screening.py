"""Deciding which of a reply's calls go back to the model and do not run."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from agent_cli.backends.base import ToolSpec
from agent_cli.calling.words import is_mentioned, starts_with_reading_verb
from agent_cli.core.messages import ToolCall, ToolResult
from agent_cli.model import prompts
from agent_cli.model.client import Client
from agent_cli.tools.tool import Tool

_IDENTIFIER_NAME = re.compile(r"(?:^|_)(?i:ids?|skus?|uuid|isbn)$|[a-z]I[dD]s?$")
_CODE_NAME = re.compile(r"(?:^|_)(?:code|number|no|ref|reference|key)$", re.IGNORECASE)
_SERIAL = re.compile(r"[A-Za-z]{0,4}[-#]?[0-9][0-9A-Z-]*")
_CERTAIN = re.compile(r"[A-Z]{1,2}-?[0-9]{3,}|[\w.+-]{1,64}@[\w-]{1,64}\.[\w.]{2,64}")


class Screen:
    """One for each turn."""

    def __init__(self, exchange: Client) -> None:
        self._exchange = exchange
        self._challenged: set[str] = set()

    def faults(self, calls: Sequence[ToolCall]) -> list[str | None]:
        """For each call, the feedback that takes the place of its result, or None."""
        earlier = [(r.call, r.outcome == "ok") for r in self._exchange.turn.calls if _was_tried(r)]
        faults: list[str | None] = []
        accepted: list[ToolCall] = []
        challenged: set[str] = set()
        for call in calls:
            fault = validity_fault(call, self._exchange.tools)
            if not fault and self._is_repeat(call, earlier, accepted):
                fault = prompts.REPEATED
            if not fault and (unknown := self._unchallenged_identifiers(call)):
                challenged.update(unknown)
                fault = prompts.unknown_identifier(unknown[0])
            accepted += [] if fault else [call]
            faults.append(fault)
        # A model that insists has its way: the value may be one that it was asked to make up.
        self._challenged |= challenged
        return faults

    def _unchallenged_identifiers(self, call: ToolCall) -> list[str]:
        exchange = self._exchange
        if "identifiers" not in exchange.aids:
            return []
        invented = invented_identifiers(call, exchange.specs[call.name], exchange.sources())
        return [value for value in invented if value not in self._challenged]

    def _is_repeat(
        self, call: ToolCall, earlier: list[tuple[ToolCall, bool]], accepted: list[ToolCall]
    ) -> bool:
        """Unless a new call that may change something has run since. A to-and-fro is not new."""
        if "repeats" not in self._exchange.aids:
            return False
        key, stale = self._key(call), False
        seen: set[str] = set()
        for index, (other, ran) in enumerate([*earlier, *((c, True) for c in accepted)]):
            other_key = self._key(other)
            if other_key == key:
                stale = stale or index < len(earlier)
            elif ran and other_key not in seen and self._changes_what(call, other):
                stale = False
            seen.add(other_key)
        return stale

    def _changes_what(self, call: ToolCall, other: ToolCall) -> bool:
        tool = self._exchange.tools.get(other.name)
        if tool is None or only_reads(tool):
            return False
        # One tool that runs commands both edits and reads; one that sends mail does neither.
        return other.name != call.name or "command" in call.arguments

    def _key(self, call: ToolCall) -> str:
        spec = self._exchange.specs.get(call.name)
        return call_key(call, spec) if spec else call.name


def _was_tried(result: ToolResult) -> bool:
    return result.outcome not in ("rejected", "interrupted")


def call_key(call: ToolCall, spec: ToolSpec) -> str:
    """Equal for calls that differ only by order or by stating a default."""
    properties = spec.parameters.get("properties", {}).items()
    defaults = {k: s["default"] for k, s in properties if isinstance(s, dict) and "default" in s}
    return call.name + json.dumps(defaults | call.arguments, sort_keys=True, default=str)


def only_reads(tool: Tool) -> bool:
    """A user's function declares nothing, so its name has to tell."""
    return tool.read_only or starts_with_reading_verb(tool.spec)


def validity_fault(call: ToolCall, tools: dict[str, Tool]) -> str | None:
    if call.name not in tools:
        return prompts.unknown_tool(call.name, list(tools))
    if call.unparsed is not None:
        return prompts.unreadable_arguments(tools[call.name].spec)
    return tools[call.name].fault_in(call.arguments)


def invented_identifiers(call: ToolCall, spec: ToolSpec, sources: Sequence[str]) -> list[str]:
    values = _identifiers("", call.arguments, spec.parameters)
    return [value for value in values if not is_mentioned(value, sources)]


def _identifiers(name: str, value: Any, schema: Any) -> Iterator[str]:
    schema = schema if isinstance(schema, dict) else {}
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _identifiers(key, item, schema.get("properties", {}).get(key))
    elif isinstance(value, list):
        for item in value:
            yield from _identifiers(name, item, schema.get("items"))
    elif type(value) in (str, int) and "enum" not in schema and value != schema.get("default", ""):
        is_code = isinstance(value, str) and _CODE_NAME.search(name) and _SERIAL.fullmatch(value)
        if is_code or _IDENTIFIER_NAME.search(name) or _CERTAIN.fullmatch(str(value)):
            yield str(value)
