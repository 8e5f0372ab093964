"""`POST /v1/chat/completions`: wait in the queue, run the turn, and notice a hang-up."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from agent_cli.core.errors import AgentError
from agent_cli.core.messages import ToolCall
from agent_cli.core.turns import Turn
from agent_cli.serve.background import TASK_HEADER
from agent_cli.serve.error_replies import HttpError, as_http_error, json_response
from agent_cli.serve.models import Models
from agent_cli.serve.request import read_completion
from agent_cli.serve.response_writer import Writer, stream
from agent_cli.serve.served_turn import Exchange, Service
from agent_cli.serve.turn_thread import running

MAX_BODY_BYTES = 16_000_000
BODY_SECONDS = 60.0


@dataclass
class Served:
    """How one request ended. `turn` is None if it was refused before its turn began."""

    turn: Turn | None = None
    ran: Sequence[ToolCall] = ()
    background: bool = False
    seconds: float = 0.0
    hung_up: bool = False
    error: HttpError | None = None
    bug: Exception | None = None


class Completions:
    def __init__(
        self,
        service: Service,
        models: Models,
        report: Callable[[Served], None],
        *,
        max_turns: int,
        max_queue: int,
    ) -> None:
        self._service, self._models, self._report = service, models, report
        self._turns = asyncio.Semaphore(max_turns)
        self._places = max_turns + max_queue

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        served, started = Served(), time.monotonic()
        writer = Writer(scope, receive, send)
        exchange = None
        self._places -= 1
        try:
            if self._places < 0:
                message = "The server's queue is full. Try again shortly."
                raise HttpError(429, message, "queue_full").with_header("retry-after", "2")
            exchange = await self._read(Request(scope, receive))
            served.hung_up = not await self._unless_hung_up(exchange, writer, receive)
        except ClientDisconnect:
            served.hung_up = True
        except asyncio.CancelledError:  # Only a forced exit cancels a request.
            served.error = HttpError(503, "The server was stopped.")
        except Exception as error:
            served.bug = None if isinstance(error, AgentError | HttpError) else error
            served.error = as_http_error(error)
        finally:
            self._places += 1
        if exchange:
            served.turn, served.ran = exchange.turn, exchange.ran
            served.background = exchange.background
        served.seconds = time.monotonic() - started
        self._report(served)
        if served.error:
            if exchange and exchange.ran:
                # The `openai` package would send the request again, and the tool would run twice.
                served.error.with_header("x-should-retry", "false")
            await writer.fail(served.error)

    async def _read(self, request: Request) -> Exchange:
        completion = read_completion(await _body(request))
        model = await self._models.find(completion.model)
        return Exchange(self._service, completion, model, request.headers.get(TASK_HEADER))

    async def _unless_hung_up(self, exchange: Exchange, writer: Writer, receive: Receive) -> bool:
        answering = asyncio.create_task(self._answer(exchange, writer))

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

    async def _answer(self, exchange: Exchange, writer: Writer) -> None:
        async with self._turns, running(exchange) as turn:
            if exchange.completion.stream:
                await stream(turn, writer)
            else:
                await turn.ended.wait()
                turn.catch_up()
                await writer.whole(json_response(turn.reply.completion()))


async def _body(request: Request) -> bytes:
    too_large = HttpError(413, f"The body is over {MAX_BODY_BYTES:,} bytes. Send less.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for piece in request.stream():
                body += piece
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
    except TimeoutError:
        raise HttpError(408, f"The body did not arrive in {BODY_SECONDS:g} s.") from None
    return bytes(body)
