"""From arithmetic as people and models type it to a Python expression."""

import re
import unicodedata

from agent_cli.core.errors import ToolError

_NUMBER = r"(?<![\w.])(?:\d+(?:\.\d+)?|\.\d+)"
_SYMBOLS = {"×": "*", "·": "*", "✕": "*", "÷": "/", "^": "**", "π": "pi", "、": ","}
_SYMBOLS |= dict.fromkeys("−–ー", "-") | dict.fromkeys("$¥€£円`", "")
_MYRIADS = {"兆": 10**12, "億": 10**8, "万": 10**4}
_TAKES_SEVERAL = re.compile(r"(min|max|sum|mean|round|pow|log|gcd|lcm|comb|perm|hypot|atan2)\s*$")
_REWRITES = (
    (r"\b(?:math|numpy|np)\.", ""),
    (r"^=|[\s=?]+$", ""),
    (r"(?<![\w.])0+(?=\d)", ""),
    (r"(?<=[\d)])(?<!\b0)\s*x\s*(?=[\d(])|(?<=\s)x(?=\s)", "*"),
    (rf"({_NUMBER})\s*%\s*of\b", r"(\1/100)*"),
    (rf"({_NUMBER})%(?!\s*[\w(.]|-\d)", r"(\1/100)"),
    (r"\bmod\b", "%"),
    (rf"({_NUMBER})!(?!=)", r"factorial(\1)"),
    (rf"({_NUMBER})\s*°", r"radians(\1)"),
    (r"(?<=[\d)])\s*√", "*√"),
    (rf"√\s*({_NUMBER})", r"sqrt(\1)"),
    (r"√", "sqrt"),
    (rf"({_NUMBER}|\))\s*(?=\(|pi\b|sqrt\b)", r"\1*"),
)


def to_python(expression: str) -> str:
    # Before NFKC, which would turn 2³ into 23.
    text = re.sub("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+", r"**(\g<0>)", expression)
    text = re.sub(r"(\d*)([¼-¾⅐-⅞])", lambda m: f"({m[1] or 0}+{unicodedata.numeric(m[2])})", text)
    text = unicodedata.normalize("NFKC", text).lower().translate(str.maketrans(_SYMBOLS))
    text = _without_thousands(" ".join(text.split()))
    text = re.sub(r"(?:[\d.]+[兆億万])+[\d.]*", _myriads, text)
    if re.search(rf"[\d)]\s*[+-]\s*{_NUMBER}%\s*($|[)+-])", text):
        raise ToolError("Adding a percentage is ambiguous. Multiply by (1 + percent/100).")
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def _without_thousands(text: str) -> str:
    def joined(match: re.Match[str]) -> str:
        if not _separates_arguments(text[: match.start()]):
            return match[0].replace(",", "")
        if ",0" in match[0] or ", " in text:
            raise ToolError(f"{match[0]} is ambiguous here. Write numbers without commas.")
        return match[0]

    return re.sub(r"(?<![\d.])[1-9]\d{0,2}(?:,\d{3})+(?!\d)", joined, text)


def _separates_arguments(before: str) -> bool:
    """Whether the innermost open bracket is one whose commas part values."""
    opened = []
    for at, character in enumerate(before):
        if character in "([":
            opened.append(character == "[" or bool(_TAKES_SEVERAL.search(before[:at])))
        elif character in ")]" and opened:
            opened.pop()
    return bool(opened) and opened[-1]


def _myriads(match: re.Match[str]) -> str:
    terms = re.findall(r"([\d.]+)([兆億万]?)", match[0])
    return f"({'+'.join(f'{digits}*{_MYRIADS.get(unit, 1)}' for digits, unit in terms)})"
