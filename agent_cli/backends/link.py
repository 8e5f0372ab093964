"""Requests to one server: limited, logged, and with every failure turned into a `Fault`."""

import json
import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, NamedTuple, TypeVar

import httpx

from agent_cli.backends import diagnosis, faults
from agent_cli.backends.cancellation import Cancellation
from agent_cli.backends.connections import CANCELLATION
from agent_cli.backends.faults import Fault
from agent_cli.backends.http import CONNECT_TIMEOUT, server_client
from agent_cli.backends.ledger import Account, Budget
from agent_cli.backends.limiter import Limiter
from agent_cli.backends.response_lines import TimedBody, TooLargeError, split_lines
from agent_cli.backends.traffic import Secrets, Traffic
from agent_cli.core.log import record
from agent_cli.core.settings import Server

PROBE_TIMEOUT = 15.0
CLOSING_TIMEOUT = 1.0
"""For the end of a response whose reply is complete. Reading it keeps the connection usable."""
MAX_ERROR_BYTES = 2**16
ASK_AGAIN_SECONDS = 30.0

Json = dict[str, Any]
Result = TypeVar("Result")


class OpenResponse(NamedTuple):
    body: TimedBody
    started: float
    request_id: str | None
    balance: float | None


class ServerLink:
    def __init__(self, server: Server, *, verbose: bool, curl: bool, log: bool) -> None:
        self.server = server
        self.account = Account(server)
        self.secrets = Secrets(server)
        self._client = server_client(server)
        self._limiter = Limiter(server.concurrency, server.rpm)
        self._traffic = Traffic(server, verbose=verbose, curl=curl)
        self._log = log
        self._has_answered = False

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def open(
        self,
        path: str,
        body: Json | None,
        timeout: float,
        cancellation: Cancellation,
        budget: Budget | None = None,
    ) -> Iterator[OpenResponse]:
        """POST `body`, or GET without one. `timeout` is the wait for the first useful byte.

        A request that may cost money comes with its `budget`.
        """
        request = self._build(path, body, timeout)
        request.extensions[CANCELLATION] = cancellation
        entry: Json = {"url": str(request.url), "model": (body or {}).get("model")}
        with self._limiter.slot(cancellation):
            if budget:
                budget.check()
                self.account.check()
            started = time.monotonic()
            try:
                with self._as_faults(), self._exchange(request, started, timeout, entry) as opened:
                    yield opened
            except Fault as fault:
                cancellation.check()
                fault.detail = self.secrets.hide(fault.detail)
                fault.request_id = entry.get("request_id")
                entry["fault"] = fault.headline(self.server.host)
                raise
            finally:
                if self._log:
                    record("request", **entry, seconds=round(time.monotonic() - started, 3))

    def lines(self, exchange: OpenResponse) -> Iterator[str]:
        for line in split_lines(exchange.body):
            text = line.decode(errors="replace").removeprefix("\ufeff")
            self._traffic.received(text)
            yield self.secrets.hide_in_reply(text)

    def wait_before(self, fault: Fault, retry: int) -> float | None:
        """Seconds to wait before trying again, or None to give up."""
        # A server that was never there is not about to come back.
        if fault.kind is faults.DOWN and not self._has_answered:
            return None
        return fault.wait_before(retry, self.server.retries)

    def document(self, exchange: OpenResponse) -> Json:
        """The whole response, as a JSON object."""
        text = self.secrets.hide_in_reply(b"".join(exchange.body).decode(errors="replace"))
        self._traffic.received(text)
        try:
            found = json.loads(text)
        except (ValueError, RecursionError):
            found = None
        if isinstance(found, list):
            return {"data": found}
        if not isinstance(found, dict):
            raise diagnosis.from_stray_text(text)
        return found

    def fetch(self, path: str, body: Json | None = None, timeout: float = PROBE_TIMEOUT) -> Json:
        """One attempt at a JSON object."""
        with self.open(path, body, timeout, Cancellation.current()) as exchange:
            return self.document(exchange)

    def require(self, path: str) -> Json:
        """A JSON object, with retries. Raises `ServerError`."""
        return self.retrying(lambda: self.fetch(path))

    def retrying(self, attempt: Callable[[], Result]) -> Result:
        attempts = 0
        while True:
            attempts += 1
            try:
                return attempt()
            except Fault as fault:
                if (wait := self.wait_before(fault, attempts)) is None:
                    raise fault.as_error(self.server.host, attempts=attempts) from None
                Cancellation.current().sleep(wait)

    def probe(
        self, path: str, body: Json | None = None, timeout: float = PROBE_TIMEOUT
    ) -> Json | Fault:
        """For a route that the server may lack. Raises only where there is no server at all."""
        try:
            return self.fetch(path, body, timeout)
        except Fault as fault:
            if fault.kind.error is faults.DOWN.error and not self._has_answered:
                raise fault.as_error(self.server.host) from None
            return fault

    def _build(self, path: str, body: Json | None, timeout: float) -> httpx.Request:
        limit = httpx.Timeout(timeout, connect=CONNECT_TIMEOUT)
        if body is None:
            return self._client.build_request("GET", path, timeout=limit)
        # Undecodable bytes in an argument or a file name arrive as lone surrogates.
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        headers = {"content-type": "application/json"}
        return self._client.build_request(
            "POST", path, content=content, headers=headers, timeout=limit
        )

    @contextmanager
    def _exchange(
        self, request: httpx.Request, started: float, timeout: float, entry: Json
    ) -> Iterator[OpenResponse]:
        self._traffic.sent(request)
        with closing(self._client.send(request, stream=True)) as response:
            self._has_answered = True
            self._traffic.answered(response)
            shown_id = self.secrets.hide(response.headers.get("x-request-id", ""))
            request_id = diagnosis.one_line(shown_id) or None
            balance = self.account.read_balance(response.headers)
            entry.update(status=response.status_code, request_id=request_id, balance_usd=balance)
            patience = timeout - (time.monotonic() - started)
            shortest = min(timeout, self.server.stall_timeout, CLOSING_TIMEOUT)
            with TimedBody(response, patience, shortest=shortest) as body:
                if not response.is_success:
                    raise diagnosis.from_response(response, self._error_text(body))
                yield OpenResponse(body, started, request_id, balance)

    def _error_text(self, body: TimedBody) -> str:
        body.patience = min(body.patience, PROBE_TIMEOUT)
        data = bytearray()
        with suppress(httpx.RequestError):  # The status alone says enough.
            for chunk in body:
                data += chunk
                if len(data) > MAX_ERROR_BYTES:
                    break
        text = self.secrets.hide(data.decode(errors="replace"))
        self._traffic.received(text)
        return text

    @contextmanager
    def _as_faults(self) -> Iterator[None]:
        try:
            yield
        except httpx.RequestError as error:
            raise diagnosis.from_exception(error, self.server.host) from None
        except TooLargeError as error:
            raise Fault(faults.TOO_LARGE, str(error)) from None


def good_until(probed: Json | Fault) -> float:
    """A fault that may pass is not remembered for long, as a process can run for days."""
    may_pass = isinstance(probed, Fault) and probed.kind.retries
    return time.monotonic() + ASK_AGAIN_SECONDS if may_pass else math.inf
