"""Which defaults the model may see. One that it does not see still applies.

A value that is written out in the signature is part of the interface. One that comes from the
environment, a file or a constant may be a key, whatever its parameter is called.
"""

import ast
import inspect
import linecache
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, get_args

_SMALL_NUMBER = 1000
# Letters mixed with digits, a long run of letters, or an address with a login or a query.
_LIKE_A_KEY = re.compile(
    r"(?<![^\W_])(?=[^\W_]{7})(?=\d*[a-z])(?=[a-z]*\d)|[a-z]{24}"
    r"|^(?=\S{16,}$)(?=.*[a-z])(?=.*\d{4})|://[^/]*@|://.*\?",
    re.IGNORECASE | re.ASCII,
)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T\d:.+Z-]*")
_NAMED_SCHEMAS = ("properties", "$defs")


class Defaults:
    def __init__(self, code: Any, annotations: Iterable[Any]) -> None:
        """`code` is the function. The classes in `annotations` may have defaults of their own."""
        self._code, self._annotations = code, annotations
        self.withheld: list[Any] = []

    def screened(self, schema: Any) -> Any:
        """The schema without the defaults that may be secret."""
        if isinstance(schema, list):
            return [self.screened(item) for item in schema]
        if not isinstance(schema, dict):
            return schema
        kept = {}
        for key, value in schema.items():
            if key in _NAMED_SCHEMAS and isinstance(value, dict):
                kept[key] = {name: self.screened(inner) for name, inner in value.items()}
            elif key != "default":
                kept[key] = self.screened(value)
            elif _is_choice(schema) or all(map(self._is_public, _scalars(value))):
                kept[key] = value
            else:
                self.withheld.append(value)
        return kept

    def _is_public(self, value: Any) -> bool:
        if not value or (isinstance(value, int | float) and abs(value) < _SMALL_NUMBER):
            return True
        text = str(value)
        if _LIKE_A_KEY.search(text) and not _TIMESTAMP.fullmatch(text):
            return False
        if self._written is None:
            return not any(known in text for known in os.environ.values() if len(known) > 3)
        return value in self._written

    @cached_property
    def _written(self) -> set[Any] | None:
        """None for a function with no source, such as one typed at a Python prompt."""
        classes = {kind for each in self._annotations for kind in _classes(each)}
        if (own := _syntax_of(self._code)) is None:
            return None
        trees = [own, *filter(None, map(_syntax_of, classes))]
        return {value for tree in trees for node in _defaults_in(tree) for value in _literal(node)}


def _is_choice(schema: dict[str, Any]) -> bool:
    """A choice is shown among the others anyway. An `Enum` has them behind a reference."""
    return "enum" in schema or ("$ref" in schema and not isinstance(schema["default"], dict | list))


def _scalars(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list | tuple | set):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _scalars(item)
    else:
        yield value


def _classes(annotation: Any) -> Iterator[type]:
    if isinstance(annotation, type) and vars(annotation).get("__annotations__"):
        yield annotation
    for inner in get_args(annotation):
        yield from _classes(inner)


def _syntax_of(code: Any) -> ast.AST | None:
    with suppress(TypeError, OSError, SyntaxError, ValueError):
        if inspect.isroutine(code):
            # Indented as a block, since it may be a method.
            source = inspect.getsource(code)
            return ast.parse(f"if 1:\n{source}" if source[0].isspace() else source)
        return ast.parse("".join(linecache.getlines(inspect.getfile(code))))
    return None


def _defaults_in(tree: ast.AST) -> Iterator[ast.expr | None]:
    for node in ast.walk(tree):
        if isinstance(node, ast.arguments):
            yield from (*node.defaults, *node.kw_defaults)
        elif isinstance(node, ast.ClassDef):
            yield from (line.value for line in node.body if isinstance(line, ast.AnnAssign))


def _literal(node: ast.expr | None) -> Iterator[Any]:
    if isinstance(node, ast.Call) and ast.unparse(node.func).lower().endswith("field"):
        named = (each.value for each in node.keywords if each.arg == "default")
        node = next(named, node.args[0] if node.args else None)
    with suppress(ValueError, TypeError):
        yield from _scalars(ast.literal_eval(node)) if node else ()
