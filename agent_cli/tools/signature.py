"""A function's signature and docstring, as a schema and a validator that cannot disagree."""

import functools
import inspect
import json
import sys
import typing
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any

import docstring_parser
import pydantic
from pydantic.fields import FieldInfo

from agent_cli.core.errors import ConfigError
from agent_cli.tools import faults
from agent_cli.tools.schema import Schema
from agent_cli.tools.typed_dicts import admit_typed_dicts

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_DOCUMENTED_TYPES = {kind.__name__: kind for kind in (str, int, float, bool, list, dict)}
_DEFAULT_TYPES = {str: str, bool: bool, int: int | float, float: float}


class Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        layers = list(_layers(function))
        partials = [layer for layer in reversed(layers) if isinstance(layer, functools.partial)]
        self.bound_keywords = {k: v for layer in partials for k, v in layer.keywords.items()}
        self.bound_positions = [value for layer in partials for value in layer.args]
        self.target: Any = layers[-1]
        is_object = not (inspect.isroutine(self.target) or inspect.isclass(self.target))
        self._code = inspect.unwrap(type(self.target).__call__) if is_object else self.target
        try:
            declared = inspect.signature(function).parameters
        except ValueError:  # Some functions written in C do not tell.
            declared = inspect.signature(lambda **_: None).parameters
        self.parameters = {name: p for name, p in declared.items() if p.kind not in _VARIADIC}
        self.takes_any_name = any(p.kind is p.VAR_KEYWORD for p in declared.values())
        self.docstring = docstring_parser.parse(_documentation(self.target, self._code, partials))

    @property
    def description(self) -> str:
        parts = (self.docstring.short_description, self.docstring.long_description)
        return " ".join(" ".join(filter(None, parts)).split())

    def annotation(self, name: str) -> Any:
        parameter = self.parameters[name]
        if parameter.annotation is parameter.empty:
            stated = {p.arg_name: p.type_name or "" for p in self.docstring.params}.get(name, "")
            return _DOCUMENTED_TYPES.get(stated) or _DEFAULT_TYPES.get(type(parameter.default), Any)
        # One at a time, so that a return type imported only for type checking does no harm.
        holder = SimpleNamespace(__annotations__={name: parameter.annotation})
        module = sys.modules.get(getattr(self.target, "__module__", ""))
        scope = getattr(self._code, "__globals__", getattr(module, "__dict__", {}))
        try:
            return typing.get_type_hints(holder, scope, include_extras=True)[name]
        except Exception as error:
            raise ConfigError(
                f"the type of `{name}` cannot be read ({error}). Import it at the top of the file."
            ) from error

    def bind_settings(self, settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        """Convert each setting to its parameter's type. A relative `Path` starts at `folder`."""
        bound = {}
        for name, value in settings.items():
            if name in self.parameters:
                value = _converted(name, self.annotation(name), value)
            elif not self.takes_any_name:
                known = ", ".join(self.parameters) or "none"
                raise ConfigError(f"the setting `{name}` is not a parameter. Use one of: {known}.")
            bound[name] = folder / value.expanduser() if isinstance(value, Path) else value
        return bound

    def call(self, values: Mapping[str, Any]) -> Any:
        named = dict(values)
        leading = [
            named.pop(name, parameter.default)
            for name, parameter in self.parameters.items()
            if parameter.kind is parameter.POSITIONAL_ONLY
        ]
        return self._function(*leading, **named)


class Arguments:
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
                self._model = pydantic.create_model("Arguments", **fields)
                self.schema: Schema = self._model.model_json_schema()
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
            return [faults.invalid((), f"{type(error).__name__}: {error}")]
        return []


def _layers(function: Any) -> Iterator[Any]:
    """From the outermost partial or decorator to what they wrap."""
    while function is not None:
        yield function
        inner = "func" if isinstance(function, functools.partial) else "__wrapped__"
        function = getattr(function, inner, None)


def _documentation(target: Any, code: Any, partials: list[Any]) -> str:
    """`code` is an object's `__call__`, or else the target itself."""
    written = [vars(layer).get("__doc__") for layer in reversed(partials)]
    if code is target:
        written.append(inspect.getdoc(target))
    else:
        written.append(code.__doc__ if inspect.isfunction(code) else None)
        # A dataclass with no docstring is given one, which shows its defaults.
        if not (target.__doc__ or "").startswith(f"{type(target).__name__}("):
            written.append(target.__doc__)
    return inspect.cleandoc(next(filter(None, written), ""))


def _field(signature: Signature, parameter: inspect.Parameter) -> tuple[Any, Any]:
    annotation = signature.annotation(parameter.name)
    admit_typed_dicts(annotation)
    notes = [note for note in getattr(annotation, "__metadata__", ()) if isinstance(note, str)]
    notes += [
        documented.description
        for documented in signature.docstring.params
        if documented.arg_name == parameter.name and documented.description
    ]
    if notes:
        annotation = Annotated[annotation, pydantic.Field(description=notes[0])]
    default = ... if parameter.default is parameter.empty else parameter.default
    if default is None:
        annotation = typing.Optional[annotation]  # noqa: UP045 (`|` fails on some annotations)
    return Annotated[annotation, pydantic.Field(alias=parameter.name)], default


def _converted(name: str, annotation: Any, value: object) -> Any:
    try:
        return pydantic.TypeAdapter(annotation).validate_python(value)
    except pydantic.PydanticUserError:
        return value  # An object given from Python, such as a connection.
    except pydantic.ValidationError as error:
        raise ConfigError(f"the setting `{name}` is wrong. {error.errors()[0]['msg']}.") from error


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
        return faults.missing((*location, detail["loc"][-1]))
    return faults.invalid(location, detail["msg"].replace("Input should", "must", 1))
