"""Finding the figures of an answer that have no source."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal

_DIGITS = r"(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?"
_ANY_NUMBER = re.compile(rf"{_DIGITS}(?:e[+-]?[0-9]{{1,3}}\b)?")
# Digits that are part of a name, as in A1002 or KB-7, are no figure.
_FIGURE = re.compile(rf"(?<![A-Za-z0-9_.])(?<![A-Za-z]-){_DIGITS}")
_LIST_NUMBER = re.compile(r"^[ \t#*]{0,12}[0-9]{1,2}[.)]\s", re.MULTILINE)
_EXACT = Context(prec=5000)
_MAX_CHARS = 60


def figures_in(text: str) -> list[str]:
    text = _LIST_NUMBER.sub("", unicodedata.normalize("NFKC", text))
    return list(dict.fromkeys(_FIGURE.findall(text)))


def numbers_in(texts: Iterable[str]) -> set[Decimal]:
    found: set[str] = set()
    for text in texts:
        plain = unicodedata.normalize("NFKC", text)
        # "100,200" may be one number or two.
        found.update(_ANY_NUMBER.findall(plain), _ANY_NUMBER.findall(plain.replace(",", " ")))
    return {as_number(text) for text in found}


def as_number(figure: str) -> Decimal:
    return Decimal(figure.replace(",", ""))


def unsourced_figures(answer: str, sources: Iterable[str]) -> list[str]:
    """A rounded figure has a source. So has 8% where a source says 0.08."""
    if not (figures := figures_in(answer)):
        return []
    known = numbers_in(sources)
    known |= {number * 100 for number in known if number < 1 and "%" in answer}
    rounded: dict[int, set[Decimal]] = {}

    def has_source(figure: str) -> bool:
        places = len(figure.partition(".")[2])
        if as_number(figure) in known or len(figure) > _MAX_CHARS:
            return as_number(figure) in known
        if places not in rounded:
            unit = Decimal(1).scaleb(-places)
            ways = (ROUND_HALF_UP, ROUND_DOWN) if places else (ROUND_HALF_UP,)
            short = [number for number in known if number.adjusted() < _MAX_CHARS]
            rounded[places] = {n.quantize(unit, way, _EXACT) for n in short for way in ways}
        return as_number(figure) in rounded[places]

    return [figure for figure in figures if not has_source(figure)]
