"""What the aids for files share in a turn: the open files, and whether the message is for them."""

import datetime
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from agent_cli.aids.files import phrases, requests
from agent_cli.aids.files.evidence import Evidence, Match, gather
from agent_cli.aids.files.tools import FileTools
from agent_cli.builtin.database import open_tables
from agent_cli.context.window import last_turn_start
from agent_cli.core.errors import ToolError
from agent_cli.core.events import Notice
from agent_cli.core.messages import Message, Source, ToolCall, ToolResult
from agent_cli.core.question import read_question
from agent_cli.documents.asking.mentions import Asked, Mention
from agent_cli.documents.library import Library
from agent_cli.documents.meaning import Meaning
from agent_cli.documents.terms import Query, key_terms, terms_of
from agent_cli.model.client import Work
from agent_cli.turn.aid import Aid, Answer, Propose
from agent_cli.turn.view import TurnView

Route = Literal["files", "maybe", "summary", "tool first", "both", "other"]
"""`maybe`: try the files, and then the model's own knowledge. `tool first`: the files are tried if
no tool is called. `both`: a tool needs something from the files."""

_STRONG, _FAIR = 0.5, 0.3
_MAX_TOOLS, _MAX_CHARACTERS, _REPLY_TERMS = 10, 300, 3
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


@dataclass
class Kept:
    """What lasts from one turn to the next."""

    warned: set[str] = field(default_factory=set)
    meaning: Meaning | None = None
    doubted: str = ""
    """The question that the person was last asked to choose a reading of."""


