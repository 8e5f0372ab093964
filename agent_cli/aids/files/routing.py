"""Whether a message is for the files, for a tool, for both or for neither."""

import re
from functools import cached_property
from typing import Literal

from agent_cli.aids.files import requests
from agent_cli.aids.files.desk import Desk
from agent_cli.aids.files.evidence import Match
from agent_cli.context.window import last_turn_start
from agent_cli.core.messages import Message
from agent_cli.core.question import read_question
from agent_cli.documents.asking.mentions import Mention
from agent_cli.documents.terms import key_terms, terms_of
from agent_cli.model.client import Work
from agent_cli.turn.view import TurnView

Route = Literal["files", "maybe", "summary", "tool first", "both", "other"]
"""`maybe`: try the files, and then the model's own knowledge. `tool first`: the files are tried if
no tool is called. `both`: a tool needs something from the files."""

_STRONG, _FAIR = 0.5, 0.3
_MAX_TOOLS, _MAX_CHARACTERS = 10, 300
_KANJI = re.compile("[一-鿿]")
RECORDS, SUMMARY, SMALL_TALK = "our business", "summary", "small talk"
KNOWLEDGE = "general knowledge"
_TOPICS = {
    "Good evening!": SMALL_TALK,
    "when does the insurance end": RECORDS,
    "Who painted the Mona Lisa?": KNOWLEDGE,
    "What is the report about?": SUMMARY,
    "How much did the boiler cost?": RECORDS,
    "Write a poem about snow": "writing",
    "会議室の定員は？": RECORDS,
    "議事録をまとめて": SUMMARY,
    "ありがとう": SMALL_TALK,
    "who sold the most": RECORDS,
    "Why is the sky blue?": KNOWLEDGE,
}


