"""Reading one JSON or Python value from a model's text, without guessing at what is missing."""

import ast
import json
import math
import re
import warnings
from contextlib import suppress
from typing import Any

# json-repair and the Python parser are slow on long text; a long value must be plain JSON.
_MAX_REPAIR_CHARS = 20_000
MAX_DEPTH = 40
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*+"|(?<!\w)'(?:[^'\\]|\\.)*+'|[\[\]{}()"]""", re.DOTALL)
_HALF_PAIR = re.compile(r"[\ud800-\udfff]")
_PUNCTUATION = re.compile(r"""\\[nrt]|[\s"'“”,:\[\]{}\\]""")


class NoValueError(ValueError):
    """The text is not a value."""


class CutOffError(NoValueError):
    """The text ends inside the value."""


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise NoValueError(text)
    return number


def _objects(pairs: list[tuple[str, Any]]) -> Any:
    """Keys that come round again are objects run together. A plain dict would keep one only."""
    found: list[dict[str, Any]] = [{}]
    for key, value in pairs:
        if key in found[-1]:
            found.append({})
        found[-1][key] = value
    return found[0] if all(more.items() <= found[0].items() for more in found[1:]) else found


_DECODER = json.JSONDecoder(
    strict=False, parse_float=_finite, parse_constant=_finite, object_pairs_hook=_objects
)


def read_value(text: str, start: int = 0) -> tuple[Any, int]:
    """The bracketed or quoted value at `start`, and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        end = closing_bracket(text, start)
        value = mend(text[start:end])
    if is_too_deep(value) or _HALF_PAIR.search(json.dumps(value, ensure_ascii=False)):
        raise NoValueError("nested too deeply, or holds half a character")
    return value, end


def read_whole(text: str) -> Any:
    value, end = read_value(text, len(text) - len(text.lstrip()))
    if text[end:].strip("}] \n"):
        raise NoValueError("text follows the value")
    return value


def closing_bracket(text: str, start: int) -> int:
    """Where the first bracket at or after `start` closes. Brackets in strings do not count."""
    depth = 0
    for match in _TOKEN.finditer(text, start):
        if (token := match.group()) == '"':
            break
        depth += (token in "[{(") - (token in "]})")
        if depth > MAX_DEPTH:
            raise NoValueError("nested too deeply")
        if depth <= 0 and len(token) == 1:
            return match.end()
    raise CutOffError("a bracket or a quote is never closed")


def mend(source: str) -> Any:
    """Read text that is known to be whole, but is not quite JSON."""
    if len(source) > _MAX_REPAIR_CHARS or source.count("{") + source.count("[") > 200:
        raise NoValueError("too long to repair")
    with suppress(NoValueError):
        return python_literal(python_expression(source))
    import json_repair

    try:
        value = json_repair.loads(source)
        written = json.dumps(value, ensure_ascii=False, allow_nan=False)
    except Exception as error:  # The library documents no errors, and the text is arbitrary.
        raise NoValueError(str(error)) from error
    if _PUNCTUATION.sub("", written).lower() != _PUNCTUATION.sub("", source).lower():
        raise NoValueError("a repair would change the content")
    return value


def python_expression(source: str) -> ast.expr:
    if len(source) > _MAX_REPAIR_CHARS:
        raise NoValueError("too long to repair")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise NoValueError(str(error)) from error


def python_literal(node: ast.expr) -> Any:
    """As JSON data. Models mix JSON's `true` and `null` into Python."""
    match node:
        case ast.Name(id="true" | "false" | "null" as word):
            return json.loads(word)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [python_literal(item) for item in items]
        case ast.Dict(keys=keys, values=values) if all(keys):
            names = [str(python_literal(key)) for key in keys if key]
            return dict(zip(names, map(python_literal, values), strict=True))
    try:
        return json.loads(json.dumps(ast.literal_eval(node), allow_nan=False))
    except (ValueError, TypeError, RecursionError, OverflowError) as error:
        raise NoValueError("not a plain value") from error


def is_too_deep(value: Any, room: int = MAX_DEPTH) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return room == 0 or any(is_too_deep(item, room - 1) for item in items)
