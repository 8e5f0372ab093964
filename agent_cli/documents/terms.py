"""Words as the index knows them: folded, stemmed, and as pairs of letters in Japanese."""

import re
import sqlite3
import unicodedata
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from agent_cli.core.grammar import ENGLISH_GRAMMAR, JAPANESE_GRAMMAR

TOKENIZER = "porter unicode61 remove_diacritics 2"
MAX_QUERY_CHARACTERS = 2000
_KANJI = "\u3005-\u3007\u3400-\u9fff\uf900-\ufaff"
UNSPACED = f"{_KANJI}\u0e00-\u0eff\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3"
"""The letters of scripts that are indexed in pairs, for a character class."""
_RUN = re.compile(f"[{UNSPACED}]+")
_ONE_KANJI = re.compile(f"[{_KANJI}]")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_WORD = re.compile(r"[^\W_]+")


def spaced(text: str) -> str:
    """Ready for the tokenizer, which would take a whole Japanese sentence for one word."""
    text = _THOUSANDS.sub("", text)
    return text if text.isascii() else _RUN.sub(_pairs, unicodedata.normalize("NFKC", text))


def terms_of(texts: Sequence[str]) -> list[list[str]]:
    """Those of each text. SQLite does the stemming, so they are the index's own."""
    return _stems([spaced(text) for text in texts])


def key_terms(text: str) -> dict[str, str]:
    """The terms that name a text's subject, each with the word that it came from."""
    text = JAPANESE_GRAMMAR.sub(" ", unicodedata.normalize("NFKC", _THOUSANDS.sub("", text)))
    words = _WORD.findall(_RUN.sub(lambda run: _pairs(run, singles=False), text))
    # `IT` and `US` are names.
    return _stemmed(
        [
            w
            for w in words
            if w.lower() not in ENGLISH_GRAMMAR or (w.isupper() and w[1:] and not text.isupper())
        ]
    )


@dataclass(frozen=True)
class Query:
    words: dict[str, str]
    """By term, the word to look up."""
    keys: dict[str, str]
    """The part of `words` that is not grammar."""

    @classmethod
    def of(cls, text: str, *, grammar: bool = False) -> "Query":
        """`grammar`: look up every word, since a cell may hold a name such as Will."""
        text = text[:MAX_QUERY_CHARACTERS]
        words, keys = _stemmed(_WORD.findall(spaced(text))), key_terms(text)
        kept = {t: word for t, word in words.items() if word.lower() not in ENGLISH_GRAMMAR}
        return cls(words if grammar else kept | keys or words, keys)

    @property
    def expression(self) -> str:
        """For MATCH. A word has only letters and digits, so nothing in it is syntax."""
        return " OR ".join(f'"{word}"' for word in self.words.values())


def _pairs(run: re.Match[str], *, singles: bool = True) -> str:
    letters = run[0]
    if len(letters) == 1:
        return f" {letters} "
    pairs = map(str.__add__, letters, letters[1:])
    # A kanji is often a word by itself.
    return f" {' '.join([*pairs, *(_ONE_KANJI.findall(letters) if singles else ())])} "


def _stemmed(words: list[str]) -> dict[str, str]:
    return {stems[0]: word for word, stems in zip(words, _stems(words), strict=True) if stems}


def _stems(texts: Sequence[str]) -> list[list[str]]:
    found: list[list[str]] = [[] for _ in texts]
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute(
            f"CREATE VIRTUAL TABLE t USING fts5(text, content='', tokenize='{TOKENIZER}')"
        )
        scratch.execute("CREATE VIRTUAL TABLE v USING fts5vocab(t, instance)")
        clean = (text.encode(errors="replace").decode() for text in texts)
        scratch.executemany("INSERT INTO t(rowid, text) VALUES (?, ?)", enumerate(clean))
        for at, term in scratch.execute("SELECT doc, term FROM v"):
            found[at].append(term)
    return found
