"""What every request for work goes through: its body, the queue, a hang-up and the log."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass

from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from agent_cli.core.errors import AgentError
from agent_cli.core.message_json import Json
from agent_cli.core.messages import ToolCall
from agent_cli.core.turns import Turn
from agent_cli.serve.error_replies import HttpError, as_http_error
from agent_cli.serve.request import read_object
from agent_cli.serve.response_writer import Writer

MAX_BODY_BYTES = 16_000_000
MAX_ARRIVING_BYTES = 32 * MAX_BODY_BYTES
"""Of all the bodies that are not yet whole, which take no place in the queue."""
BODY_SECONDS = 60.0


@dataclass
class Served:
    """How one request ended. `turn` is None if it needed none, or was refused before it."""

    turn: Turn | None = None
    ran: Sequence[ToolCall] = ()
    background: bool = False
    seconds: float = 0.0
    hung_up: bool = False
    error: HttpError | None = None
    bug: Exception | None = None


@dataclass(frozen=True)
class Admitted:
    """A request that has its place in the queue."""

    request: Request
    fields: Json
    writer: Writer
    served: Served
    turns: asyncio.Semaphore
    """To hold while the model's server is at work."""


Handler = Callable[[Admitted], Coroutine[None, None, None]]


class Admission:
    def __init__(self, report: Callable[[Served], None], *, max_turns: int, max_queue: int) -> None:
        self._report = report
        self._turns = asyncio.Semaphore(max_turns)
        self._places = max_turns + max_queue
        self._arriving = 0

    def endpoint(self, handler: Handler) -> Callable[[Request], Awaitable[object]]:
        async def respond(scope: Scope, receive: Receive, send: Send) -> None:
            await self._serve(handler, Request(scope, receive), Writer(scope, receive, send))

        async def endpoint(request: Request) -> object:
            return respond

        return endpoint

    async def read(self, request: Request) -> Json:
        too_large = HttpError(413, f"The body is over {MAX_BODY_BYTES:,} bytes. Send less.")
        if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            raise too_large
        body = bytearray()
        try:
            async with asyncio.timeout(BODY_SECONDS):
                async for piece in request.stream():
                    body += piece
                    self._arriving += len(piece)
                    if len(body) > MAX_BODY_BYTES:
                        raise too_large
                    if self._arriving > MAX_ARRIVING_BYTES:
                        raise _busy("The server is receiving too much at once.")
        except TimeoutError:
            raise HttpError(408, f"The body did not arrive in {BODY_SECONDS:g} s.") from None
        finally:
            self._arriving -= len(body)
        return read_object(bytes(body))

    async def _serve(self, handler: Handler, request: Request, writer: Writer) -> None:
        served, started = Served(), time.monotonic()
        try:
            admitted = Admitted(request, await self.read(request), writer, served, self._turns)
            if not self._places:
                raise _busy("The server's queue is full.")
            self._places -= 1
            try:
                served.hung_up = not await _unless_hung_up(handler(admitted), request.receive)
            finally:
                self._places += 1
        except ClientDisconnect:
            served.hung_up = True
        except asyncio.CancelledError:  # Only a forced exit cancels a request.
            served.error = HttpError(503, "The server was stopped.")
        except Exception as error:
            served.bug = None if isinstance(error, AgentError | HttpError) else error
            served.error = as_http_error(error)
        served.seconds = time.monotonic() - started
        self._report(served)
        if served.error:
            await writer.fail(_for_client(served.error, served))


async def _unless_hung_up(work: Coroutine[None, None, None], receive: Receive) -> bool:
    answering = asyncio.create_task(work)

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        answering.cancel()

    watching = asyncio.create_task(watch())
    try:
        await asyncio.wait([answering])
    finally:
        watching.cancel()
    if not answering.cancelled():
        answering.result()
    return not answering.cancelled()


def _for_client(error: HttpError, served: Served) -> HttpError:
    if not (served.turn and served.ran):
        return error
    message = " ".join([str(error), *served.turn.actions])
    told = HttpError(error.status, message, error.code, error.param)
    # The `openai` package would send the request again, and the tool would run twice.
    return told.with_header("x-should-retry", "false")


def _busy(reason: str) -> HttpError:
    error = HttpError(429, f"{reason} Try again shortly.", "queue_full")
    return error.with_header("retry-after", "2")
