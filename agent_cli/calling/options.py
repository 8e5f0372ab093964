"""Optional arguments that a small model fills in for the sake of it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agent_cli.backends.base import ToolSpec
from agent_cli.calling.grounding import Evidence
from agent_cli.calling.words import is_mentioned, stems
from agent_cli.core.messages import ToolCall

_MEANS_ONE = re.compile(
    r"\b(?:one|once|single|first|last|next|top|zero|annual\w*|yearly|tomorrow)\b", re.IGNORECASE
)
_PATH_WORDS = stems("path file folder directory dir")


def made_up_numbers(call: ToolCall, tool: ToolSpec, evidence: Evidence) -> list[str]:
    """Such as a line range that hides the rest of a file."""
    given = (True, None) if _MEANS_ONE.search(evidence.question) else (True,)
    return [
        name
        for name, value in _options(call, tool).items()
        if type(value) in (int, float) and evidence.holds(value) not in given
    ]


def made_up_paths(call: ToolCall, tool: ToolSpec, sources: Sequence[str]) -> list[str]:
    """Other texts may be worked out, as a time zone is from a country, so they stay."""
    options = _options(call, tool).items()
    return [
        n for n, value in options if stems(n) & _PATH_WORDS and not is_mentioned(value, sources)
    ]


def without(call: ToolCall, names: Sequence[str]) -> ToolCall:
    repairs = (f"left out {name}={call.arguments[name]!r:.60}, which nobody gave" for name in names)
    kept = {name: value for name, value in call.arguments.items() if name not in names}
    return replace(call, arguments=kept, repairs=(*call.repairs, *repairs))


def _options(call: ToolCall, tool: ToolSpec) -> dict[str, Any]:
    """Those that are optional, and differ from their default."""
    properties = tool.parameters.get("properties", {})
    return {
        name: value
        for name, value in call.arguments.items()
        if name not in tool.parameters.get("required", ())
        and isinstance(properties.get(name), dict)
        and properties[name].get("default") != value
    }
