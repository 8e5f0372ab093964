"""Writing a reply to the client, whole or as a stream."""

import asyncio
from contextlib import suppress

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from agent_cli.serve.error_replies import HttpError
from agent_cli.serve.protocols.base import Protocol
from agent_cli.serve.turn_thread import Running

KEEP_ALIVE_SECONDS = 15.0
"""A cold model may be silent for minutes, and proxies drop a silent stream."""
BURST_SECONDS = 0.002
"""A step's first text waits this long, in case what voids it is right behind."""


class Writer:
    """A stream's headers wait for its first chunk, so that an early error has a true status."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._scope, self._receive, self._send = scope, receive, send
        self._streaming: Protocol | None = None

    async def whole(self, response: Response) -> None:
        await response(self._scope, self._receive, self._send)

    async def stream(self, turn: Running, protocol: Protocol) -> None:
        while not turn.catch_up():
            if turn.reply.text.is_opening:
                with suppress(TimeoutError):
                    await asyncio.wait_for(turn.ended.wait(), BURST_SECONDS)
                if turn.catch_up():
                    break
            if piece := protocol.piece(*turn.reply.take()):
                await self._write(protocol, piece)
            while not await turn.wait(KEEP_ALIVE_SECONDS):
                await self._write(protocol, protocol.keep_alive())
        await self._write(protocol, protocol.last(turn.reply.ending()), last=True)

    async def fail(self, error: HttpError) -> None:
        if protocol := self._streaming:
            await self._write(protocol, protocol.failure(error), last=True)
        else:
            await self.whole(error.response(self._scope["path"]))

    async def _write(self, protocol: Protocol, text: str, *, last: bool = False) -> None:
        if not self._streaming:
            self._streaming = protocol
            headers = [
                (b"content-type", protocol.media_type.encode()),
                (b"cache-control", b"no-cache"),
                (b"x-accel-buffering", b"no"),
            ]
            await self._send({"type": "http.response.start", "status": 200, "headers": headers})
        body = text.encode()
        await self._send({"type": "http.response.body", "body": body, "more_body": not last})
