"""Letting pydantic take a `typing.TypedDict` on Python 3.11, where it wants the backport's."""

import dataclasses
import sys
import typing
from contextlib import suppress
from typing import Any


def admit_typed_dicts(annotation: Any, seen: set[int] | None = None) -> None:
    """Point each one in the annotation, however deep, to a twin that pydantic accepts."""
    seen = set() if seen is None else seen
    if sys.version_info >= (3, 12) or id(annotation) in seen:
        return
    inner = list(typing.get_args(annotation))
    is_class = isinstance(annotation, type)
    if typing.is_typeddict(annotation) or (is_class and dataclasses.is_dataclass(annotation)):
        seen.add(id(annotation))
        with suppress(NameError):  # Pydantic reports it.
            fields = typing.get_type_hints(annotation, include_extras=True)
            inner += fields.values()
            if typing.is_typeddict(annotation):
                _give_twin(annotation, fields)
    for part in inner:
        admit_typed_dicts(part, seen)


def _give_twin(original: Any, fields: dict[str, Any]) -> None:
    import typing_extensions

    if hasattr(original, "__get_pydantic_core_schema__"):
        return
    optional: Any = typing.NotRequired
    marked = {
        name: optional[kind]
        if name in original.__optional_keys__
        and typing.get_origin(kind) not in (typing.Required, typing.NotRequired)
        else kind
        for name, kind in fields.items()
    }
    make: Any = typing_extensions.TypedDict
    twin = make(original.__name__, marked)
    twin.__doc__ = original.__doc__
    original.__get_pydantic_core_schema__ = lambda _, handler: handler.generate_schema(twin)
