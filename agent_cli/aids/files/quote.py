"""Answer from passages. The model only points, and the sentence that bears it out is shown."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from agent_cli.aids.files import requests
from agent_cli.aids.files.base import FileAid
from agent_cli.aids.files.evidence import Enquiry, Excerpt
from agent_cli.core.messages import Message
from agent_cli.documents.asking.schema import folded
from agent_cli.documents.readers.wrapping import OPENS_ITEM
from agent_cli.documents.terms import key_terms, terms_of
from agent_cli.model.client import Work
from agent_cli.model.transcript import dialogue
from agent_cli.turn.aid import Answer

_REPLY_TOKENS, _LONGEST_QUOTATION = 40, 600
_GROUNDED_SHARE, _FITTING_SHARE, _DOUBT = 0.6, 0.3, 0.3
_NOT_STATED = "Not stated"
_READ = (
    "Answer from the notes in a few words. "
    f"If the notes do not give the answer, reply: {_NOT_STATED}."
)
_POOL = "Notes:\nThe pool opens at 7 am. Towels cost $2 each.\n\nQuestion: "
_CLUB = "Notes:\nMs Okoro chairs the club, which has 40 members.\n\nQuestion: "
_EXAMPLES = [
    (f"{_POOL}How much is a towel?", "$2 each"),
    (f"{_POOL}How deep is the pool?", f"{_NOT_STATED}."),
    (f"{_CLUB}What is the club's phone number?", f"{_NOT_STATED}."),
    (f"{_CLUB}who runs the club", "Ms Okoro"),
]
# A word that stands by itself at the start, as a yes or a no does.
_OPENING_WORD = re.compile(r"[^\W\d]{1,4}(?:[,.!、。]|$)")


@dataclass(frozen=True)
class _Sentence:
    text: str
    terms: set[str]
    excerpt: Excerpt


class Quote(FileAid):
    name = "quote"
    _read: Sequence[Excerpt] = ()

    def propose(self, draft: Message | None) -> Work[Answer | None]:
        desk = self.desk
        has_searched = any(result.call.name == "search_documents" for result in self.turn.results)
        if not has_searched or not (yield from self.router.is_for_files(draft)):
            return None
        question, excerpts = desk.evidence.question, desk.evidence.excerpts
        notes = "\n\n".join(excerpt.text for excerpt in excerpts)
        # A second look at the same text would only be a second chance to guess.
        if not excerpts or excerpts[0].text in [seen.text for seen in self._read]:
            return None
        self._read = [*self._read, *excerpts]
        # A small model would answer about some other name.
        names = [m.words for m in (desk.asked.mentions if desk.asked else ()) if m.is_sure]
        if any(name not in folded(notes) for name in names) and desk.evidence.match.words < 2:
            return None
        text = f"(After: {question.earlier}) {question.text}" if question.earlier else question.text
        messages = dialogue(_EXAMPLES, f"Notes:\n{notes}\n\nQuestion: {text}")
        reading = yield from requests.ask(
            self.turn.client,
            _READ,
            messages,
            _REPLY_TOKENS,
            "answer from passages",
            rates_choices=True,
        )
        reply = reading.message.content.strip().partition("\n")[0]
        doubt = math.exp(reading.odds[0].get("Not", -math.inf)) if reading.odds else 0
        if not reply or _NOT_STATED.lower() in reply.lower() or doubt > _DOUBT:
            return None
        found = _borne_out(reply, question, _sentences(excerpts), whole=not reading.cut_off)
        return found and self.answer(_quoted(*found), [found[1].excerpt.source])


def _borne_out(
    reply: str, question: Enquiry, sentences: list[_Sentence], *, whole: bool
) -> tuple[str, _Sentence] | None:
    """The sentence that a reply comes from, and the reply too if it is worth showing."""
    new = set(key_terms(reply)) - set(key_terms(question.text))
    best = max(
        sentences,
        key=lambda s: (len(new & s.terms), _holds(s.text, reply), question.weight(s.terms)),
    )
    known = {term for s in sentences if s.excerpt is best.excerpt for term in s.terms}
    if not question.match(known).terms and any(question.match(s.terms).terms for s in sentences):
        # Only its file's name ties this passage to the question, and another has a better claim.
        return None
    if not re.search(r"[^\W\d]", best.text):  # A page's number.
        return None
    if not new or (_OPENING_WORD.match(reply) and not _holds(best.text, reply)):
        # A bare yes or no cannot be checked, so the sentence stands alone.
        fits = question.match(best.terms).share >= _FITTING_SHARE or len(new & best.terms) > 2
        return ("", best) if fits else None
    invented = new - known
    if any(re.search(r"\d", term) for term in invented):
        return None
    if len(invented) > len(new) * (1 - _GROUNDED_SHARE):
        # Padding around a figure that the sentence holds is dropped.
        return ("", best) if any(re.search(r"\d", term) for term in new & best.terms) else None
    adds_focus = whole and len(reply) < 0.6 * len(best.text) and _holds(best.text, reply)
    return reply * adds_focus, best


def _quoted(lead: str, sentence: _Sentence) -> str:
    listing = _list_around(sentence)
    if listing and (not lead or _holds(lead, OPENS_ITEM.sub("", sentence.text, 1).strip())):
        return "\n".join(f"> {line}" for line in listing)
    text = sentence.text.removeprefix("- ")
    if len(text) > _LONGEST_QUOTATION:
        start = max(0, text.find(lead.rstrip(".")) - _LONGEST_QUOTATION // 2)
        text = f"{'… ' * bool(start)}{text[start : start + _LONGEST_QUOTATION]} …"
    return f"{lead}\n\n> {text}".lstrip()


def _list_around(sentence: _Sentence) -> list[str]:
    """The list that it opens or is part of, where a colon shows that the items go together."""
    lines = sentence.excerpt.passage.splitlines() or [""]
    start = next((at for at, line in enumerate(lines) if sentence.text in line), 0)
    while start and _is_item(lines[start]):
        start -= 1
    items = list(takewhile(_is_item, lines[start + 1 :]))
    return [lines[start], *items] if items and lines[start].endswith((":", "：")) else []


def _is_item(line: str) -> bool:
    return bool(OPENS_ITEM.match(line))


def _sentences(excerpts: Sequence[Excerpt]) -> list[_Sentence]:
    return [
        _Sentence(text, set(terms), excerpt)
        for excerpt in excerpts
        for text, terms in zip(excerpt.sentences, terms_of(excerpt.sentences), strict=True)
    ]


def _holds(sentence: str, reply: str) -> bool:
    return folded(reply).rstrip(".。") in folded(sentence)
