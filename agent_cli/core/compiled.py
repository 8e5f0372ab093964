"""Keeping what Python would compile anew at every start, beside the bytecode.

An import compiles each dataclass's methods and each regular expression from text, and no `.pyc`
holds the result. That was a quarter of our start. Each result is filed under its whole source, so
none can be stale. Where the file cannot be read or written, all is compiled as usual.
"""

import _sre  # type: ignore[import-not-found]
import dataclasses
import importlib.util
import marshal
import os
import re
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

_Made = dict[Hashable, Any]
_block: ContextVar[tuple[_Made, _Made] | None] = ContextVar("compiled", default=None)
"""What the file held, and what this block has used."""
_wants_parts = ContextVar("wants_parts", default=False)


def install() -> None:
    """For a program that owns its process. Nothing changes outside `compiled_once`."""
    if compiler := getattr(re, "_compiler", None):
        compiler.compile = partial(_pattern, compiler.compile)
        _sre.compile = partial(_from_parts, _sre.compile)
    vars(dataclasses)["exec"] = _run


@contextmanager
def compiled_once(name: str) -> Iterator[None]:
    """For a block that loads code. Keep the user's code and text out of it, as they'd be saved."""
    source = Path(__file__).with_name(f"compiled-{name}.py")
    file = Path(importlib.util.cache_from_source(source)).with_suffix(".marshal")
    kept, used = _read(file), _Made()
    token = _block.set((kept, used))
    try:
        yield
    finally:
        _block.reset(token)
    if used.keys() - kept.keys() and not sys.dont_write_bytecode:
        _write(file, used)


def _made(key: Hashable, make: Callable[[], Any]) -> Any:
    kept, used = _block.get() or ({}, {})
    used[key] = kept[key] if key in kept else make()
    return used[key]


def _run(source: str, *scopes: Any) -> None:
    exec(_made(source, partial(compile, source, "<string>", "exec")), *scopes)


def _pattern(usual: Callable[..., Any], pattern: Any, flags: int = 0) -> Any:
    def parts() -> list[Any]:
        token = _wants_parts.set(True)
        try:
            # The opcodes are of a subclass of int, which marshal refuses.
            return [[*map(int, p)] if isinstance(p, list) else p for p in usual(pattern, flags)]
        finally:
            _wants_parts.reset(token)

    return _sre.compile(*_made((pattern, flags), parts)) if _block.get() else usual(pattern, flags)


def _from_parts(usual: Callable[..., Any], *parts: Any) -> Any:
    return parts if _wants_parts.get() else usual(*parts)


def _read(file: Path) -> _Made:
    with suppress(OSError, EOFError, ValueError, TypeError):
        python, made = marshal.loads(file.read_bytes())
        if python == sys.version:
            return dict(made)
    return {}


def _write(file: Path, made: _Made) -> None:
    draft = file.with_suffix(f".{os.getpid()}")
    with suppress(OSError, ValueError):
        try:
            draft.write_bytes(marshal.dumps((sys.version, made)))
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
