"""Matching a question to tools by their words. It needs no model and no download."""

import re
import unicodedata
from collections.abc import Iterable

from agent_cli.backends.base import ToolSpec

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_a-zA-Z\u3040-\u309f]+")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ations?|ions?|ing|ies|ied|ers?|ed|es|ly|s|e|y)$")
_IDENTIFIER = re.compile(r"(?<![\w-])[A-Za-z]{1,8}[-_#]?[0-9][A-Za-z0-9-]*", re.ASCII)
_GREETING = re.compile(
    r"\b(?:hello|hi|hey|thanks|thank you|cheers|bye|goodbye"
    r"|good (?:morning|afternoon|evening|night))\b"
    r"|こんにちは|こんばんは|おはよう|ありがとう|さようなら",
    re.IGNORECASE,
)
_COMMON = frozenset(
    """a about after all also am an and any are as at based be been before between both but by
    can could did do does each for from get give given had has have he her here him his how i if in
    into is it its just know let like make many may me more most much my need no not now of on
    one only or our out over please return returns right s she should so some specific specified
    such t tell than thank thanks that the their them then there these they this those to today two
    up us use used using want was we were what when where which who why will with would yet you your
    """.split()  # noqa: SIM905
)
_READING_VERBS = frozenset(
    """calculate check compute convert count describe evaluate fetch find get list look lookup read
    retrieve search show view""".split()  # noqa: SIM905
)
_CODE_BLOCK = re.compile(r"^(?:File .*:\n)?(`{3,})(?s:.*?)(?:\n\1$|\Z)", re.MULTILINE)
_REQUEST_LINES = 3
_MAX_CHARS = 4000


def stems(text: str) -> set[str]:
    """Japanese has no spaces, so its runs of kanji and katakana count as pairs of characters."""
    found: set[str] = set()
    for word in _WORD.findall(unicodedata.normalize("NFKC", text[:_MAX_CHARS])):
        if "\u30a0" <= word[0] <= "\ud7af":
            found.update(word[i : i + 2] for i in range(max(1, len(word) - 1)))
        elif len(word) > 1 and word.lower() not in _COMMON:
            found.add(_SUFFIX.sub("", word.lower())[:7])
    return found


def request_in(message: str) -> str:
    """The message without the files, logs and code that came with it."""
    paragraphs = _CODE_BLOCK.sub("", message).split("\n\n")
    return "\n".join(p for p in paragraphs if p.strip().count("\n") < _REQUEST_LINES)


def is_named_in(tool: ToolSpec, question: str) -> bool:
    return set() < stems(tool.name) <= stems(question)


def purpose_stems(tool: ToolSpec) -> set[str]:
    return stems(f"{tool.name} {tool.description}")


def all_stems(tool: ToolSpec) -> set[str]:
    return purpose_stems(tool) | stems(parameter_text(tool))


def parameter_text(tool: ToolSpec) -> str:
    parts: list[object] = []
    for name, schema in tool.parameters.get("properties", {}).items():
        details = schema if isinstance(schema, dict) else {}
        parts += [name, details.get("description", ""), *details.get("enum", ())]
    return " ".join(map(str, parts))


def identifiers_in(text: str) -> list[str]:
    """Such as A1002 and KB-7."""
    found = _IDENTIFIER.findall(unicodedata.normalize("NFKC", text[:_MAX_CHARS]))
    return list(dict.fromkeys(word.rstrip("-") for word in found))


def shows_identifier_like(tool: ToolSpec, identifier: str) -> bool:
    """Whether the tool's own examples have this shape."""
    examples = identifiers_in(f"{tool.description} {parameter_text(tool)}")
    return _shape(identifier) in map(_shape, examples)


def _shape(identifier: str) -> str:
    return re.sub("[0-9]+", "9", re.sub("[A-Za-z]", "A", identifier))


def is_calculator(tool: ToolSpec) -> bool:
    required = tool.parameters.get("required", ())
    return len(required) == 1 and bool(stems(required[0]) & stems("expression expr formula"))


def is_small_talk(text: str) -> bool:
    rest, greetings = _GREETING.subn(" ", text[:_MAX_CHARS])
    return bool(greetings) and len(text) < 80 and not stems(rest) and not re.search(r"\d", rest)


def is_foreign(text: str) -> bool:
    """Whether words in another script keep us from matching it to English descriptions."""
    return any(c > "\u036f" and c.isalpha() for c in unicodedata.normalize("NFKC", text[:400]))


def is_mentioned(value: object, texts: Iterable[str]) -> bool:
    """Whatever its case, width and separators, but not as part of a longer word or number."""
    parts = re.findall(r"[^\W\d_]+|\d+", _fold(str(value)))
    if not parts or len(parts) > 40:
        return any(str(value) in text for text in texts)
    start = "(?<![0-9])" if parts[0].isdigit() else "(?<![a-z])"
    end = "(?![0-9])" if parts[-1].isdigit() else ""
    pattern = re.compile(start + r"[\W_]{0,3}".join(map(re.escape, parts)) + end)
    return any(pattern.search(_fold(text)) for text in texts)


def starts_with_reading_verb(tool: ToolSpec) -> bool:
    first_words = (_WORD.search(text) for text in (tool.name, tool.description))
    return any(word and word[0].lower().removesuffix("s") in _READING_VERBS for word in first_words)


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
