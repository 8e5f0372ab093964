"""Asking a small model what kind of text something is. Asked outright, it always says the same."""

from typing import Literal

from agent_cli.aids.values import plain
from agent_cli.backends.base import ToolSpec
from agent_cli.model.client import Work
from agent_cli.strategies.base import Strategy

Intent = Literal["lookup", "order", "general", "remark", "request", "unclear"]
"""`request` is a lookup or an order. `unclear` may be a remark."""

_INSTRUCTION = (
    "Label each message. lookup: it asks for our records or for live data. order: it asks to do or "
    "change something. general: common knowledge or writing. remark: it asks for nothing.\n\n"
)
_EXAMPLES: dict[str, Intent] = {
    f"{_INSTRUCTION}How many seats are left on flight 88?": "lookup",
    "Mia was pleased with invoice N-41.": "remark",
    "Who painted the Mona Lisa?": "general",
    "Ken is ill, so cancel his class.": "order",
    "先週の修理は無事に終わりました。": "remark",
    "And when is hers due?": "lookup",
    "K-2 を予約してください。": "order",
    "水の沸点は何度ですか？": "general",
    "Van V-3 was dirty.": "remark",
    "田中さんの残高を教えて。": "lookup",
    "Hi, how's it going?": "remark",
}
_RESULTS = {
    "Label each result of a lookup.\n\nDelayed by fog": "fact",
    "No member has that name.": "not found",
    "Not paid yet": "fact",
    "該当なし": "not found",
    "発送済み": "fact",
    "Unknown code": "not found",
}
_TOOLS: dict[str, tuple[Intent, str]] = {
    "look_up_record": ("lookup", "Look up the details of a person, an item or a record."),
    "perform_action": ("order", "Carry out an order: do, send, start, book or change something."),
    "general_knowledge": ("general", "Answer a general knowledge question, or define a word."),
    "acknowledge_remark": (
        "remark",
        "Acknowledge a greeting, a remark or a report of past events.",
    ),
}
_ASKS_OR_TELLS = {
    "perform_action": "Do, change or look up something for the user.",
    "chat_reply": "Reply to small talk, a remark or a report of past events.",
}
_FOUND_OR_NOT = {
    "save_fact": "Save a status, a description or another fact.",
    "report_not_found": "Report that something was not found, is unknown or does not exist.",
}
_MAX_CHARS = 300


def intent_by_examples(strategy: Strategy, message: str) -> Work[Intent | None]:
    label = yield from strategy.label(_EXAMPLES, message[:_MAX_CHARS])
    return next((intent for intent in _EXAMPLES.values() if intent == label), None)


def intent_by_tools(strategy: Strategy, message: str) -> Work[Intent | None]:
    """A tiny model learns nothing from examples, but is trained to choose between tools."""
    is_statement = "?" not in plain(message)
    if is_statement and (yield from _choose(strategy, _ASKS_OR_TELLS, message)) != "chat_reply":
        return "request"
    if is_statement and message.isascii():
        return "remark"
    # Other scripts are judged less surely, so both ways of asking have to agree.
    name = yield from _choose(strategy, {n: text for n, (_, text) in _TOOLS.items()}, message)
    intent = _TOOLS[name][0] if name else None
    return "unclear" if is_statement and intent != "remark" else intent


def says_not_found(strategy: Strategy, text: str, *, is_tiny: bool) -> Work[bool]:
    if not is_tiny:
        return (yield from strategy.label(_RESULTS, text)) == "not found"
    return (yield from _choose(strategy, _FOUND_OR_NOT, text)) == "report_not_found"


def _choose(strategy: Strategy, kinds: dict[str, str], text: str) -> Work[str | None]:
    empty = {"type": "object", "properties": {}}
    tools = [ToolSpec(name, description, empty) for name, description in kinds.items()]
    return strategy.apart(tools).tool_for(text[:_MAX_CHARS], list(kinds), alone=True)
