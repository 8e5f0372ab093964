"""What the aids for files share in a turn: the open files, and what matches the message."""

import datetime
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cached_property

from agent_cli.aids.files import phrases
from agent_cli.aids.files.evidence import Evidence, Match, gather
from agent_cli.aids.files.tools import FileTools
from agent_cli.builtin.database import open_tables
from agent_cli.context.window import last_turn_start
from agent_cli.core.errors import ToolError
from agent_cli.core.events import Notice
from agent_cli.core.messages import Message
from agent_cli.documents.asking.mentions import Asked
from agent_cli.documents.library import Library
from agent_cli.documents.meaning import Meaning
from agent_cli.documents.terms import Query, key_terms
from agent_cli.model.client import Work
from agent_cli.turn.view import TurnView

_REPLY_TERMS = 3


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
        self.reason = ""
        """Why the tables gave no answer, where the question did seem to be about them."""
        self.last_resort = self.words.not_found
        """What to say where there is no such reason, and no passage comes close."""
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

    def take_as_new(self) -> None:
        """The message was no reply to our question after all."""
        self.text, self.choice = self._turn.question.typed, ""
        del self.asked, self.evidence
