"""A small model's answer from passages. It only points; the sentence that bears it out is shown."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from agent_cli.consulting import answer_phrases, wording
from agent_cli.consulting.evidence import Excerpt, Question
from agent_cli.consulting.short_requests import Answer, builder
from agent_cli.context.window import Build
from agent_cli.core.messages import Message
from agent_cli.documents.readers.wrapping import OPENS_ITEM
from agent_cli.documents.terms import key_terms, terms_of
from agent_cli.model.client import Client, Work

_REPLY_TOKENS = 40
_GROUNDED_SHARE = 0.6
_CLOSE_SHARE = 0.6
_LONGEST_QUOTATION = 600
_VERDICT = re.compile(r"(yes|no)\b|はい|いいえ", re.IGNORECASE)


@dataclass(frozen=True)
class _Sentence:
    text: str
    terms: set[str]
    excerpt: Excerpt


def reading_request(client: Client, notes: str, question: str) -> Build:
    messages = [*wording.reading_examples(), Message("user", wording.reading(notes, question))]
    return builder(client, wording.READ, messages, _REPLY_TOKENS)


def quote(client: Client, question: Question, excerpts: Sequence[Excerpt]) -> Work[Answer | None]:
    notes = "\n\n".join(excerpt.text for excerpt in excerpts)
    build = reading_request(client, notes, wording.following(question.earlier, question.text))
    reading = yield from client.ask(build, show=False, calls=False, purpose="answer from passages")
    reply = reading.message.content.strip().partition("\n")[0]
    return _checked(reply, question, _sentences(excerpts), whole=not reading.cut_off)


def closest(question: Question, excerpts: Sequence[Excerpt]) -> Answer | None:
    """Where the model found nothing, a sentence that covers the question is still worth a look."""
    best = max(_sentences(excerpts), key=lambda s: question.weight(s.terms), default=None)
    match = question.match(best.terms if best else ())
    if not best or len(match.terms) < 2 or match.share < _CLOSE_SHARE:
        return None
    return _quoted(answer_phrases.for_question(question.text).unsure, best)


def _checked(
    reply: str, question: Question, sentences: list[_Sentence], *, whole: bool
) -> Answer | None:
    if not reply or wording.NOT_STATED.lower() in reply.lower():
        return None
    new = set(key_terms(reply)) - set(question.query.words)
    best = max(
        sentences,
        key=lambda s: (len(new & s.terms), _holds(s.text, reply), question.weight(s.terms)),
    )
    known = {term for s in sentences if s.excerpt is best.excerpt for term in s.terms}
    if not question.match(known).terms and any(question.match(s.terms).terms for s in sentences):
        # Only its file's name ties this passage to the question, and another has a better claim.
        return None
    if _VERDICT.match(reply) or not new:
        # A bare yes or no cannot be checked, so the sentence stands alone.
        fits = question.match(best.terms).share >= _CLOSE_SHARE / 2 or len(new & best.terms) > 2
        return _quoted("", best) if fits else None
    invented = new - known
    if any(re.search(r"\d", term) for term in invented):
        return None
    if len(invented) > len(new) * (1 - _GROUNDED_SHARE):
        # Padding around a figure that the sentence holds is dropped.
        has_figure = any(re.search(r"\d", term) for term in new & best.terms)
        return _quoted("", best) if has_figure else None
    adds_focus = whole and not invented and len(reply) < 0.6 * len(best.text)
    is_sound = reply.isascii() or _holds(best.text, reply)
    return _quoted(reply if adds_focus and is_sound else "", best)


def _quoted(lead: str, sentence: _Sentence) -> Answer:
    listing = _list_around(sentence)
    if listing and (not lead or _holds(lead, OPENS_ITEM.sub("", sentence.text, 1).strip())):
        return Answer("\n".join(f"> {line}" for line in listing), (sentence.excerpt.source,))
    text = sentence.text.removeprefix("- ")
    if len(text) > _LONGEST_QUOTATION:
        start = max(0, text.find(lead.rstrip(".")) - _LONGEST_QUOTATION // 2)
        text = f"{'… ' * bool(start)}{text[start : start + _LONGEST_QUOTATION]} …"
    return Answer(f"{lead}\n\n> {text}".lstrip(), (sentence.excerpt.source,))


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
    whole, part = (unicodedata.normalize("NFKC", text).lower() for text in (sentence, reply))
    return part.rstrip(".。") in whole
