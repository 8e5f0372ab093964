"""The sentences of the files that bear on a question."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from agent_cli.context.window import last_turn_start
from agent_cli.core.messages import Message, Source
from agent_cli.documents.index import Hit
from agent_cli.documents.library import Library, context_of
from agent_cli.documents.meaning import Meaning
from agent_cli.documents.passages import sentences
from agent_cli.documents.terms import Query, key_terms, terms_of

_PASSAGES, _BY_MEANING, _MAX_OTHER_TERMS, _CLOSE_SHARE = 3, 2, 2, 0.6
# A passage that matches much less than the best one only distracts a small model.
_RUNNER_UP = 0.7
# In bytes, which follow tokens more closely than characters do.
_BEST_BYTES, _OTHER_BYTES = 900, 350
_FOLLOW_UP_TERMS, _FOLLOW_UP_TURNS = 4, 3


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
    label: str = ""
    """Its file's name and title."""

    @property
    def text(self) -> str:
        body = "\n".join(self.sentences)
        return body if not self.heading or self.heading in body else f"{self.heading}\n{body}"


@dataclass(frozen=True)
class Enquiry:
    text: str
    query: Query
    rarity: dict[str, float]
    follows: tuple[str, ...] = ()
    """The questions that it builds on, the latest last."""

    @classmethod
    def of(cls, text: str, library: Library) -> "Enquiry":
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


@dataclass(frozen=True)
class Evidence:
    question: Enquiry
    excerpts: list[Excerpt]

    @property
    def match(self) -> Match:
        return max((e.match for e in self.excerpts), key=lambda m: m.share, default=Match())

    @property
    def names_a_file(self) -> bool:
        """Whether the name or title of the best passage's file is all that the question matches."""
        terms = self.match.terms
        is_short = len(self.question.query.keys) - len(terms) <= _MAX_OTHER_TERMS
        return is_short and bool(terms) and terms <= key_terms(self.excerpts[0].label).keys()

    def by_meaning(self, library: Library, meaning: Meaning) -> "Evidence":
        hits = meaning.nearest(library, self.question.text, _BY_MEANING)
        return replace(
            self, excerpts=[_excerpt(h, self.question, self.question, _BEST_BYTES) for h in hits]
        )

    def reworded(self, library: Library, words: str) -> "Evidence | None":
        """The passages that hold some of these other words for the question's own."""
        wider = Enquiry.of(f"{self.question.text} {words}", library)
        paths = {self.excerpts[0].source.path} if self.names_a_file else None
        new = wider.query.keys.keys() - self.question.query.keys.keys()
        found = _gathered(library, wider, wider, paths).excerpts
        excerpts = [excerpt for excerpt in found if excerpt.match.terms & new]
        return Evidence(replace(wider, text=self.question.text), excerpts) if excerpts else None

    def closest(self) -> tuple[str, Source] | None:
        """A sentence that covers the question, which is worth a look though it gave no answer."""
        matches = [
            (self.question.match(terms), text, excerpt.source)
            for excerpt in self.excerpts
            for text, terms in zip(excerpt.sentences, terms_of(excerpt.sentences), strict=True)
        ]
        best = max(matches, key=lambda each: each[0].share, default=None)
        return best[1:] if best and best[0].words > 1 and best[0].share >= _CLOSE_SHARE else None


def gather(library: Library, text: str, before: Sequence[Message] = ()) -> Evidence:
    """A short question follows on from the last answer if that one's file serves it as well."""
    question = Enquiry.of(text, library)
    alone = _gathered(library, question, question)
    follows = _sourced_questions(before)
    if not follows or len(question.query.keys) > _FOLLOW_UP_TERMS:
        return alone
    joined = Enquiry.of(" ".join([text, *follows]), library)
    paths = {source.path for source in before[-1].sources}
    after = _gathered(library, replace(question, follows=follows), joined, paths)
    serves = after.match.share >= alone.match.share
    return after if serves else alone


def _sourced_questions(history: Sequence[Message]) -> tuple[str, ...]:
    """The last few questions, back to one that the files did not answer."""
    found: list[str] = []
    while history and history[-1].sources and len(found) < _FOLLOW_UP_TURNS:
        start = last_turn_start(history)
        found.insert(0, history[start].content[:200])
        history = history[:start]
    return tuple(found)


def _gathered(
    library: Library, question: Enquiry, sought: Enquiry, paths: set[str] | None = None
) -> Evidence:
    """`sought` gives the words to look for, and `paths` the only files to look in."""
    prose = [h for h in library.search(sought.query, 20, ["prose"]) if not paths or h.path in paths]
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
    return Evidence(question, excerpts)


def _excerpt(hit: Hit, question: Enquiry, sought: Enquiry, room: int) -> Excerpt:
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
    title = hit.heading.partition(" > ")[0]
    label = hit.path if title.endswith((".", ":", "。", "：")) else f"{hit.path} {title}"
    return Excerpt(Source(hit.path, hit.page), shown, match, heading, hit.text, label)
