"""Running a tool's function in this thread, and wording what came of it."""

import sys
import threading
from collections.abc import AsyncIterator, Awaitable
from typing import TYPE_CHECKING, Any, NamedTuple

from agent_cli.core.messages import Outcome
from agent_cli.tools.failures import describe_error, traceback_of, without
from agent_cli.tools.results import describe_value
from agent_cli.tools.streams import diverted
from agent_cli.tools.tool import Tool

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


class Evaluation(NamedTuple):
    outcome: Outcome
    text: str
    value: Any = None
    traceback: str | None = None


def evaluate(
    tool: Tool, arguments: dict[str, Any], loop: "AbstractEventLoop | None" = None
) -> Evaluation:
    """An async tool runs on `loop`, if one is given."""
    try:
        with diverted():
            value = tool.run(arguments)
            if isinstance(value, AsyncIterator):
                value = _collected(value)
            if isinstance(value, Awaitable):
                value = _awaited(value, tool, loop)
            return Evaluation("ok", *describe_value(value))
    except BaseException as error:
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and isinstance(error, KeyboardInterrupt):
            raise
        text = without(tool.bound_texts, describe_error(error))
        return Evaluation("failed", text, traceback=traceback_of(error))


def running_loop() -> "AbstractEventLoop | None":
    """This thread's. It imports nothing, as asyncio would slow every start."""
    try:
        loop: AbstractEventLoop = sys.modules["asyncio"].get_running_loop()
    except (KeyError, AttributeError, RuntimeError):
        return None
    return loop


def _awaited(value: Awaitable[Any], tool: Tool, loop: "AbstractEventLoop | None") -> Any:
    from agent_cli.tools import awaiting

    if tool.thread == threading.get_ident() and running_loop() is None:
        return awaiting.resolve_here(value)
    return awaiting.resolve(value, loop or awaiting.loop_of(tool.source))


async def _collected(items: AsyncIterator[Any]) -> list[Any]:
    return [item async for item in items]
