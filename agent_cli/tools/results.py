"""Whatever a function returns, as text for the model."""

import dataclasses
import json
import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from agent_cli.core.messages import NO_OUTPUT
from agent_cli.tools.failures import encodable

_DATA_URL = re.compile(
    r"data:([\w.+/-]*)(?:;[\w.=-]+){0,8};base64,"
    r"((?:[A-Za-z0-9+/]{60,76}\r?\n)+[A-Za-z0-9+/]*|[A-Za-z0-9+/]{16,})=*"
)
_CONTROL_BYTES = re.compile(rb"[\x00-\x06]")


def describe_value(value: object) -> tuple[str, Any]:
    """The value as text and as JSON data."""
    try:
        data = json.loads(_as_json(_plain(value)))
    except (ValueError, RecursionError):  # Such as a list that holds itself.
        data = _plain(repr(value))
    if data is None or data == "":
        return NO_OUTPUT, data
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False), data


def _as_json(value: Any) -> str | bytes:
    # Most results are JSON already, and need not wait for pydantic's import.
    with suppress(TypeError, ValueError):
        return json.dumps(value, allow_nan=False)
    from pydantic_core import to_json

    return to_json(value, fallback=_stand_in, inf_nan_mode="strings")


def _plain(value: Any) -> Any:
    """Containers as dicts and lists, with a note in place of all binary data."""
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, str):
        return _DATA_URL.sub(_note_on_url, encodable(value))
    if isinstance(value, bytes | bytearray | memoryview):
        return _from_bytes(bytes(value))
    if isinstance(value, Mapping):
        return {_plain(k) if isinstance(k, str | bytes) else k: _plain(v) for k, v in value.items()}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, list | tuple | set | frozenset | deque | Iterator):
        return [_plain(item) for item in value]
    if isinstance(value, type):
        return value
    if dataclasses.is_dataclass(value):
        return {f.name: _plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if hasattr(type(value), "__pydantic_fields__"):
        return _plain(_from_model(value))
    return value


def _from_model(model: Any) -> Any:
    from pydantic_core import to_jsonable_python

    try:
        return to_jsonable_python(model, fallback=_stand_in)
    except ValueError:  # It holds bytes that are not text.
        return model.model_dump(by_alias=True)


def _from_bytes(data: bytes) -> Any:
    if not _CONTROL_BYTES.search(data):
        with suppress(UnicodeDecodeError):
            return _plain(data.decode())
    return f"[{len(data):,} bytes of binary data, not shown]"


def _note_on_url(url: re.Match[str]) -> str:
    size = len("".join(url[2].split())) * 3 // 4
    return f"[{size:,} bytes of {url[1] or 'binary'} data, not shown]"


def _stand_in(value: Any) -> object:
    """For a value that has no JSON form of its own."""
    kind: Any = type(value)
    if (table := _from_frame(value)) is not None:
        return _plain(table)
    if hasattr(value, "tolist"):  # NumPy and its kin
        return _plain(value.tolist())
    if hasattr(value, "keys") and not hasattr(value, "columns"):  # rows, but not whole tables
        return _plain(dict(value))
    if kind.__str__ is object.__str__ and kind.__repr__ is object.__repr__:
        fields = getattr(value, "__dict__", {})
        return _plain({k: item for k, item in fields.items() if k[0] != "_"} or kind.__name__)
    return _plain(str(value))


def _from_frame(value: Any) -> list[Any] | dict[Any, Any] | None:
    """A data frame or series as whole rows. It is told by its methods, so none is imported."""
    for method in ("to_dicts", "to_pylist"):  # Polars and Arrow
        if hasattr(type(value), method):
            return list(getattr(value, method)())
    if not (hasattr(type(value), "iloc") and hasattr(type(value), "notna")):
        return None
    # pandas has several marks for a missing value, none of which is JSON.
    cells = value.astype(object).where(value.notna(), None).to_numpy().tolist()
    index = value.index
    labels = index.tolist()
    is_labelled = any(index.names) or labels != list(range(len(labels)))
    if value.ndim == 1:
        pairs = list(zip(labels, cells, strict=True))
        return (dict(pairs) if index.is_unique else pairs) if is_labelled else list(cells)
    columns = value.columns.tolist()
    if is_labelled:
        several = index.nlevels > 1
        names = [n or (f"level_{at}" if several else "index") for at, n in enumerate(index.names)]
        columns = names + columns
        cells = [
            [*(label if several else [label]), *row]
            for label, row in zip(labels, cells, strict=True)
        ]
    if not cells or len(set(columns)) < len(columns):
        return {"columns": columns, "rows": cells}
    return [dict(zip(columns, row, strict=True)) for row in cells]
