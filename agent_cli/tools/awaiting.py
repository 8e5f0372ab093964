"""Waiting for an async tool from a plain thread."""

import asyncio
import functools
import threading
import weakref
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

from agent_cli.core.errors import ToolError
from agent_cli.core.toolkit import POLL_SECONDS, stop_requested

_Outcome = tuple[Any, BaseException | None]
_start_lock = threading.Lock()
_own = threading.local()


def resolve(awaitable: Awaitable[Any], loop: asyncio.AbstractEventLoop) -> Any:
    """Returns only once the coroutine has ended, since it may outlast its cancellation."""
    ended = threading.Event()
    tasks: list[asyncio.Task[_Outcome]] = []

    def start() -> None:
        tasks.append(loop.create_task(_outcome(awaitable)))
        tasks[0].add_done_callback(lambda _: ended.set())

    loop.call_soon_threadsafe(start)
    cancelled = False
    while not ended.wait(POLL_SECONDS):
        if loop.is_closed():
            raise ToolError("The event loop that it ran on has closed.")
        if stop_requested() and not cancelled:
            cancelled = True
            with suppress(RuntimeError):  # The loop has just closed.
                loop.call_soon_threadsafe(lambda: tasks[0].cancel())
    return _unwrapped(tasks[0].result())


def resolve_here(awaitable: Awaitable[Any]) -> Any:
    """For a coroutine that must stay in this thread. Its loop runs only during calls."""

    async def watch() -> _Outcome:
        task = asyncio.ensure_future(_outcome(awaitable))
        while not task.done() and not stop_requested():
            await asyncio.wait([task], timeout=POLL_SECONDS)
        task.cancel()
        return await task

    if not hasattr(_own, "loop"):
        _own.loop = _ThreadsLoop()
    return _unwrapped(_own.loop.run(watch()))


class _ThreadsLoop:
    """Closed when its thread ends."""

    def __init__(self) -> None:
        loop = asyncio.new_event_loop()
        self.run = loop.run_until_complete
        weakref.finalize(self, loop.close).atexit = False


def loop_of(source: str) -> asyncio.AbstractEventLoop:
    """A module's tools may share a client that is tied to a loop, so the loop lasts."""
    with _start_lock:
        return _loop_of_module(source.partition(":")[0])


@functools.cache
def _loop_of_module(module: str) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=f"loop of {module}", daemon=True).start()
    return loop


async def _outcome(awaitable: Awaitable[Any]) -> _Outcome:
    try:
        return await awaitable, None
    except BaseException as error:  # SystemExit would stop the loop itself.
        return None, error


def _unwrapped(outcome: _Outcome) -> Any:
    value, error = outcome
    if error is not None:
        raise error
    return value