class Router:
    def __init__(self, turn: TurnView, desk: Desk) -> None:
        self._turn, self._client, self._desk = turn, turn.client, desk
        self._route: Route | None = None
        self.topic: str | None = None
        self.wanted: list[str] = []
        """The tools that need something from the files."""

    def route(self) -> Work[Route]:
        if self._route is None:
            self._route = yield from self._decide()
        return self._route

    def reroute(self, route: Route) -> None:
        self._route = route

    def is_for_files(self, draft: Message | None) -> Work[bool]:
        """Whether it is now for us to answer from the files, for a model that is guided."""
        route = (yield from self.route()) if self._desk.is_guided else "other"
        if route == "tool first" and draft is not None and not self.has_used_a_tool:
            self._route = route = "files"
        return route in ("files", "maybe") and not self.has_used_a_tool

    @property
    def has_used_a_tool(self) -> bool:
        """Whether one of the user's tools has given something, which the answer must then tell."""
        return any(r.call.name in self.overlaps and not r.is_fruitless for r in self._turn.results)

    @cached_property
    def overlaps(self) -> dict[str, frozenset[str]]:
        """For each of the user's tools, the question's terms that its name and description hold."""
        described = terms_of([f"{name} {text}" for name, text in self._summaries.items()])
        matches = map(self._desk.evidence.question.match, described)
        return {name: match.terms for name, match in zip(self._summaries, matches, strict=True)}

    @cached_property
    def _summaries(self) -> dict[str, str]:
        return {
            name: tool.spec.description.partition("\n")[0][:100] or name.replace("_", " ")
            for name, tool in self._turn.tools.items()
            if name not in ("search_documents", "read_document", "query_tables")
            # The aids do what our own readers would.
            and not (tool.is_builtin and tool.reads_local_data)
        }

    def _decide(self) -> Work[Route]:
        turn, client = self._turn, self._client
        message = client.history[last_turn_start(client.history)]
        # A question that comes with its own text or picture is about that.
        if (
            turn.question.attached
            or message.images
            or client.settings.tool_choice not in ("auto", "none")
        ):
            return "other"
        if not self._desk.is_guided:
            is_whole = self._desk.evidence.names_a_file and (yield from self._topic()) == SUMMARY
            return "summary" if is_whole else "other"
        if not client.settings.docs and not self._desk.asked:
            return "other"
        if self._desk.choice and self._desk.asked and self._desk.asked.chosen:
            return "files"
        if self._desk.choice:
            self._desk.take_as_new()
        if self._is_clearly_for_files():
            return "files"
        # A question to the model would push the chat's prompt out of the server's cache.
        if not self._desk.match.words and any(
            len(self.overlaps[name]) > 1 for name in self._rivals
        ):
            return "other"
        return (yield from self._by_topic())

    def _by_topic(self) -> Work[Route]:
        turn, client = self._turn, self._client
        topic = self.topic = yield from self._topic()
        if topic in self.overlaps:
            return self._beside_tools([topic])
        if topic == SUMMARY and client.settings.docs:
            return "summary"
        # An order that starts with a look in the files reads like a question about them.
        actions = [
            name
            for name, terms in self.overlaps.items()
            if terms and not turn.tools[name].read_only
        ]
        for name in actions if topic != SMALL_TALK else ():
            is_order = yield from turn.opinions.is_order(self._desk.text, turn.tools[name])
            # A call in doubt is shown for approval, where an order passed over would be lost.
            if is_order or (is_order is None and not turn.question.has_question_mark):
                return self._beside_tools(actions)
        match = self._desk.match
        if topic in (RECORDS, SUMMARY, None) and (client.settings.docs or match.words):
            return "tool first" if any(map(self._may_answer, self._rivals)) else "files"
        is_following = (
            self._desk.evidence.question.follows and match.words and match.share >= _STRONG
        )
        is_near = topic != SMALL_TALK and match.words and (match.share >= _FAIR or self._values)
        return "maybe" if is_following or is_near else "other"

    @property
    def _rivals(self) -> list[str]:
        """The user's own tools, which may hold records too."""
        return [name for name in self.overlaps if not self._turn.tools[name].is_builtin]

    def _may_answer(self, name: str) -> bool:
        """Described in another language, it shares no word even with a question that is for it."""
        is_foreign = read_question(self._summaries[name]).language != self._turn.question.language
        is_near = len(self.overlaps[name]) >= self._desk.match.words
        return is_near or (is_foreign and self._names_only_a_cell())

    def _names_only_a_cell(self) -> bool:
        """The table's own names are in kanji, and the question has none of them, even in a verb."""
        desk, asked = self._desk, self._desk.asked
        if not (asked and self._values) or asked.named_terms:
            return False
        kanji = set(_KANJI.findall(asked.schema.described(asked.tables)))
        is_all = desk.match.words <= desk.table_match.words
        return is_all and bool(kanji) and kanji.isdisjoint(asked.typed)

    @property
    def _values(self) -> list[Mention]:
        return [m for m in (self._desk.asked.mentions if self._desk.asked else ()) if m.is_sure]

    def _is_clearly_for_files(self) -> bool:
        """Whether its words settle that, which saves a request."""
        match, shared = self._desk.match, max(map(len, self.overlaps.values()), default=0)
        if self._desk.evidence.names_a_file or (self._rivals and match.share < 1):
            return False
        languages = {read_question(text).language for text in self._summaries.values()}
        is_for_no_tool = not shared and languages <= {self._turn.question.language}
        if any(terms and not self._turn.tools[n].read_only for n, terms in self.overlaps.items()):
            return False
        # A question about figures has many words that no table has, such as "highest".
        table, asked = self._desk.table_match, self._desk.asked
        is_specific = asked and (asked.periods or any(m.is_whole for m in self._values))
        if table.words > 2 * shared + 1 or (is_for_no_tool and table.words and is_specific):
            return True
        return match.words >= 2 and match.share >= _STRONG and match.words > 2 * shared

    def _beside_tools(self, names: list[str]) -> Route:
        """The message is for one of these tools. Its other words may point to the files."""
        self.wanted, tool = names, self._turn.tools[names[0]]
        shared = frozenset().union(*(self.overlaps[name] for name in names))
        beyond = Match(self._desk.match.terms - shared)
        if tool.read_only and tool.is_builtin:
            return "maybe" if beyond.words >= 2 and not shared else "other"
        # A name is something that the person gave, and no sign that the files are needed.
        given = key_terms(" ".join(mention.words for mention in self._values))
        return "both" if Match(beyond.terms.difference(given)).words > tool.read_only else "other"

    def _topic(self) -> Work[str | None]:
        """A tool's name, or one of ours. A small model tells topics apart, but not yes from no."""
        nearest = sorted(self.overlaps, key=lambda name: -len(self.overlaps[name]))[:_MAX_TOOLS]
        tools = {text: name for name, text in self._summaries.items() if name in nearest}
        examples = list(_TOPICS.items())
        examples[2:2] = tools.items()
        options = list(dict.fromkeys(label for _, label in examples))
        text = self._turn.question.typed[:_MAX_CHARACTERS]
        system = "Give the topic of each message."
        return (yield from requests.choose(self._client, system, examples, text, options, "topic"))
