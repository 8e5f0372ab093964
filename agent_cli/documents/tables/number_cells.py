"""Numbers as people type them: `£1,310.59`, `1.234,50 €`, `(12)`, `53,400円`, `3万`."""

import re
import unicodedata
from decimal import Decimal
from typing import Literal, NamedTuple

Mark = Literal[".", ","]
"""The decimal mark."""

_SIGN = "[-+−–▲△]"
CURRENCY = re.compile(
    r"[A-Z]{0,2}\$|[£€¥\\₩₹₽₺₪฿₫₱]|USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|kr\.?|zł|Kč"
)
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,11})\.[0-9]{1,2}")
_NUMBER = re.compile(
    rf"(?P<sign>{_SIGN})? ?(?P<before>{CURRENCY.pattern})? ?(?P<inner>{_SIGN})? ?"
    r"(?P<digits>\d(?:[\d.,'’ ]*\d)?|[.,]\d+)(?P<power>[eE][-+]\d\d?)?"
    r"(?P<trailing>-)? ?(?P<after>[^\d\s.,:/()+-]{1,8}\.?(?: ?[€£$]| [A-Z]{3})?)?"
)
_GROUPED = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(?:[,'’ ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,(\d+))?"),
}
_SAME_UNIT = {"\\": "¥", "円": "¥", "JPY": "¥", "EUR": "€", "GBP": "£", "USD": "$", "US$": "$"}
_POWERS = {"k": 3, "K": 3, "thousand": 3, "million": 6, "Mio": 6, "mn": 6, "billion": 9, "bn": 9}
# With no currency beside them, these are metres, or the letter of a flat.
_POWERS_OF_MONEY = {"m": 6, "M": 6, "MM": 6, "b": 9, "B": 9}
_MULTIPLIER = re.compile(r"([A-Za-z]+)\.? ?(.*)")
_MYRIADS = {"兆": 12, "億": 8, "万": 4, "": 0}
_WITHIN_A_MYRIAD = {"千": 3, "百": 2, "": 0}
_COUNT = r"\d+(?:,\d{3})*(?:\.\d+)?"
_JAPANESE = re.compile(rf"(?:{_COUNT}(?:[千百][兆億万]?|[兆億万]))+(?:{_COUNT})?")
_TELEPHONE = re.compile(r"\+\d(?: ?\d){7,}")
_MAX_DIGITS = 15


class Number(NamedTuple):
    """Its value under each decimal mark. None where it cannot be read that way."""

    with_point: int | float | None
    with_comma: int | float | None
    unit: str = ""

    def under(self, mark: Mark) -> int | float:
        """Under the other mark, where this one does not fit."""
        first, second = self[:2] if mark == "." else self[1::-1]
        return (second or 0) if first is None else first


def parse_number(text: str) -> Number | None:
    """None for anything else, a code such as `007` included."""
    if text.isascii() and text.isdigit():
        is_code = len(text) > _MAX_DIGITS or (text[0] == "0" and text != "0")
        return None if is_code else Number(int(text), int(text))
    if _PLAIN.fullmatch(text):
        return Number(float(text), None)
    if re.search(r"\d[⁰¹²³⁴-⁹]", text):
        return None  # NFKC would make 10⁵ into 105.
    text = _JAPANESE.sub(_in_digits, unicodedata.normalize("NFKC", text).removeprefix("'"))
    bracketed = text.startswith("(") and text.endswith(")")
    found = _NUMBER.fullmatch(text[1:-1] if bracketed else text)
    if not found or _TELEPHONE.fullmatch(text):
        return None
    signs = {found["sign"], found["inner"], found["trailing"]} - {None, "+"}
    sign = -1 if bracketed or signs else 1
    power, after = _multiplier(found["before"] or "", found["after"] or "")
    power += int(found["power"][1:]) if found["power"] else 0
    point, comma = (_value(found["digits"], mark, power) for mark in (".", ","))
    if point is None and comma is None:
        return None
    before, after = (_SAME_UNIT.get(u, u) for u in (found["before"] or "", after))
    unit = before if before == after else before + after
    return Number(point and sign * point, comma and sign * comma, unit)


def _in_digits(found: re.Match[str]) -> str:
    """`1億2千500万` as `125000000`."""
    total = group = Decimal()
    for count, small, large in re.findall(rf"({_COUNT})([千百]?)([兆億万]?)", found[0]):
        group += Decimal(count.replace(",", "")).scaleb(_WITHIN_A_MYRIAD[small])
        if large:
            total, group = total + group.scaleb(_MYRIADS[large]), Decimal()
    return f"{(total + group).normalize():f}"


def _multiplier(before: str, after: str) -> tuple[int, str]:
    """The power of ten that a suffix stands for, and the unit that is left."""
    found = _MULTIPLIER.fullmatch(after)
    if not found or (found[2] and not CURRENCY.fullmatch(found[2])):
        return 0, after
    of_money = _POWERS_OF_MONEY.get(found[1]) if before or found[2] else None
    power = _POWERS.get(found[1], of_money)
    return (power, found[2]) if power else (0, after)


def _value(digits: str, mark: Mark, power: int) -> int | float | None:
    found = _GROUPED[mark].fullmatch(digits)
    if not found:
        return None
    whole = found[1] if found[1].isdigit() else re.sub(r"\D", "", found[1])
    if len(whole) > _MAX_DIGITS or (len(whole) > 1 and whole[0] == "0"):
        return None
    if not found[2] and not power:
        return int(whole)
    exact = f"{whole}.{found[2] or 0}e{power}"
    value = float(exact)
    # A float this large may have no room for the cents.
    if len(whole) > _MAX_DIGITS - 2 and Decimal(repr(value)) != Decimal(exact):
        return None
    return int(value) if power > 0 and value % 1 == 0 and value < 2**53 else value
