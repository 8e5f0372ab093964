"""Waiting for an async tool from a plain thread."""

import asyncio
import functools
import threading
from collections.abc import Awaitable
from typing import Any

from agent_cli.core.toolkit import POLL_SECONDS, stop_requested

_start_lock = threading.Lock()


def resolve(awaitable: Awaitable[Any], source: str) -> Any:
    """Returns only once the coroutine has ended, since it may outlast its cancellation."""
    ended = threading.Event()
    tasks: list[asyncio.Task[tuple[Any, BaseException | None]]] = []

    def start() -> None:
        tasks.append(loop.create_task(_outcome(awaitable)))
        tasks[0].add_done_callback(lambda _: ended.set())

    with _start_lock:
        loop = _loop_for(source.partition(":")[0])
    loop.call_soon_threadsafe(start)
    while not ended.wait(POLL_SECONDS):
        if stop_requested():
            loop.call_soon_threadsafe(lambda: tasks[0].cancel())
            ended.wait()
    value, error = tasks[0].result()
    if error is not None:
        raise error
    return value


async def _outcome(awaitable: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    try:
        return await awaitable, None
    except BaseException as error:  # SystemExit would stop the loop itself.
        return None, error


@functools.cache
def _loop_for(module: str) -> asyncio.AbstractEventLoop:
    """A module's tools may share a client that is tied to a loop, so the loop lasts."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=f"loop of {module}", daemon=True).start()
    return loop
