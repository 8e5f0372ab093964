"""The old name of `questions`."""

from agent_cli.ui.questions import can_ask, confirm

__all__ = ["can_ask", "confirm"]
