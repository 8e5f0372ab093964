"""Finding where an answer gives a result's own values wrongly."""

import re
from collections import defaultdict
from collections.abc import Sequence

from agent_cli.core.messages import ToolResult
from agent_cli.core.values import codes_in, is_mentioned, plain, scalars, stems, words_of

# Each unit as a field's name or a sentence spells it, by what it measures.
_UNITS = (
    ("kg|kilos?|kilograms?|キロ", "g|grams?|グラム", "lbs?|pounds?", "oz|ounces?", "tonnes?|tons?"),
    (
        "eur|euros?|€|ユーロ",
        r"usd|dollars?|\$|ドル",
        "gbp|pounds?|£",
        "jpy|yen|¥|円",
        "cents?|pence",
    ),
    ("ms|milliseconds?", "secs?|seconds?|秒", "mins?|minutes?|分", "hours?|時間", "days?|日"),
    ("km|kilomet(?:er|re)s?", "miles?", "cm", "mm", "met(?:er|re)s?", "feet|ft", "inch(?:es)?"),
    ("mb|megabytes?", "gb|gigabytes?", "tb|terabytes?"),
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=。)|\n")


def is_misread(answer: str, results: Sequence[ToolResult]) -> bool:
    text = plain(answer).lower()
    return _changes_a_unit(text, results) or _contradicts_itself(text, results)


def picks_a_figure_blindly(answer: str, question: str, results: Sequence[ToolResult]) -> bool:
    """It gives some of a record's figures, and no word shows that they are the right ones."""
    named = stems(f"{question} {answer}")
    for result in results:
        figures = {
            path[-1]: is_mentioned(f"{value:.15g}", [answer.replace(",", "")])
            for path, value in scalars(result.value)
            if path and not isinstance(value, str) and not is_mentioned(value, [question])
        }
        told = [name for name, is_told in figures.items() if is_told]
        untold = stems(" ".join(figures.keys() - told))
        if told and untold and not (stems(" ".join(told)) - untold) & named:
            return True
    return False


def _changes_a_unit(text: str, results: Sequence[ToolResult]) -> bool:
    """A figure stands beside another unit than its field names, or that unit has another figure."""
    fields = [
        (words_of(path[-1]), value)
        for result in results
        for path, value in scalars(result.value)
        if path and not isinstance(value, str)
    ]
    codes = " ".join(code for result in results for code in codes_in(result.text))
    in_codes = set(re.findall(r"\d{3,}", codes))
    for name, value in fields:
        spellings = "|".join(map(re.escape, (f"{value:.15g}", f"{value:,}")))
        figure = rf"(?<![\d.,])(?:{spellings})(?:\.?0*)(?![.,]?\d)"
        for family in _UNITS:
            own = [unit for unit in family if re.search(rf"\b(?:{unit})\b", name)]
            others = "|".join(unit for unit in family if unit not in own)
            if len(own) == 1 and re.search(
                rf"{figure} ?(?:{others})(?![a-z])|(?=[$£€¥])(?:{others}){figure}", text
            ):
                return True
            known = {float(v) for n, v in fields if own and re.search(rf"\b(?:{own[0]})\b", n)}
            said = (
                re.findall(rf"(?<![\d.,:])(\d+(?:\.\d+)?) ?(?:{own[0]})(?![a-z])", text)
                if own
                else []
            )
            strays = [n for n in said if not _is_near(n, known)]
            if strays and (strays == said or in_codes.intersection(strays)):
                return True
    shares = {float(value) for name, value in fields if re.search(r"percent|pct", name)}
    said = re.findall(r"(\d+(?:\.\d+)?) ?(?:%|per ?cent)", text)
    return bool(shares and said) and not any(_is_near(n, shares) for n in said)


def _is_near(figure: str, known: set[float]) -> bool:
    return any(abs(float(figure) - each) <= 0.051 * abs(each) for each in known)


def _contradicts_itself(text: str, results: Sequence[ToolResult]) -> bool:
    """Of records that differ, it gives one value for no record in particular, and then both."""
    values: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    for result in results:
        for path, value in scalars(result.value):
            values[result.call.name, *path] |= {value} if isinstance(value, str) else set()
    subjects = [value for result in results for _, value in scalars(result.call.arguments)]
    sentences = _SENTENCE_END.split(text)
    for differing in (each for each in values.values() if len(each) > 1 and subjects[1:]):
        told = [{value for value in differing if is_mentioned(value, [s])} for s in sentences]
        for at, (sentence, held) in enumerate(zip(sentences, told, strict=True)):
            rest = set[str]().union(*told[:at], *told[at + 1 :])
            is_general = sum(is_mentioned(subject, [sentence]) for subject in subjects) != 1
            if len(held) == 1 and is_general and held < rest:
                return True
    return False
