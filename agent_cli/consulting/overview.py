"""A small model's summary of one file."""

import re

from agent_cli.consulting import answer_phrases, wording
from agent_cli.consulting.evidence import Evidence
from agent_cli.consulting.short_requests import Answer, builder, choose
from agent_cli.core.messages import Message, Source
from agent_cli.documents.library import Library
from agent_cli.documents.passages import sentences
from agent_cli.documents.terms import key_terms
from agent_cli.model.client import Client, Work

_MAX_OTHER_TERMS = 2
_SENTENCE_ENDS = (".", ":", "。", "：")
_MAX_BYTES, _REPLY_TOKENS = 4000, 200


def overview(client: Client, library: Library, evidence: Evidence) -> Work[Answer | None]:
    """None unless the question is about a file as a whole."""
    question, path = evidence.question, _named_file(library, evidence)
    hits = [hit for index in library.indexes for hit in index.passages(path)] if path else []
    if not hits or any(hit.sheet for hit in hits):
        return None
    messages = [*wording.scope_examples(), Message("user", question.text)]
    fields = {"wants": [wording.OVERVIEW, wording.DETAIL]}
    chosen = yield from choose(client, wording.SCOPE, messages, fields, "scope")
    if not chosen or chosen["wants"] != wording.OVERVIEW:
        return None
    whole = "\n".join(hit.text for hit in hits)
    room = min(_MAX_BYTES, client.window() or _MAX_BYTES)
    notes = whole.encode(errors="replace")[:room].decode(errors="ignore")
    asked = [Message("user", wording.reading(notes, question.text))]
    build = builder(client, wording.SUMMARISE, asked, _REPLY_TOKENS)
    reading = yield from client.ask(build, show=False, calls=False, purpose="summary")
    text = reading.message.content.strip()
    known = set(key_terms(notes))
    for sentence in sentences(text):
        is_cut = reading.cut_off and text.endswith(sentence)
        if is_cut or any(re.search(r"\d\d", term) for term in key_terms(sentence).keys() - known):
            text = text.replace(sentence, "").strip()
    if text and len(notes) < len(whole):
        text += f"\n\n{answer_phrases.for_question(question.text).only_the_start}"
    return Answer(text, (Source(path),)) if text else None


def _named_file(library: Library, evidence: Evidence) -> str:
    """The file whose name or title is all that the question matches, or else the only file."""
    question, match = evidence.question, evidence.match
    if len(question.query.keys) - len(match.terms) > _MAX_OTHER_TERMS:
        return ""
    for hit in library.search(question.query, 1, ["prose"]) if match.words else ():
        title = hit.heading.partition(" > ")[0]
        name = hit.path if title.endswith(_SENTENCE_ENDS) else f"{hit.path} {title}"
        return hit.path if match.terms <= key_terms(name).keys() else ""
    paths = [path for index in library.indexes for path in index.paths(2)]
    return paths[0] if len(paths) == 1 and not match.words else ""
