"""A local model that calls your Python functions.

The names in `__all__` are the public API. The submodules may change in any release.
"""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.3.0"

__all__ = [
    "ActionsReported",
    "Agent",
    "AgentError",
    "AidActed",
    "AidNote",
    "ApprovalRequest",
    "AsyncAgent",
    "CallFinished",
    "CallStarted",
    "ConfigError",
    "Decision",
    "Event",
    "LimitError",
    "ModelError",
    "Notice",
    "ParsedTurn",
    "Progress",
    "Retrying",
    "ServerError",
    "Source",
    "Step",
    "StepFinished",
    "StepStarted",
    "TextDelta",
    "ThinkingDelta",
    "ToolCall",
    "ToolError",
    "ToolResult",
    "Turn",
    "TurnFinished",
    "tool",
]

if TYPE_CHECKING:
    from agent_cli.api.agent import Agent
    from agent_cli.api.async_agent import AsyncAgent
    from agent_cli.api.parsed import ParsedTurn
    from agent_cli.core.errors import (
        AgentError,
        ConfigError,
        LimitError,
        ModelError,
        ServerError,
        ToolError,
    )
    from agent_cli.core.events import (
        ActionsReported,
        AidActed,
        CallFinished,
        CallStarted,
        Event,
        Notice,
        Progress,
        Retrying,
        StepFinished,
        StepStarted,
        TextDelta,
        ThinkingDelta,
        TurnFinished,
    )
    from agent_cli.core.messages import Source, ToolCall, ToolResult
    from agent_cli.core.toolkit import tool
    from agent_cli.core.turns import AidNote, Step, Turn
    from agent_cli.tools.approval import ApprovalRequest, Decision
else:
    # On demand, so that the command line, and a tool that wants only `tool`, start fast.
    def __getattr__(name: str) -> object:
        if name in __all__:
            core = ("core.errors", "core.messages", "core.turns", "core.events", "core.toolkit")
            for home in (*core, "tools.approval", "api.agent", "api.async_agent"):
                module = importlib.import_module(f"{__name__}.{home}")
                if hasattr(module, name):
                    return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
