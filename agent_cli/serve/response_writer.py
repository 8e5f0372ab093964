"""Writing a reply to the client, whole or as server-sent events."""

import asyncio
import json
from contextlib import suppress

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from agent_cli.core.message_json import Json
from agent_cli.serve.error_replies import HttpError
from agent_cli.serve.turn_thread import Running

KEEP_ALIVE_SECONDS = 15.0
"""A cold model may be silent for minutes, and proxies drop a silent stream."""
BURST_SECONDS = 0.002
"""A step's first text waits this long, in case what voids it is right behind."""


class Writer:
    """A stream's headers wait for its first chunk, so that an early error has a true status."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._scope, self._receive, self._send = scope, receive, send
        self._streaming = False

    async def whole(self, response: Response) -> None:
        await response(self._scope, self._receive, self._send)

    async def events(self, chunks: list[Json], *, last: bool = False) -> None:
        if chunks:
            await self.text("".join(f"data: {json.dumps(c)}\n\n" for c in chunks), last=last)

    async def text(self, text: str, *, last: bool = False) -> None:
        if not self._streaming:
            self._streaming = True
            headers = [
                (b"content-type", b"text/event-stream"),
                (b"cache-control", b"no-cache"),
                (b"x-accel-buffering", b"no"),
            ]
            await self._send({"type": "http.response.start", "status": 200, "headers": headers})
        body = text.encode()
        await self._send({"type": "http.response.body", "body": body, "more_body": not last})

    async def fail(self, error: HttpError) -> None:
        if self._streaming:
            await self.events([error.body()], last=True)
        else:
            await self.whole(error.response())


async def stream(turn: Running, writer: Writer) -> None:
    while not turn.catch_up():
        if turn.reply.text.is_opening:
            with suppress(TimeoutError):
                await asyncio.wait_for(turn.ended.wait(), BURST_SECONDS)
            if turn.catch_up():
                break
        await writer.events(turn.reply.chunks())
        while not await turn.wait(KEEP_ALIVE_SECONDS):
            await writer.text(": working\n\n")
    await writer.events(turn.reply.last_chunks())
    await writer.text("data: [DONE]\n\n", last=True)
