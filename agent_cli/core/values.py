"""Finding values and names in text and in JSON data. It knows no language."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from agent_cli.core.grammar import ENGLISH_GRAMMAR, JAPANESE_GRAMMAR

Path = tuple[str, ...]

_DASHES = str.maketrans("‐‑‒–−", "-----")
_TOKEN = re.compile(r"[A-Za-z0-9](?:[\w@.-]{0,62}[A-Za-z0-9])?", re.ASCII)
# Letters and then digits, as in KB-7, or an address. A time, a date or "3kg" is none.
_CODE = re.compile(r"[A-Za-z]{1,8}[-_#]?[0-9][\w-]*|[\w.+-]+@[\w-]+\.[\w.]+", re.ASCII)
_WORD = re.compile(r"[A-Z]?[a-zß-ÿ]+|[A-Z]+(?![a-z])|[^\W\x00-\xff]+")
_SLUG = re.compile(r"[a-z0-9]{1,20}(?:[-_][a-z0-9]{1,20}){1,4}")
_NAME = re.compile(
    r"""(?<=[「『“])[^」』”]{1,60}(?=[」』”]) | [一-鿿々]{2,} | [ァ-ヺ][ァ-ヺー・]+
      | (?<=[^.!?]\ )[A-ZÀ-Þ][a-zß-ÿ]+\b(?:\ [A-ZÀ-Þ][a-zß-ÿ]+\b)*
      | (?<![A-Za-z0-9])[A-Z]{1,8}[0-9][A-Z0-9]{0,8}(?:\ [A-Z0-9]{2,8}(?![A-Za-z0-9])){1,3}""",
    re.VERBOSE,
)
_STEM_CHARS, _MAX_NAMES, _MAX_ROWS = 5, 3, 200


def plain(value: object) -> str:
    return unicodedata.normalize("NFKC", str(value)).translate(_DASHES)


def is_mentioned(value: object, texts: Iterable[str]) -> bool:
    return bool(as_written(value, texts))


def as_written(value: object, texts: Iterable[str]) -> str | None:
    """The value as a text spells it, whatever its case, spaces and hyphens."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain(value)[:200])
    whole = r"[\W_]{0,3}".join(map(re.escape, re.findall(r"[^\W\d_]+|\d+", spaced)))
    # A longer word may have an ending, as a plural does.
    end = "(?![a-z0-9])" if len(spaced) < 3 and spaced.isalpha() else "(?![0-9])"
    pattern = re.compile(rf"(?<![a-z0-9]){whole}{end}", re.IGNORECASE)
    return next((found[0] for text in texts if (found := pattern.search(plain(text)))), None)


def is_code(value: object) -> bool:
    return isinstance(value, str) and len(value) <= 64 and bool(_CODE.fullmatch(value))


def is_date(value: object) -> bool:
    return bool(re.match(r"\d{4}-\d\d-\d\d", str(value)))


def is_key(value: object) -> bool:
    """A code, or a slug such as v-berg."""
    return is_code(value) or (bool(_SLUG.fullmatch(str(value))) and not is_date(value))


def names_in(text: str) -> list[str]:
    """What may be a name: a quotation, capitalised words, kanji, katakana or a code in parts."""
    return list(dict.fromkeys(_NAME.findall(plain(text))))[:_MAX_NAMES]


def codes_in(text: str) -> list[str]:
    return list(dict.fromkeys(filter(is_code, _TOKEN.findall(plain(text)))))


def numbers_in(text: str) -> list[str]:
    """Those that are long enough to be an id."""
    return [token for token in _TOKEN.findall(plain(text)) if token.isdecimal() and token[2:]]


def shape(code: object) -> str:
    """Equal for codes of one series."""
    return re.sub(r"[0-9]+", "0", str(code)).casefold()


def stems(text: str) -> set[str]:
    """The starts of a name's or a sentence's words. Chinese and Japanese give pairs of signs."""
    found = set()
    for word in _WORD.findall(plain(text)):
        if unicodedata.east_asian_width(word[0]) == "W":
            found |= {word[at : at + 2] for at in range(max(1, len(word) - 1))}
        else:
            found.add(word.casefold().removesuffix("s")[:_STEM_CHARS])
    return found - {""}


def subject_stems(text: str) -> set[str]:
    """The stems of the words that are not grammar."""
    words = _WORD.findall(JAPANESE_GRAMMAR.sub(" ", plain(text)))
    return stems(" ".join(word for word in words if word.lower() not in ENGLISH_GRAMMAR))


def words_of(name: str) -> str:
    """A field's name as a person writes it."""
    return re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()


def names_an_id(name: str) -> bool:
    return "id" in stems(name)


def scalars(value: Any, path: Path = ()) -> Iterator[tuple[Path, str | int | float]]:
    """Each text and number in JSON data, with the keys that lead to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from scalars(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from scalars(item, path)
    elif value is not None and not isinstance(value, bool):
        yield path, value


def asked_fields(value: Any, question: str) -> list[str | int | float]:
    """The values whose keys the question names, other than those that it gives itself."""
    asked = stems(question) - {"id"}
    named = (item for path, item in scalars(value) if path and stems(path[-1]) & asked)
    return [item for item in named if not is_mentioned(item, [question])]


def picked_rows(value: Any, question: str) -> Any:
    """Of a list or a table of records, those that share most with the question."""
    asked = stems(question)
    if isinstance(value, dict) and len({shape(item) for item in value.values()}) == 1:
        rows: list[Any] = [{key: item} for key, item in value.items()]
        matches = [len(stems(key) & asked) for key in value]
    elif isinstance(value, list):
        rows = value[:_MAX_ROWS]
        matches = [_shared(row, question, asked) for row in rows]
    else:
        return value
    return [row for row, count in zip(rows, matches, strict=True) if count == max(matches)]


def _shared(row: Any, question: str, asked: set[str]) -> int:
    values = [str(value) for _, value in scalars(row)]
    codes = (value for value in values if any(map(str.isdigit, value)) and len(value) > 2)
    return len(stems(" ".join(values)) & asked) + sum(is_mentioned(c, [question]) for c in codes)
