"""Whatever a function returns or raises, as text for the model."""

import json
from typing import Any

from agent_cli.core.errors import ToolError


def describe_value(value: object) -> tuple[str, Any]:
    """The value as text and as JSON data."""
    if isinstance(value, bytes | bytearray):
        value = value.decode(errors="replace")
    if isinstance(value, str):
        value = _encodable(value)
    data = _as_data(value)
    if data is None or data == "":
        return "(no output)", data
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False), data


def describe_error(error: BaseException) -> str:
    if isinstance(error, ToolError):
        return _encodable(str(error))
    if isinstance(error, SystemExit):
        return _encodable(f"The tool exited instead of returning: {error.code or 0}")
    return _encodable(f"{type(error).__name__}: {error}".removesuffix(": "))


def _as_data(value: object) -> Any:
    from pydantic_core import PydanticSerializationError, to_json

    try:
        return json.loads(to_json(value, fallback=_stand_in, inf_nan_mode="strings"))
    except PydanticSerializationError:
        # A generator has been used up by now, and its failure is the tool's.
        if hasattr(value, "__next__"):
            raise
        return _encodable(repr(value))


def _stand_in(value: Any) -> object:
    if hasattr(value, "tolist"):  # NumPy and its kin
        return value.tolist()
    if hasattr(value, "keys") and not hasattr(value, "columns"):  # rows, but not whole tables
        return dict(value)
    kind: Any = type(value)
    if kind.__str__ is object.__str__ and kind.__repr__ is object.__repr__:
        fields = getattr(value, "__dict__", {})
        return {name: item for name, item in fields.items() if name[0] != "_"} or kind.__name__
    return str(value)


def _encodable(text: str) -> str:
    # A lone surrogate, as in an undecodable file name, would fail every later request.
    return text.encode(errors="replace").decode()
