"""Reading a blocking generator from asyncio."""

import asyncio
import contextvars
import queue
import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import closing
from typing import Generic, TypeVar

T = TypeVar("T")


class Relay(Generic[T]):
    """Runs the generator on a thread of its own, and never ahead of its reader.

    The thread is a daemon: one from a pool would hold up the exit while it waits for a model.
    """

    def __init__(self, items: Generator[T, None, None], interrupt: Callable[[], None]) -> None:
        """`interrupt` ends whatever the generator is blocked in."""
        self._interrupt = interrupt
        self._wanted: queue.SimpleQueue[Future[T | None] | None] = queue.SimpleQueue()
        self._stopped = False
        self._ended: Future[None] = Future()
        # So that a cancelled reader cannot cancel it.
        self._ended.set_running_or_notify_cancel()
        context = contextvars.copy_context()
        threading.Thread(target=context.run, args=[self._work, items], daemon=True).start()

    async def next(self) -> T | None:
        """None at the end."""
        if self._stopped:
            return None
        self._wanted.put(item := Future[T | None]())
        return await asyncio.wrap_future(item)

    def stop(self) -> None:
        """Have the thread close the generator."""
        if not self._stopped:
            self._stopped = True
            self._wanted.put(None)
            self._interrupt()

    async def aclose(self) -> None:
        self.stop()
        await asyncio.wrap_future(self._ended)

    def _work(self, items: Generator[T, None, None]) -> None:
        try:
            with closing(items):
                while item := self._wanted.get():
                    if item.set_running_or_notify_cancel():
                        self._fill(item, items)
        finally:
            self._ended.set_result(None)

    def _fill(self, item: Future[T | None], items: Generator[T, None, None]) -> None:
        try:
            item.set_result(next(items, None))
        except BaseException as error:
            if self._stopped:
                item.set_result(None)
            else:
                item.set_exception(error)
