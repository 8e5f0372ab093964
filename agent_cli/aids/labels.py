"""Asking a small model what kind of text something is.

Asked outright, it gives the same answer to everything. It is trained to choose between tools,
so each kind is put to it as one.
"""

from agent_cli.backends.base import ToolSpec
from agent_cli.model.client import Work
from agent_cli.strategies.base import Strategy

Kinds = dict[str, str]

ASKS_OR_TELLS = {
    "perform_action": "Do, change or look up something for the user.",
    "chat_reply": "Reply to small talk, a remark or a report of past events.",
}
INTENT = {
    "look_up_record": "Look up the details of a person, an item or a record.",
    "perform_action": "Carry out an order: do, send, start, book or change something.",
    "general_knowledge": "Answer a general knowledge question, or define a word.",
    "acknowledge_remark": "Acknowledge a greeting, a remark or a report of past events.",
}
FOUND_OR_NOT = {
    "save_fact": "Save a status, a description or another fact.",
    "report_not_found": "Report that something was not found, is unknown or does not exist.",
}
_MAX_CHARS = 300


def ask_kind(strategy: Strategy, kinds: Kinds, text: str) -> Work[str | None]:
    """None where the reply names no kind."""
    empty = {"type": "object", "properties": {}}
    tools = [ToolSpec(name, description, empty) for name, description in kinds.items()]
    return strategy.apart(tools).tool_for(text[:_MAX_CHARS], list(kinds), alone=True)
