"""A function's signature and docstring."""

import functools
import inspect
import sys
import typing
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import docstring_parser

from agent_cli.core.errors import ConfigError
from agent_cli.tools.defaults import Defaults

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
        self.defaults = Defaults(self._code, self._readable_annotations())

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

    def note(self, name: str) -> str | None:
        """What the annotation or the docstring says of a parameter."""
        notes = [*getattr(self.annotation(name), "__metadata__", ())]
        notes += [
            each.description or None for each in self.docstring.params if each.arg_name == name
        ]
        return next((note for note in notes if isinstance(note, str)), None)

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

    def _readable_annotations(self) -> Iterator[Any]:
        for name in self.parameters:
            with suppress(ConfigError):
                yield self.annotation(name)


def _layers(function: Any) -> Iterator[Any]:
    """From the outermost partial or decorator to what they wrap."""
    while function is not None:
        yield function
        inner = "func" if isinstance(function, functools.partial) else "__wrapped__"
        function = getattr(function, inner, None)


def _documentation(target: Any, code: Any, partials: list[Any]) -> str:
    """`code` is an object's `__call__`, or else the target itself."""
    written = [vars(layer).get("__doc__") for layer in reversed(partials)]
    if code is not target:
        written.append(code.__doc__ if inspect.isfunction(code) else None)
    own = (inspect.getdoc(target) if code is target else target.__doc__) or ""
    kind = target if inspect.isclass(target) else type(target)
    # A dataclass with no docstring is given one, which shows its defaults.
    if not own.startswith(f"{kind.__name__}("):
        written.append(own)
    return inspect.cleandoc(next(filter(None, written), ""))


def _converted(name: str, annotation: Any, value: object) -> Any:
    import pydantic

    try:
        return pydantic.TypeAdapter(annotation).validate_python(value)
    except pydantic.PydanticUserError:
        return value  # An object given from Python, such as a connection.
    except pydantic.ValidationError as error:
        raise ConfigError(f"the setting `{name}` is wrong. {error.errors()[0]['msg']}.") from error
