"""Standing instructions and skills, cut to their share of the window."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from agent_cli.context.tokens import TokenCounter
from agent_cli.core.errors import ConfigError, ContextError
from agent_cli.core.skills import Skill

PLACEHOLDER = "$ARGUMENTS"
_STANDING_SHARE = 0.1
_SKILL_SHARE = 0.4
_UNKNOWN_WINDOW = 32_768
_FACTS = "The user told you these facts earlier. “I” and “my” in them mean the user."
_PIECE = re.compile(r"^(`{3,}).*?^\1|^#{1,6} ", re.MULTILINE | re.DOTALL)

Warn = Callable[[str], None]
_size = TokenCounter().text


def standing_text(
    files: Sequence[tuple[Path, str]], facts: Sequence[str], window: int | None, warn: Warn
) -> str:
    """The files get a tenth of the window, nearest first. So do the facts, newest first."""
    share = int((window or _UNKNOWN_WINDOW) * _STANDING_SHARE)
    room, parts = share, list[str]()
    for path, text in reversed(files):
        lines = text.strip().splitlines()
        kept = _leading(lines, room)
        room -= sum(map(_size, kept)) + len(kept)
        parts.insert(0, "\n".join(kept).strip())
        if len(kept) < len(lines):
            room = 0
            needed = _window_for(sum(_size(each) for _, each in files), _STANDING_SHARE)
            warn(
                f"{path} is too long: the model reads {len(kept):,} of its {len(lines):,} lines. "
                f"Shorten it, move parts into skills, or use --num-ctx {needed}."
            )
    newest = _leading([f"- {fact}" for fact in reversed(facts)], share)
    if len(newest) < len(facts):
        needed = _window_for(sum(_size(fact) + 2 for fact in facts), _STANDING_SHARE)
        warn(
            f"The model reads only the newest {len(newest)} of your {len(facts)} remembered facts. "
            f"Remove some with `agent memory forget`, or use --num-ctx {needed}."
        )
    parts.append("\n".join([_FACTS, *reversed(newest)]) if newest else "")
    return "\n\n".join(filter(None, parts))


def skill_prompt(skill: Skill, words: str, window: int | None, warn: Warn) -> str:
    """The skill with the words in it, or after it. Raises `ContextError`."""
    room = int((window or _UNKNOWN_WINDOW) * _SKILL_SHARE)
    body = skill.body
    if _size(body) > room:
        needed = _window_for(_size(body), _SKILL_SHARE)
        body = _relevant_part(body, words, room)
        if not body:
            raise ContextError(
                f"The skill {skill.name} is about {_size(skill.body):,} tokens, and this window "
                f"has room for {room:,}. Use --num-ctx {needed}, or shorten {skill.path}."
            )
        warn(f"The skill {skill.name} is cut to the parts that fit. --num-ctx {needed} holds all.")
    if reference := _best_reference(skill, words, room - _size(body)):
        body = f"{body}\n\n{reference}"
    if PLACEHOLDER in skill.body and PLACEHOLDER in body:
        return body.replace(PLACEHOLDER, words)
    return f"{body}\n\n{words}".strip()


def relevance(words: str, texts: Sequence[str]) -> list[float]:
    """For each text, the weight of the terms that it shares with the words, by their rarity."""
    from agent_cli.documents.terms import key_terms, terms_of

    wanted = key_terms(words[:2000]).keys()
    shared = [wanted & terms for terms in terms_of(texts)]
    spread = Counter(term for terms in shared for term in terms)
    return [sum(math.log(1 + len(texts) / spread[term]) for term in terms) for terms in shared]


def _relevant_part(body: str, words: str, room: int) -> str:
    """The opening, and the sections that bear most on the words. Empty if none does."""
    starts = [0, *(at.start() for at in _PIECE.finditer(body) if not at[1] and at.start())]
    sections = [body[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    scores = relevance(words, sections)
    kept = {at for at, text in enumerate(sections) if at == 0 or PLACEHOLDER in text}
    room -= sum(_size(sections[at]) for at in kept)
    for at in sorted(range(len(sections)), key=lambda at: -scores[at]):
        if at not in kept and _size(sections[at]) <= room:
            kept.add(at)
            room -= _size(sections[at])
    fits = room >= 0 and any(scores[at] for at in kept)
    return "".join(sections[at] for at in sorted(kept)).strip() if fits else ""


def _best_reference(skill: Skill, words: str, room: int) -> str:
    """A skill often only says which of its files to read, which a small model does not do."""
    from agent_cli.personal.places import read_bounded
    from agent_cli.personal.skills import references

    files = references(skill.path, skill.body)
    if not files:
        return ""
    lines = skill.body.splitlines()
    scores = relevance(words, [" ".join(line for line in lines if name in line) for name in files])
    score, name = max(zip(scores, files, strict=True), key=lambda pair: pair[0])
    with suppress(ConfigError):
        text = f"{name} says:\n\n{read_bounded(files[name]).strip()}"
        if (score or len(files) == 1) and _size(text) <= room:
            return text
    return ""


def _leading(lines: Sequence[str], room: int) -> list[str]:
    kept = []
    for line in lines:
        if (room := room - _size(line) - 1) < 0:
            break
        kept.append(line)
    return kept


def _window_for(tokens: int, share: float) -> int:
    return 1 << math.ceil(math.log2(tokens * 1.1 / share))
