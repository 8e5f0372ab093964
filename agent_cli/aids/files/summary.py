"""Summarise a whole file, a part at a time, with the pages of each part."""

import re
from collections.abc import Sequence

from agent_cli.aids.files import requests
from agent_cli.aids.files.base import FileAid
from agent_cli.aids.files.tools import parts_of
from agent_cli.core.events import Progress
from agent_cli.core.messages import Message, Source
from agent_cli.documents.index import Hit
from agent_cli.documents.passages import sentences
from agent_cli.documents.terms import key_terms
from agent_cli.model.client import Work
from agent_cli.turn.aid import Answer, Propose

_SUMMARISE = "Summarise the text in {}, in its own language. Keep its names, dates and amounts."
_CHOOSE = "Choose the file that the message is about."
# A small model takes some questions for requests for a summary, which would then pass for answers.
_WANTED = "Does each message want an overview of a document, or a detail?"
_WANTS = [
    ("how much has Mia paid", "detail"),
    ("sum up the report", "overview"),
    ("hours for each driver", "detail"),
    ("この資料を要約して", "overview"),
    ("what does the policy say, in short?", "overview"),
    ("which towns took over 500", "detail"),
]
_NONE = "none of these"
_GUIDED_BYTES, _CAPABLE_BYTES, _REPLY_TOKENS, _MAX_FILES = 3000, 12_000, 250, 40


class Summariser(FileAid):
    name = "summary"
    _path = ""

    def propose(self, draft: Message | None) -> Work[Propose | Answer | None]:
        if (yield from self.router.route()) != "summary":
            return None
        if not self._path:
            if path := (yield from self._file()):
                self._path = path
                return self.call("read_document", "", path=path)
            self.router.reroute("files" if self.desk.is_guided else "other")
            return None
        client, label = self.turn.client, f"Summarising {self._path}"
        room = _GUIDED_BYTES if self.desk.is_guided else _CAPABLE_BYTES
        parts = parts_of(self.desk.library.passages(self._path), min(room, client.window() or room))
        lines = []
        for done, part in enumerate(parts):
            yield Progress(label, done, len(parts))
            text = yield from self._summary(
                part, "two sentences" if parts[1:] else "a few sentences"
            )
            lines.append(f"{'- ' * (len(parts) > 1)}{text}{self._pages(part)}")
        yield Progress(label, len(parts), len(parts))
        return self.answer("\n".join(lines), [Source(self._path)])

    def _file(self) -> Work[str | None]:
        """The one that the question names, or the only one, or else the model's choice."""
        desk = self.desk
        paths = desk.library.prose_paths(_MAX_FILES)
        if desk.evidence.names_a_file:
            return desk.evidence.excerpts[0].source.path
        if desk.table_match.words > desk.evidence.match.words or not paths:
            return None
        typed, kinds = self.turn.question.typed, ["overview", "detail"]
        if (
            yield from requests.choose(self.turn.client, _WANTED, _WANTS, typed, kinds, "topic")
        ) == "detail":
            return None
        if len(paths) == 1:
            return paths[0]
        paths = list(dict.fromkeys([*(e.source.path for e in desk.evidence.excerpts), *paths]))
        text = "\n".join(["Files:", *paths, "", f"Message: {typed}"])
        chosen = yield from requests.choose(
            self.turn.client, _CHOOSE, [], text, [*paths, _NONE], "file"
        )
        return None if chosen == _NONE else chosen

    def _summary(self, part: Sequence[Hit], length: str) -> Work[str]:
        """A sentence with a figure that the part lacks is dropped."""
        notes, system = "\n".join(hit.text for hit in part), _SUMMARISE.format(length)
        asked = [Message("user", f"{notes}\n\n{system}")]
        reading = yield from requests.ask(self.turn.client, "", asked, _REPLY_TOKENS, "summary")
        if reading.cut_off and part[1:]:
            first = yield from self._summary(part[: len(part) // 2], "two sentences")
            return f"{first} {(yield from self._summary(part[len(part) // 2 :], 'two sentences'))}"
        known, said = key_terms(notes).keys(), sentences(reading.message.content)
        kept = [
            sentence.removeprefix("- ")
            for sentence in (said[:-1] if reading.cut_off else said)
            if not any(re.search(r"\d\d", term) for term in key_terms(sentence).keys() - known)
        ]
        return " ".join(kept or sentences(notes)[:2])

    def _pages(self, part: Sequence[Hit]) -> str:
        first, last, words = part[0].page, part[-1].page, self.desk.words
        if not first:
            return ""
        return (
            f" ({words.page.format(first) if first == last else words.pages.format(first, last)})"
        )
