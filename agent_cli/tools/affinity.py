"""Whether a function can run in one thread only, because it uses that thread's SQLite."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any

_MAX_STEPS = 4
"""Enough for a function, a module that it names, an object there, and its connection."""


def owning_thread(function: Callable[..., Any], bound: Iterable[object] = ()) -> int | None:
    """This thread, if the function reaches a connection that no other may use."""
    sqlite = sys.modules.get("sqlite3")
    if sqlite is None:
        return None
    for value in _reachable([function, *bound]):
        if issubclass(type(value), sqlite.Cursor):
            value = value.connection
        if issubclass(type(value), sqlite.Connection) and _works_only_here(value, sqlite.Error):
            return threading.get_ident()
    return None


def _reachable(values: list[Any]) -> Iterator[Any]:
    seen: set[int] = set()
    for _ in range(_MAX_STEPS):
        fresh = {id(value): value for value in values if id(value) not in seen}
        seen.update(fresh)
        values = list(fresh.values())
        yield from values
        values = [part for value in values for part in _parts(value)]
    yield from values


def _parts(value: Any) -> Iterator[Any]:
    # By type and not `isinstance`, which would wake a lazy proxy.
    kind = type(value)
    if kind is FunctionType:
        scope, names = value.__globals__, value.__code__.co_names
        for used in (scope[name] for name in names if name in scope):
            yield used
            if type(used) is ModuleType:
                yield from (vars(used)[name] for name in names if name in vars(used))
        yield from value.__defaults__ or ()
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # It is not filled yet.
                yield cell.cell_contents
    elif kind is partial:
        yield from (value.func, *value.args, *value.keywords.values())
    elif kind is MethodType:
        yield from (value.__self__, value.__func__)
    elif not issubclass(kind, ModuleType | type):
        with suppress(AttributeError):
            yield from list(object.__getattribute__(value, "__dict__").values())


def _works_only_here(connection: Any, refusal: type[Exception]) -> bool:
    works_in: list[int] = []

    def probe() -> None:
        with suppress(refusal):
            connection.cursor().close()
            works_in.append(threading.get_ident())

    probe()
    other = threading.Thread(target=probe, daemon=True)
    other.start()
    other.join()
    return works_in == [threading.get_ident()]
