"""Parameters of any type, as a schema and a validator that cannot disagree."""

import dataclasses
import inspect
import json
import sys
import typing
import warnings
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Annotated, Any

import pydantic
from pydantic.fields import FieldInfo

from agent_cli.core.errors import ConfigError
from agent_cli.tools import argument_faults
from agent_cli.tools.schema import Schema
from agent_cli.tools.signature import Signature


class TypedArguments:
    """The parameters that the model fills in."""

    def __init__(self, signature: Signature, hidden: Collection[str]) -> None:
        self._parameters = {
            # Any name is a valid alias, while fields such as `_id` or `schema` are not allowed.
            f"field_{index}": parameter
            for index, parameter in enumerate(signature.parameters.values())
            if parameter.name not in hidden
        }
        fields: dict[str, Any] = {
            key: _field(signature, parameter) for key, parameter in self._parameters.items()
        }
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                self._model = pydantic.create_model("TypedArguments", **fields)
                self.schema: Schema = signature.defaults.screened(self._model.model_json_schema())
        except (pydantic.PydanticUserError, pydantic.PydanticUndefinedAnnotation) as error:
            cause = error.message.split(". ")[0].rstrip(".")
            raise ConfigError(
                f"a parameter's type has no JSON form ({cause}). "
                "Use a plain type, or bind that parameter in `settings`."
            ) from error

    def convert(self, arguments: dict[str, Any]) -> dict[str, Any]:
        # Strict JSON mode builds enums, dates and models, yet takes neither "2" nor true for 2.
        model = self._model.model_validate_json(json.dumps(arguments), strict=True)
        return {
            parameter.name: getattr(model, key)
            for key, parameter in self._parameters.items()
            if key in model.model_fields_set or isinstance(parameter.default, FieldInfo)
        }

    def check(self, arguments: dict[str, Any]) -> list[str]:
        try:
            self.convert(arguments)
        except pydantic.ValidationError as error:
            return [_worded(detail, arguments) for detail in error.errors()]
        except Exception as error:  # A model's own validator may raise anything.
            return [argument_faults.invalid((), f"{type(error).__name__}: {error}")]
        return []


def _field(signature: Signature, parameter: inspect.Parameter) -> tuple[Any, Any]:
    annotation = signature.annotation(parameter.name)
    _admit_typed_dicts(annotation)
    default = ... if parameter.default is parameter.empty else parameter.default
    if default is None:
        annotation = typing.Optional[annotation]  # noqa: UP045 (`|` fails on some annotations)
    if note := signature.note(parameter.name):
        annotation = Annotated[annotation, pydantic.Field(description=note)]
    return Annotated[annotation, pydantic.Field(alias=parameter.name)], default


def _worded(detail: Mapping[str, Any], arguments: dict[str, Any]) -> str:
    # Pydantic's path also holds the names of union members, which mean nothing to a model.
    location, value = [], typing.cast(Any, arguments)
    for step in detail["loc"]:
        if isinstance(value, dict | list) and step in (
            value if isinstance(value, dict) else range(len(value))
        ):
            location.append(step)
            value = value[step]
    if detail["type"] == "missing":
        return argument_faults.missing((*location, detail["loc"][-1]))
    return argument_faults.invalid(location, detail["msg"].replace("Input should", "must", 1))


def _admit_typed_dicts(annotation: Any, seen: set[int] | None = None) -> None:
    """On Python 3.11 pydantic wants the backport of `TypedDict`, so give each one such a twin."""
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
        _admit_typed_dicts(part, seen)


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
