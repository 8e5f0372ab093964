"""What the files hold on a question: the best sentences, and the likeliest table."""

import datetime
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from agent_cli.consulting.periods import periods_in
from agent_cli.core.messages import Message, Source
from agent_cli.documents.index import Hit
from agent_cli.documents.library import Library, context_of
from agent_cli.documents.passages import sentences
from agent_cli.documents.tables.table import Table
from agent_cli.documents.terms import Query, key_terms, terms_of

_PASSAGES, _TABLES = 3, 6
# A passage that matches much less than the best one only distracts a small model.
_RUNNER_UP = 0.7
# In bytes, which follow tokens more closely than characters do.
_BEST_BYTES, _OTHER_BYTES = 900, 350
_FOLLOW_UP_TERMS, _FOLLOW_UP_TURNS = 4, 3
_NAME = re.compile(r"(?<![.!?] )(?<!^)\b[A-Z][A-Za-z]+")


@dataclass(frozen=True)
class Match:
    """How much of a question something covers."""

    terms: frozenset[str] = frozenset()
    share: float = 0.0
    """Of the question's key terms, the rare ones counting for more."""

    @property
    def words(self) -> int:
        """A number that two texts share is usually chance."""
        return sum(not term.isdigit() for term in self.terms)


@dataclass(frozen=True)
class Excerpt:
    source: Source
    sentences: list[str]
    match: Match = Match()
    heading: str = ""
    passage: str = ""
    """All that the sentences were taken from."""

    @property
    def text(self) -> str:
        body = "\n".join(self.sentences)
        return body if not self.heading or self.heading in body else f"{self.heading}\n{body}"


@dataclass(frozen=True)
class Question:
    text: str
    query: Query
    rarity: dict[str, float]
    follows: tuple[str, ...] = ()
    """The questions that it builds on, the latest last."""

    @classmethod
    def of(cls, text: str, library: Library) -> "Question":
        query = Query.of(text)
        return cls(text, query, library.rarity(query))

    @property
    def earlier(self) -> str:
        return " ".join(self.follows)

    def match(self, terms: Iterable[str]) -> Match:
        held = frozenset(self.query.keys).intersection(terms)
        whole = self.weight(self.query.keys)
        return Match(held, self.weight(held) / whole if whole else 0.0)

    def weight(self, terms: Iterable[str]) -> float:
        return sum(self.rarity[term] for term in sorted(self.rarity.keys() & terms))

    @property
    def names(self) -> set[str]:
        """The terms that are written with a capital, unless most are."""
        named = set(_NAME.findall(self.text))
        if len(named) > len(self.text.split()) * 0.7:
            return set()
        return {term for term, word in self.query.keys.items() if word in named}


@dataclass(frozen=True)
class Evidence:
    question: Question
    excerpts: list[Excerpt]
    table: Table | None
    table_match: Match

    @property
    def prose_match(self) -> Match:
        return max((e.match for e in self.excerpts), key=lambda m: m.share, default=Match())

    @property
    def match(self) -> Match:
        return max(self.prose_match, self.table_match, key=lambda match: match.share)


def gather(library: Library, text: str, before: Sequence[Message] = ()) -> Evidence:
    """A short question follows on from the last answer if that one's file serves it as well."""
    question = Question.of(text, library)
    alone = _gathered(library, question, question)
    follows = _sourced_questions(before)
    if not follows or len(question.query.keys) > _FOLLOW_UP_TERMS:
        return alone
    joined = Question.of(" ".join([text, *follows]), library)
    paths = {source.path for source in before[-1].sources}
    after = _gathered(library, replace(question, follows=follows), joined, paths)
    serves = (after.excerpts or after.table) and after.match.share >= alone.match.share
    return after if serves else alone


def excerpts_of(hits: Sequence[Hit], question: Question) -> list[Excerpt]:
    return [_excerpt(hit, question, question, _BEST_BYTES) for hit in hits]


def _sourced_questions(history: Sequence[Message]) -> tuple[str, ...]:
    found: list[str] = []
    for at in range(len(history) - 1, 0, -2)[:_FOLLOW_UP_TURNS]:
        if not history[at].sources or history[at - 1].role != "user":
            break
        found.insert(0, history[at - 1].content[:200])
    return tuple(found)


def _gathered(
    library: Library, question: Question, sought: Question, paths: set[str] | None = None
) -> Evidence:
    """`sought` gives the words to look for, and `paths` the only files to look in."""
    prose, outlines = (
        [h for h in library.search(sought.query, 20, [kind]) if not paths or h.path in paths]
        for kind in ("prose", "outline")
    )
    found = [
        _excerpt(hit, question, sought, _OTHER_BYTES if at else _BEST_BYTES)
        for at, hit in enumerate(prose[:_PASSAGES])
    ]
    bar = _RUNNER_UP * max((excerpt.match.share for excerpt in found), default=0)
    excerpts = [
        excerpt
        for at, excerpt in enumerate(found)
        if (excerpt.match.words or (paths and not at)) and (not at or excerpt.match.share >= bar)
    ]
    return Evidence(question, excerpts, *_best_table(library, question, outlines[:_TABLES]))


def _excerpt(hit: Hit, question: Question, sought: Question, room: int) -> Excerpt:
    parts = sentences(hit.text)
    around, *terms = terms_of([context_of(hit), *parts])
    own = [question.weight(each) + sought.weight(each) for each in terms]
    # An answer often stands in the sentence after the one that names its subject.
    scores = [own[at] + 0.4 * max(own[max(at - 1, 0) : at + 2]) for at in range(len(parts))]
    kept: list[int] = []
    for at in sorted(range(len(parts)), key=lambda at: -scores[at]):
        size = len(parts[at].encode())
        if size <= room or not kept:
            kept.append(at)
            room -= size
    match = question.match([*around, *(term for at in kept for term in terms[at])])
    heading = hit.heading.rpartition(" > ")[2]
    shown = [parts[at] for at in sorted(kept)]
    return Excerpt(Source(hit.path, hit.page), shown, match, heading, hit.text)


def _best_table(
    library: Library, question: Question, hits: list[Hit]
) -> tuple[Table | None, Match]:
    # An outline holds no dates or numbers, but a table that has them can be filtered by them.
    periods = periods_in(question.text, datetime.date.today())
    dated = list(key_terms(f"{periods.words} {periods.unit}"))
    numbers = [term for term in question.query.keys if term.isdigit() and term not in dated]
    ranked = []
    for hit, terms in zip(
        hits, terms_of([f"{context_of(h)}\n{h.text}" for h in hits]), strict=True
    ):
        if table := library.table_of(hit):
            has_dates = any(column.kind == "date" for column in table.columns)
            worded = question.match(terms).words > 1
            ranked.append((table, question.match([*terms, *dated * has_dates, *numbers * worded])))
    return max(ranked, key=lambda pair: pair[1].share, default=(None, Match()))
