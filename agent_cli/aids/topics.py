"""Offer a small model the built-in tools only for a message that is about them.

With a calculator in sight, such a model puts a poem into it. It can still name a message's topic.
"""

import re
from os.path import lexists

from agent_cli.core.messages import ToolCall
from agent_cli.core.values import plain, stems
from agent_cli.model.client import Work
from agent_cli.strategies.plain import Plain
from agent_cli.turn.aid import Aid, Drop, Narrow
from agent_cli.turn.view import Cause

_TOOLS = {
    "weather": {"get_weather"},
    "math": {"calculate"},
    "time": {"get_current_time"},
    "date": {"get_current_time"},
    "files": {"read_file", "list_files", "search_files"},
}
_EXAMPLES = {
    "is it cold in Lima": "weather",
    "Who painted the Mona Lisa?": "knowledge",
    "what is 12 times 7.5": "math",
    "reword this: the bus is late": "writing",
    "what's in budget.txt?": "files",
    "ロンドンは今何時？": "time",
    "thanks a lot": "chat",
    "琵琶湖はどこにある？": "knowledge",
    "how do I zip a folder": "knowledge",
    "search my code for main": "files",
    "write a poem about wind": "writing",
    "what's the date": "date",
}
_FORM = "Topic of “{}”:"
# Dates and ids also have - and / between digits.
_A_SUM = re.compile(r"\d ?[×÷*^+] ?\d")
_LIKELY, _FOLLOW_UP_WORDS, _READ_CHARS = 0.2, 5, 200


class Topics(Aid):
    name = "topics"
    summary = "Offer a small model the default tools only where the message is about them."
    sees_invalid_calls = True
    _names: set[str] | None = None

    def prepare(self) -> Work[Narrow | None]:
        """Ask first, where the default tools are all there is and the model misuses them."""
        turn = self.turn
        is_prone = turn.opinions.is_tiny or not turn.strategy.plans
        is_prone = is_prone or turn.client.lessons.holds("calls_needlessly")
        if not (
            is_prone and self._has_only_defaults() and turn.client.settings.tool_choice == "auto"
        ):
            return None
        wanted = yield from self._wanted()
        return Narrow([spec for spec in turn.strategy.brief.offered if spec.name in wanted], "")

    def check_call(self, call: ToolCall) -> Work[Drop | None]:
        turn = self.turn
        # After a result, a sum or a date may be a step towards anything.
        if not self._is_default(call.name) or call.added_by or turn.found:
            return None
        if call.name in (yield from self._wanted()):
            return None
        turn.client.lessons.learn("calls_needlessly")
        return Drop(f"The message does not ask for {call.name}.", Cause.UNASKED)

    def _has_only_defaults(self) -> bool:
        return all(map(self._is_default, self.turn.tools))

    def _is_default(self, name: str) -> bool:
        tool = self.turn.tools.get(name)
        return bool(tool and tool.is_builtin) and any(name in names for names in _TOOLS.values())

    def _wanted(self) -> Work[set[str]]:
        if self._names is not None:
            return self._names
        turn, typed = self.turn, self.turn.question.typed[:_READ_CHARS]
        examples = {_FORM.format(text): topic for text, topic in _EXAMPLES.items()}
        asking = Plain(turn.client, turn.strategy.brief)
        odds = yield from asking.odds_after_the_chat(examples, _FORM.format(typed), "topic")
        topics = {topic for topic, share in odds.items() if share >= _LIKELY}
        if any(_is_a_path(word.strip("`'\"“”「」,.?!:")) for word in typed.split()):
            topics.add("files")
        if _A_SUM.search(plain(typed)):
            topics.add("math")
        wanted = set[str]().union(*(_TOOLS.get(topic, ()) for topic in topics))
        # "And in Osaka?" has no topic of its own.
        if len(stems(typed)) <= _FOLLOW_UP_WORDS and (wanted or "chat" not in topics):
            wanted |= {result.call.name for result in turn.earlier_results}
        if wanted or self._has_only_defaults():
            turn.opinions.known_intent = "lookup" if wanted else "general"
        self._names = wanted
        return wanted


def _is_a_path(word: str) -> bool:
    """A bare word may be a folder's name by chance."""
    return ("." in word or "/" in word) and word.strip("./") != "" and lexists(word)
