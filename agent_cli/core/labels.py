"""The screen's own words, in the language of the person's locale."""

import functools
import os
import re
import sys

from agent_cli.core.label_texts import ENGLISH_AND_JAPANESE

_JAPANESE, _ENGLISH = ("ja", "japanese"), ("en", "english")
REPORTED = "said "
"""Opens the key of each sentence that `relabel` knows."""


def label(key: str, /, **fields: object) -> str:
    """Call it as the words are shown. What is stored or sent to a model never comes from here."""
    return _filled(ENGLISH_AND_JAPANESE[key][_shows_japanese()], fields)


def english(key: str, /, **fields: object) -> str:
    return _filled(ENGLISH_AND_JAPANESE[key][0], fields)


def relabel(text: str) -> str:
    """Translate the sentences that the table knows, and leave the others.

    It is for notices and the like, which stay in English for JSON, saved chats and the model.
    """
    if not _shows_japanese():
        return text
    return "".join(map(_translated, re.split(r"(?<=\. )", text)))


def _translated(sentence: str) -> str:
    for pattern, japanese in _reported():
        if found := pattern.fullmatch(sentence.removesuffix(" ")):
            return japanese.format(**found.groupdict())
    return sentence


@functools.cache
def _reported() -> list[tuple[re.Pattern[str], str]]:
    return [
        (re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+?)", re.escape(original))), japanese)
        for key, (original, japanese) in ENGLISH_AND_JAPANESE.items()
        if key.startswith(REPORTED)
    ]


def _filled(template: str, fields: dict[str, object]) -> str:
    return template.format(s="s" * (fields.get("n") != 1), **fields)


def _shows_japanese() -> bool:
    """Only on a terminal, since a script may parse whatever goes to a pipe or a file."""
    if not (_prefers_japanese() and sys.stdout.isatty() and sys.stderr.isatty()):
        return False
    return bool("語".encode(sys.stderr.encoding, "ignore"))


def _prefers_japanese() -> bool:
    """By gettext's rules: LANGUAGE is a list that comes first, unless the locale is C."""
    name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if sys.platform == "win32" and not name:
        import locale

        name = locale.setlocale(locale.LC_CTYPE)
    names = [] if name in ("C", "POSIX") else [*os.environ.get("LANGUAGE", "").split(":"), name]
    languages = (re.split("[-_.@]", each.lower())[0] for each in names)
    return next((each for each in languages if each in _JAPANESE + _ENGLISH), "") in _JAPANESE
