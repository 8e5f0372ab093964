"""What a number format adds to a cell's value: a currency, a per cent sign, leading zeros."""

import datetime
import re
from collections.abc import Callable
from functools import lru_cache

from agent_cli.documents.content import Cell, Formatted
from agent_cli.documents.tables.number_cells import CURRENCY

_TOKEN = re.compile(
    r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|(General|G/標準|.)', re.I
)
_DIGITS = {"0", "#", "?"}
_DAY_ZERO = datetime.datetime(1899, 12, 30)


@lru_cache(maxsize=512)
def shown_by(code: str) -> Callable[[float], Cell] | None:
    """None where the format adds nothing. Rounding is not applied, so sums stay the sheet's own."""
    tokens = _first_section(code)
    codes = "".join(text for text, is_literal in tokens if not is_literal).lower()
    places = [
        at for at, (text, is_literal) in enumerate(tokens) if not is_literal and text in _DIGITS
    ]
    if not places:
        is_date = re.search("[ydge]", codes) and "h" not in codes
        return _as_date if is_date else None
    if re.search("[e/@]", codes):
        return None
    before, inside, after = (
        "".join(text for text, is_literal in part if is_literal or text not in "0#?.,")
        for part in (tokens[: places[0]], tokens[places[0] : places[-1]], tokens[places[-1] :])
    )
    before, after = before.strip(" +-()▲△"), after.rstrip(" )")
    is_padded = codes.count("0") > 1 and not re.search("[.,%]", codes)
    is_money = CURRENCY.search(before + after)
    is_code = inside.strip() or (is_padded and not is_money) or (before and not is_money)
    if is_code and not re.search("[.,%]", codes):
        return lambda value: _as_code(tokens, value)
    if "%" in codes:
        return lambda value: Formatted(float(f"{value * 100:.15g}"), "", "%")
    # A comma after the digits shows thousands, and the unit beside it is theirs.
    if re.search(r"[0#?],+(?![0#?,])", codes):
        after = "¥" * ("円" in after) or "".join(CURRENCY.findall(after))
    before = before if is_money else ""
    return (lambda value: Formatted(value, before, after)) if before or after.strip() else None


def _first_section(code: str) -> list[tuple[str, bool]]:
    """Each piece, and whether it is literal text."""
    tokens = []
    for quoted, escaped, currency, plain in _TOKEN.findall(code):
        if plain == ";":
            break
        if text := quoted or escaped or currency or ("#" if len(plain) > 1 else plain):
            tokens.append((text, not plain))
    return tokens


def _as_date(value: float) -> Cell:
    return _DAY_ZERO + datetime.timedelta(value) if 60 < value < 2_958_466 else value


def _as_code(tokens: list[tuple[str, bool]], value: float) -> Cell:
    """The digits fill the format's places from the right, as in `000-0000`."""
    if value < 0 or value % 1:
        return value
    digits, shown = list(str(int(value))), []
    first = next(at for at, (text, literal) in enumerate(tokens) if not literal and text in _DIGITS)
    for at, (text, is_literal) in reversed(list(enumerate(tokens))):
        if is_literal or text not in _DIGITS:
            shown.append(text)
        elif digits:
            shown.append("".join(digits) if at == first else digits.pop())
        else:
            shown.append("0" * (text == "0"))
    return "".join(reversed(shown)).strip()
