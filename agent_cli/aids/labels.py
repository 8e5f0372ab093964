"""Asking a small model what kind of text something is. Asked outright, it always says the same."""

from typing import Literal

from agent_cli.backends.base import ToolSpec
from agent_cli.model.client import Work
from agent_cli.strategies.base import Strategy

Intent = Literal["lookup", "order", "general", "remark", "request"]
"""`request` is a lookup or an order."""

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
_ASKS, _SAYS = "The user asks", "The user says"
_RETELL = "Put each message into reported speech.\n\n"
# A tiny model carries on any rhythm in these, so the two kinds must not take turns throughout.
_RETOLD = {
    f"{_RETELL}Send the parcel to Mia.": f"{_ASKS} you to send the parcel.",
    "Mia was pleased with invoice N-41.": f"{_SAYS} that Mia was pleased.",
    "Flag case C-12.": f"{_ASKS} you to flag C-12.",
    "先週の修理は無事に終わりました。": f"{_SAYS} that the repair went well.",
    "Ken is ill, so cancel his class.": f"{_ASKS} you to cancel his class.",
    "I fed the cat already.": f"{_SAYS} that they fed the cat.",
    "K-2 を予約してください。": f"{_ASKS} you to reserve K-2.",
    "price of eggs": f"{_ASKS} for the price of eggs.",
    "Tell Jo that the shop is shut.": f"{_ASKS} you to tell Jo.",
    "Thanks, see you later.": f"{_SAYS} goodbye.",
    "Van V-3 is dirty.": f"{_SAYS} that V-3 is dirty.",
}
_FOUND_OR_NOT = {
    "save_fact": "Save a status, a description or another fact.",
    "report_not_found": "Report that something was not found, is unknown or does not exist.",
}
_END_CHARS = 150


def asks_nothing(strategy: Strategy, message: str) -> Work[bool]:
    """Even a tiny model that cannot label a remark can retell it, and the verb tells."""
    return (yield from strategy.label(_RETOLD, _ends(message), [_ASKS, _SAYS])) == _SAYS


def intent_by_examples(strategy: Strategy, message: str) -> Work[Intent | None]:
    label = yield from strategy.label(_EXAMPLES, _ends(message))
    return next((intent for intent in _EXAMPLES.values() if intent == label), None)


def intent_by_tools(strategy: Strategy, message: str) -> Work[Intent | None]:
    """A tiny model learns no labels from examples, but is trained to choose between tools."""
    name = yield from _choose(strategy, {n: text for n, (_, text) in _TOOLS.items()}, message)
    return _TOOLS[name][0] if name else None


def says_not_found(strategy: Strategy, text: str, *, is_tiny: bool) -> Work[bool]:
    if not is_tiny:
        return (yield from strategy.label(_RESULTS, text)) == "not found"
    return (yield from _choose(strategy, _FOUND_OR_NOT, text)) == "report_not_found"


def _choose(strategy: Strategy, kinds: dict[str, str], text: str) -> Work[str | None]:
    empty = {"type": "object", "properties": {}}
    tools = [ToolSpec(name, description, empty) for name, description in kinds.items()]
    return strategy.apart(tools).tool_for(_ends(text), list(kinds), alone=True)


def _ends(text: str) -> str:
    """A long message has its request at the start or at the end."""
    return text if len(text) <= 2 * _END_CHARS else f"{text[:_END_CHARS]} ... {text[-_END_CHARS:]}"
