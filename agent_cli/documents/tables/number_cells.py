"""Numbers as people type them: `£1,310.59`, `1.234,50 €`, `(12)`, `53,400円`."""

import re
import unicodedata
from typing import Literal, NamedTuple

Mark = Literal[".", ","]
"""The decimal mark."""

_SIGN = "[-+−–▲△]"
_CURRENCY = r"(?:[A-Z]{0,2}\$|[£€¥\\₩₹₽₺₪฿₫₱]|(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|kr\.?))"
_NUMBER = re.compile(
    rf"(?P<sign>{_SIGN})? ?(?P<before>{_CURRENCY})? ?(?P<inner>{_SIGN})? ?"
    r"(?P<digits>\d(?:[\d.,'’ ]*\d)?|[.,]\d+)(?P<power>[eE][-+]\d\d?)?"
    r"(?P<trailing>-)? ?(?P<after>[^\d\s.,:/()+-]{1,5}\.?)?"
)
_GROUPED = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(?:[,'’ ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,(\d+))?"),
}
_SAME_UNIT = {"\\": "¥", "円": "¥", "JPY": "¥", "EUR": "€", "GBP": "£", "USD": "$", "US$": "$"}
_MAX_DIGITS = 15


class Number(NamedTuple):
    """Its value under each decimal mark. None where it cannot be read that way."""

    with_point: int | float | None
    with_comma: int | float | None
    unit: str = ""

    def under(self, mark: Mark) -> int | float | None:
        return self.with_point if mark == "." else self.with_comma


def parse_number(text: str) -> Number | None:
    """None for anything else, a code such as `007` included."""
    if text.isascii() and text.isdigit():
        value = _value(text, ".", "")
        return None if value is None else Number(value, value)
    text = unicodedata.normalize("NFKC", text).removeprefix("'")
    bracketed = text.startswith("(") and text.endswith(")")
    found = _NUMBER.fullmatch(text[1:-1] if bracketed else text)
    if not found:
        return None
    signs = {found["sign"], found["inner"], found["trailing"]} - {None, "+"}
    sign = -1 if bracketed or signs else 1
    point, comma = (_value(found["digits"], mark, found["power"] or "") for mark in (".", ","))
    if point is None and comma is None:
        return None
    before, after = (_SAME_UNIT.get(u, u) for u in (found["before"] or "", found["after"] or ""))
    unit = before if before == after else before + after
    return Number(point and sign * point, comma and sign * comma, unit)


def _value(digits: str, mark: Mark, power: str) -> int | float | None:
    found = _GROUPED[mark].fullmatch(digits)
    if not found:
        return None
    whole = found[1] if found[1].isdigit() else re.sub(r"\D", "", found[1])
    if len(whole) > _MAX_DIGITS or (len(whole) > 1 and whole[0] == "0"):
        return None
    return float(f"{whole}.{found[2] or 0}{power}") if found[2] or power else int(whole)
