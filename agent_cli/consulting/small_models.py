"""A small model's turn with the files. We search and decide; it is asked one thing at a time."""

from agent_cli.consulting import answer_phrases, wording
from agent_cli.consulting.computing import compute
from agent_cli.consulting.evidence import Evidence, excerpts_of
from agent_cli.consulting.meaning import Meaning
from agent_cli.consulting.overview import overview
from agent_cli.consulting.quoting import closest, quote
from agent_cli.consulting.short_requests import Answer
from agent_cli.consulting.side_chat import SideChat
from agent_cli.consulting.topics import tool_overlaps, topic_of
from agent_cli.core.errors import ModelError
from agent_cli.core.events import Notice
from agent_cli.documents.library import Library
from agent_cli.model.client import Work
from agent_cli.tools.tool import Tool

_STRONG, _FAIR, _FAINT = 0.5, 0.3, 0.15
# Prose that merely mentions a table's subject should not take its questions.
_TABLE_LEAD = 0.85
_BY_MEANING = 2


class Guide:
    def __init__(
        self,
        side: SideChat,
        library: Library,
        meaning: Meaning,
        evidence: Evidence,
        *,
        dry_run: bool,
    ) -> None:
        self._side, self._client = side, side.client
        self._library, self._evidence, self._dry_run = library, evidence, dry_run
        self._question, self._meaning = evidence.question, meaning
        self._overlaps = tool_overlaps(self._client, self._question)

    def answer(self) -> Work[Answer | None]:
        """None where the message is not for the files."""
        question, match = self._question, self._evidence.match
        if found := (yield from overview(self._client, self._library, self._evidence)):
            return found
        is_clear = (
            match.words >= (2 if question.text.endswith(("?", "？")) else 3)
            and match.share >= _STRONG
        )
        tried = is_clear and match.words > 2 * max(self._overlaps.values(), default=0)
        tried = tried and not self._rivals()
        if tried and (found := (yield from self._find())):
            return found
        topic = yield from topic_of(self._client, question, self._overlaps)
        if not self._may_be_for_files(topic):
            return None
        if not tried and (found := (yield from self._find())):
            return found
        if topic == wording.RECORDS and (found := (yield from self._quote_by_meaning())):
            return found
        if found := closest(question, self._evidence.excerpts):
            return found
        if topic != wording.RECORDS:
            yield Notice("The files do not answer this.")
            return None
        if (yield from self._is_for_a_tool()):
            return None
        return Answer(answer_phrases.for_question(question.text).not_found)

    def _may_be_for_files(self, topic: str | None) -> bool:
        match = self._evidence.match
        if topic == wording.RECORDS or (topic is None and match.words):
            return True
        if self._overlaps.get(topic or "") or topic in self._rivals():
            return False
        if self._question.follows and match.words and match.share >= _STRONG:
            return True
        return topic != wording.SMALL_TALK and match.words >= 2 and match.share >= _FAIR

    def _rivals(self) -> set[str]:
        """The user's own tools, where one may hold what a table lacks.

        A table gives a figure for any name in it, and shared words cannot point to a tool that is
        described in another language.
        """
        table, prose = self._evidence.table_match, self._evidence.prose_match
        is_partial = table.share > prose.share and table.terms < self._question.query.keys.keys()
        if self._question.text.isascii() or not is_partial:
            return set()
        return {name for name, tool in self._client.tools.items() if not _is_ours(tool)}

    def _find(self) -> Work[Answer | None]:
        evidence = self._evidence
        prose, table = evidence.prose_match, evidence.table_match
        follows = bool(self._question.follows)
        table_first = table.share >= _TABLE_LEAD * prose.share and (
            follows or table.share >= _FAINT
        )
        if table_first and (found := (yield from self._compute())):
            return found
        if (follows or prose.share >= table.share / 2) and (found := (yield from self._quote())):
            return found
        if not table_first and table.words >= 2 and table.share >= _FAIR:
            return (yield from self._compute())
        return None

    def _compute(self) -> Work[Answer | None]:
        if not (table := self._evidence.table):
            return None
        client, library = self._client, self._library
        return (yield from compute(client, library, self._question, table, dry_run=self._dry_run))

    def _quote(self) -> Work[Answer | None]:
        question, excerpts, match = (
            self._question,
            self._evidence.excerpts,
            self._evidence.prose_match,
        )
        # A small model would answer about some other name.
        if not excerpts or (
            question.names and not question.names & match.terms and match.share < _STRONG
        ):
            return None
        return (yield from quote(self._client, question, excerpts))

    def _quote_by_meaning(self) -> Work[Answer | None]:
        question = self._question
        hits = self._meaning.nearest(self._library, question.text, _BY_MEANING)
        excerpts = excerpts_of(hits, question)
        # A second look at the same text would only be a second chance to guess.
        if not excerpts or any(excerpts[0].text == seen.text for seen in self._evidence.excerpts):
            return None
        return (yield from quote(self._client, question, excerpts))

    def _is_for_a_tool(self) -> Work[bool]:
        """The user's tools may hold records too. A dry run shows whether one would be called."""
        client = self._client
        tools = {name: tool for name, tool in client.tools.items() if not tool.reads_local_data}
        # Ours hold no records, and are described in English, so a shared word shows their turn.
        may_be_any = not self._question.text.isascii() or not all(map(_is_ours, tools.values()))
        is_near = any(self._overlaps[name] for name in tools) or (
            may_be_any and not self._evidence.match.words
        )
        if not tools or not is_near or client.settings.tool_choice == "none":
            return False
        try:
            trial, _ = yield from self._side.run(
                client.history[-1].content,
                client.tools.values(),
                dry_run=True,
                quiet=True,
                answer_schema=None,
            )
        except ModelError:
            return False
        return any(result.call.name in tools for result in trial.calls)


def _is_ours(tool: Tool) -> bool:
    return tool.source.startswith("agent_cli.builtin")
