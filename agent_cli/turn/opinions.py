"""What a small model makes of a message, a tool or a result. Each is asked for at most once.

Asked outright, such a model always says the same. It can carry on from examples.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from agent_cli.backends.base import ToolSpec
from agent_cli.core.messages import ToolResult
from agent_cli.core.turns import TEST_QUESTION
from agent_cli.core.values import scalars, words_of
from agent_cli.model.client import Client, Work
from agent_cli.strategies.base import Strategy
from agent_cli.tools.tool import Tool
from agent_cli.turn import examples, orders

Intent = Literal["lookup", "order", "general", "remark", "request"]
"""`request` is a lookup or an order."""

_TINY_PARAMETERS = 1_000_000_000
_END_CHARS, _SHORT_RESULT = 200, 80
_FLOOR, _UNLIKELY = 1e-6, 0.1


class Opinions:
    def __init__(self, client: Client, strategy: Callable[[], Strategy]) -> None:
        self._client, self._strategy = client, strategy
        self.known_intent: Intent | None = None
        self.known_kind = ""
        """The likeliest of the labels in `orders`, once an action has raised the question."""
        self._has_asked_intent = False
        self._is_remark: bool | None = None
        self._scores: dict[str, float | None] = {}
        self._kinds: dict[str, dict[str, float]] = {}
        self._reads: dict[str, bool] = {}
        self._says_nothing: dict[str, bool] = {}

    @property
    def is_tiny(self) -> bool:
        return 0 < (self._client.model.parameter_count or 0) < _TINY_PARAMETERS

    def is_left_unmarked(self, tool: Tool) -> bool:
        """Whether its author has marked other tools as reads, which makes this one an action."""
        return any(
            other.read_only and other.author == tool.author and not other.is_vouched_for
            for other in self._client.tools.values()
        )

    def reads(self, tool: Tool) -> bool:
        """Whether it is declared to be a read, or `sort_tools` has taken it for one."""
        return tool.read_only or self._reads.get(tool.name, False)

    def sort_tools(self, tools: Iterable[Tool]) -> Work[None]:
        """Tell the likely reads among unmarked tools. That never lets one run unprompted."""
        lessons = self._client.lessons
        for tool in tools:
            is_marked = tool.read_only or tool.is_builtin or tool.approval == "ask"
            if is_marked or tool.name in self._reads or self.is_left_unmarked(tool):
                continue
            text = f"{words_of(tool.name)}: {tool.spec.description[:_END_CHARS]}"
            if not (lessons.holds("reads", text) or lessons.holds("acts", text)):
                if not (known := lessons.recall("tool_scale")):
                    known = yield from self._odds_of_reading(examples.KNOWN_TOOLS, TEST_QUESTION)
                    lessons.learn("tool_scale", value=known)
                (odds,) = yield from self._odds_of_reading([text], "kind of tool")
                lessons.learn("reads" if odds > sum(known) / len(known) else "acts", text)
            self._reads[tool.name] = lessons.holds("reads", text)

    def is_order(self, message: str, tool: Tool) -> Work[bool | None]:
        """Whether it asks for this tool to act now. None where the model cannot tell."""
        if message not in self._scores:
            self._scores[message] = yield from self._score(_ends(message))
        score, (surely, surely_not) = (
            self._scores[message],
            orders.TINY_SCALE if self.is_tiny else orders.LOG_ODDS,
        )
        if score is not None and score < surely_not:
            # With no tool marked, one that seems to act may be the lookup that a question needs.
            is_question = self.known_kind == "question" or self._client.question.has_question_mark
            may_read = not self.is_left_unmarked(tool) and self.known_kind != "stop"
            # A long order, with its details set off by commas, is often mislabelled.
            may_be_order = orders.opens_with_its_verb(message, tool.spec, commas=True)
            return None if may_be_order or (is_question and may_read) else False
        if score is not None and (score > surely or orders.opens_with_its_verb(message, tool.spec)):
            # A tiny model is swayed by the verb, wherever it stands.
            return None if self.is_tiny and orders.buries_its_verb(message, tool.spec) else True
        if orders.ends_with_its_verb(message, tool.spec):
            return None  # A report that leads up to an order is retold as a remark.
        is_alone = message == self._client.question.typed
        return False if is_alone and (yield from self.is_remark()) else None

    def allows_a_read(self, message: str) -> Work[bool | None]:
        """For a tool that only seems to read. If it acts, a "don't" must still stop it."""
        if self._client.question.has_question_mark:
            return True
        kinds = yield from self._kinds_of(_ends(message))
        # A tiny model takes too many messages for requests for text.
        is_forbidden = kinds.get("stop", 0) + kinds.get("writing", 0) * (not self.is_tiny) > 0.6
        return not is_forbidden

    def gives_the_value(self, question: str, reply: str) -> Work[bool]:
        """Whether a reply answers our question, and neither backs out nor moves on."""
        text = examples.exchange(question, _ends(reply))
        odds = yield from self._strategy().odds(examples.REPLIES, text, "kind of reply")
        return odds.get("value", 0) > 0.5

    def is_remark(self) -> Work[bool]:
        """Even a tiny model that cannot label a remark can retell it, and the verb tells."""
        question = self._client.question
        if self._is_remark is None and not question.has_question_mark:
            choices = [examples.ASKS, examples.SAYS]
            label = yield from self._strategy().label(
                examples.RETOLD, _ends(question.typed), choices
            )
            self._is_remark = label == examples.SAYS
        return bool(self._is_remark)

    def may_be_remark(self) -> Work[bool]:
        """By the label that `allows_a_read` needs anyway, which saves most retellings."""
        question = self._client.question
        if self.is_tiny or question.has_question_mark:
            return True
        kinds = yield from self._kinds_of(_ends(question.typed))
        return kinds.get("statement", 1) > _UNLIKELY

    def intent(self) -> Work[Intent | None]:
        if not (self._has_asked_intent or self.known_intent):
            self.known_intent = yield from self._ask_intent()
            self._has_asked_intent = True
        return self.known_intent

    def is_lookup(self) -> Work[bool]:
        """Whether the message asks for records, with or without a question mark."""
        intent = yield from self.intent()
        if intent == "request" and self.is_tiny:
            name = yield from self._choose(examples.INTENT_TOOLS, self._client.question.typed)
            return examples.INTENT_OF.get(name) == "lookup"
        return intent == "lookup"

    def found_nothing(self, result: ToolResult) -> bool:
        return self._says_nothing.get(result.text, False)

    @property
    def unread_results(self) -> list[str]:
        """The reads' bare messages that may yet turn out to mean "not found"."""
        texts = (result.text for result in filter(self._is_bare_message, self._client.turn.calls))
        return [text for text in dict.fromkeys(texts) if text not in self._says_nothing]

    def read_results(self) -> Work[None]:
        for text in self.unread_results:
            if self.is_tiny:
                name = yield from self._choose(examples.FOUND_OR_NOT, text)
                self._says_nothing[text] = name == "report_not_found"
            else:
                label = yield from self._strategy().label(examples.RESULTS, text)
                self._says_nothing[text] = label == "not found"

    def _odds_of_reading(self, tools: Sequence[str], purpose: str) -> Work[list[float]]:
        found = []
        for text in tools:
            odds = yield from self._strategy().odds(examples.TOOLS, text, purpose)
            found.append(math.log((odds.get("get", 0) + _FLOOR) / (odds.get("change", 0) + _FLOOR)))
        return found

    def _kinds_of(self, message: str) -> Work[dict[str, float]]:
        if message not in self._kinds:
            self._kinds[message] = yield from orders.kinds_of(self._strategy(), message)
        return self._kinds[message]

    def _score(self, message: str) -> Work[float | None]:
        if self.is_tiny:
            return (yield from orders.tiny_score(self._strategy(), message))
        kinds = yield from self._kinds_of(message)
        self.known_kind = max(kinds, key=kinds.__getitem__, default="")
        return orders.order_odds(kinds)

    def _ask_intent(self) -> Work[Intent | None]:
        question = self._client.question
        if (yield from self.is_remark()):
            return "remark"
        if self.is_tiny and not question.has_question_mark:
            return "request"
        if self.is_tiny:
            # It learns no labels from examples, but is trained to choose between tools.
            label = examples.INTENT_OF.get(
                (yield from self._choose(examples.INTENT_TOOLS, question.typed))
            )
        else:
            label = yield from self._strategy().label(examples.INTENTS, _ends(question.typed))
        if label == "remark" and not question.has_question_mark:
            return "request"
        known: tuple[Intent, ...] = ("lookup", "order", "general", "remark")
        return next((intent for intent in known if intent == label), None)

    def _choose(self, kinds: dict[str, str], text: str) -> Work[str]:
        empty = {"type": "object", "properties": {}}
        tools = [ToolSpec(name, description, empty) for name, description in kinds.items()]
        asked = self._strategy().apart(tools).tool_for(_ends(text), list(kinds), alone=True)
        return (yield from asked) or ""

    def _is_bare_message(self, result: ToolResult) -> bool:
        text, tool = result.value, self._client.tools.get(result.call.name)
        if not (tool and self.reads(tool) and isinstance(text, str) and result.call.arguments):
            return False
        if tool.is_builtin:
            return False  # Ours raise an error where they find nothing.
        for _, value in scalars(result.call.arguments):
            text = text.replace(str(value), "")
        is_one_word = text.encode().isalpha()
        return len(text) < _SHORT_RESULT and not is_one_word and not any(map(str.isdigit, text))


def _ends(text: str) -> str:
    """A long message has its request at the start or at the end."""
    return text if len(text) <= 2 * _END_CHARS else f"{text[:_END_CHARS]} ... {text[-_END_CHARS:]}"