class Desk:
    def __init__(self, turn: TurnView) -> None:
        self._turn, self._client = turn, turn.client
        self.stack = ExitStack()
        self.library = self.stack.enter_context(Library(turn.client.settings.docs))
        self.meaning = Meaning(turn.client.backend, None)
        self.words = phrases.JAPANESE if turn.question.language == "ja" else phrases.ENGLISH
        self.query_tool = "query_tables"
        self.topic: str | None = None
        self.wanted: list[str] = []
        """The tools that need something from the files."""
        self.reason = ""
        """Why the tables gave no answer, where the question did seem to be about them."""
        self._route: Route | None = None
        self.kept = turn.memory.of(Kept)
        doubted, self.kept.doubted = self.kept.doubted, ""
        is_reply = doubted and len(key_terms(turn.question.typed)) <= _REPLY_TERMS
        self.text, self.choice = (
            (doubted, turn.question.typed) if is_reply else (turn.question.typed, "")
        )
        """The question, and the reading of it that the person chose."""

    def open(self) -> Work[None]:
        """Bring the index up to date, and say once what the person should know."""
        client, kept = self._client, self.kept
        yield from self.library.refresh()
        host = client.backend.server.host.rpartition("@")[2]
        where = (
            f"{client.settings.model}, which runs on another machine"
            if client.backend.is_local
            else host
        )
        disclosure = [f"Passages from your files will be sent to {where}."] * client.is_remote
        for warning in [*self.library.warnings(), *disclosure]:
            if warning not in kept.warned:
                kept.warned.add(warning)
                yield Notice(warning, "warning")
        if "embeddings" not in client.settings.aids_off:
            if not kept.meaning or kept.meaning.backend is not client.backend:
                kept.meaning = Meaning.on(client.backend)
            self.meaning = kept.meaning
            yield from self.meaning.prepare(self.library)

    @cached_property
    def tools(self) -> FileTools:
        return FileTools(self.library, self.meaning, lists_tables=not self.is_guided)

    @cached_property
    def is_guided(self) -> bool:
        """Whether we search and decide, and ask the model one short thing at a time."""
        capabilities = self._client.model.capabilities
        is_weak = self._client.is_small or (
            capabilities is not None and "tools" not in capabilities
        )
        # With a step missing we would miss what is there, so the model gets the tools instead.
        return is_weak and not {"retrieve", "quote", "table-query"} & self._client.settings.aids_off

    @cached_property
    def before(self) -> list[Message]:
        messages = self._client.context.view(self._client.history)
        return list(messages[: last_turn_start(messages)])

    @cached_property
    def evidence(self) -> Evidence:
        return gather(self.library, self.text, self.before)

    @cached_property
    def asked(self) -> Asked | None:
        """The question, read against the files' tables or the SQLite tools', whichever fit."""
        text, library = self.text, self.library
        hits = library.search(
            Query.of(f"{text} {self.evidence.question.earlier}", grammar=True), 8, ["outline"]
        )
        likely = [table for table in map(library.table_of, hits) if table]
        layers = {"query_tables": library.tables}
        tool = self._turn.tools.get("query_database")
        found = {}
        try:
            if tool and tool.is_builtin and tool.approval == "auto" and not self._client.is_remote:
                layers[tool.name] = self.stack.enter_context(closing(open_tables(**tool.settings)))
            for name, layer in layers.items():
                if layer.all:
                    found[name] = Asked(layer, text, datetime.date.today(), likely, self.choice)
        except ToolError:
            pass  # A call reports the cause.
        self.query_tool = max(found, key=lambda name: len(found[name].covered), default="")
        return found.get(self.query_tool)

    @cached_property
    def table_match(self) -> Match:
        return self.evidence.question.match(self.asked.covered if self.asked else ())

    @property
    def match(self) -> Match:
        return max(self.evidence.match, self.table_match, key=lambda match: match.share)

    def route(self) -> Work[Route]:
        if self._route is None:
            self._route = yield from self._decide()
        return self._route

    def reroute(self, route: Route) -> None:
        self._route = route

    def is_for_files(self, draft: Message | None) -> Work[bool]:
        """Whether it is now for us to answer from the files, for a model that is guided."""
        route = (yield from self.route()) if self.is_guided else "other"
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
        matches = map(self.evidence.question.match, described)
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
        if not self.is_guided:
            is_whole = self.evidence.names_a_file and (yield from self._topic()) == SUMMARY
            return "summary" if is_whole else "other"
        if not client.settings.docs and not self.asked:
            return "other"
        if self.choice and self.asked and self.asked.chosen:
            return "files"
        if self.choice:
            # It was no reply after all.
            self.text, self.choice = turn.question.typed, ""
            del self.asked, self.evidence
        if self._is_clearly_for_files():
            return "files"
        # A question to the model would push the chat's prompt out of the server's cache.
        if not self.match.words and any(len(self.overlaps[name]) > 1 for name in self._rivals):
            return "other"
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
            is_order = yield from turn.opinions.is_order(self.text, turn.tools[name])
            # A call in doubt is shown for approval, where an order passed over would be lost.
            if is_order or (is_order is None and not turn.question.has_question_mark):
                return self._beside_tools(actions)
        match = self.match
        if topic in (RECORDS, SUMMARY, None) and (client.settings.docs or match.words):
            is_rivalled = any(len(self.overlaps[name]) >= match.words for name in self._rivals)
            return "tool first" if is_rivalled else "files"
        is_following = self.evidence.question.follows and match.words and match.share >= _STRONG
        is_near = topic != SMALL_TALK and match.words and (match.share >= _FAIR or self._values)
        return "maybe" if is_following or is_near else "other"

    @property
    def _rivals(self) -> list[str]:
        """The user's own tools, which may hold records too."""
        return [name for name in self.overlaps if not self._turn.tools[name].is_builtin]

    @property
    def _values(self) -> list[Mention]:
        return [m for m in (self.asked.mentions if self.asked else ()) if m.is_sure]

    def _is_clearly_for_files(self) -> bool:
        """Whether its words settle that, which saves a request."""
        match, shared = self.match, max(map(len, self.overlaps.values()), default=0)
        if self.evidence.names_a_file or (self._rivals and match.share < 1):
            return False
        languages = {read_question(text).language for text in self._summaries.values()}
        is_for_no_tool = not shared and languages <= {self._turn.question.language}
        if any(terms and not self._turn.tools[n].read_only for n, terms in self.overlaps.items()):
            return False
        # A question about figures has many words that no table has, such as "highest".
        table, asked = self.table_match, self.asked
        is_specific = asked and (asked.periods or any(m.is_whole for m in self._values))
        if table.words > 2 * shared + 1 or (is_for_no_tool and table.words and is_specific):
            return True
        return match.words >= 2 and match.share >= _STRONG and match.words > 2 * shared

    def _beside_tools(self, names: list[str]) -> Route:
        """The message is for one of these tools. Its other words may point to the files."""
        self.wanted, tool = names, self._turn.tools[names[0]]
        shared = frozenset().union(*(self.overlaps[name] for name in names))
        beyond = Match(self.match.terms - shared)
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


class FileAid(Aid):
    serves = "all"

    def __init__(self, turn: TurnView, desk: Desk) -> None:
        super().__init__(turn)
        self.desk = desk
        self._call: ToolCall | None = None

    def call(self, tool: str, reason: str, **arguments: object) -> Propose:
        self._call = ToolCall(tool, arguments)
        return Propose(self._call, reason)

    @property
    def result(self) -> ToolResult | None:
        """That of its last call."""
        return next(
            (r for r in self.turn.results if self._call and r.call.id == self._call.id), None
        )

    def answer(self, text: str, sources: Sequence[Source] = ()) -> Answer:
        # Passages would fill a small model's window in the turns that follow.
        self.turn.memory.hidden.update(r.call.id for r in self.turn.results if r.call.added_by)
        return Answer(
            Message("assistant", text, sources=tuple(dict.fromkeys(sources)), outside=True)
        )
