"""Kept-alive connections, each of which another thread can hang up."""

import socket
import ssl
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from typing import Any

import httpx

from agent_cli.backends.cancellation import Cancellation

CANCELLATION = "cancellation"
"""The request extension that carries a `Cancellation`."""
# The connection should outlast the pause while a person reads and types.
LIMITS = httpx.Limits(keepalive_expiry=120)


class Connections(httpx.BaseTransport):
    """Lends each request a connection, made on first use.

    httpx's pool shows a request's socket only once the headers have come, and a model server sends
    them with the first token. Its set-up also loads certificates and parses every proxy variable
    at once. That is slow, and one bad variable would break even a loopback request.
    """

    def __init__(self, proxy_for: Callable[[str], str | None]) -> None:
        self._proxy_for = proxy_for
        self._all: list[_Connection] = []
        self._idle: dict[tuple[str, bytes], list[_Connection]] = defaultdict(list)
        self._lock = threading.Lock()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        cancellation = request.extensions.get(CANCELLATION) or Cancellation()
        with self._lock:
            idle = self._idle[request.url.scheme, request.url.netloc]
            connection = idle.pop() if idle else self._connect(request.url)
        with ExitStack() as loan:
            loan.callback(idle.append, connection)
            loan.enter_context(cancellation.waking(connection.hang_up))
            request.extensions["trace"] = partial(connection.trace, cancellation)
            response = connection.transport.handle_request(request)
            assert isinstance(response.stream, httpx.SyncByteStream)
            response.stream = _LentStream(response.stream, loan.pop_all())
        return response

    def close(self) -> None:
        for connection in self._all:
            connection.transport.close()

    @cached_property
    def _certificates(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()

    @cached_property
    def _no_certificates(self) -> ssl.SSLContext:
        """For http://, which never speaks TLS to its origin."""
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def _connect(self, url: httpx.URL) -> "_Connection":
        try:
            verify = self._no_certificates if url.scheme == "http" else self._certificates
            proxy = self._proxy_for(str(url))
            connection = _Connection(httpx.HTTPTransport(verify, proxy=proxy, limits=LIMITS))
        except (ValueError, httpx.InvalidURL):
            raise httpx.ProxyError(
                f"{url.scheme.upper()}_PROXY or ALL_PROXY is not an http, https or socks5 URL"
            ) from None
        except OSError as error:
            raise httpx.ConnectError(f"cannot load the certificates: {error}") from error
        self._all.append(connection)
        return connection


class _Connection:
    """A pool that serves one request at a time, so the socket that it last made is its only one."""

    def __init__(self, transport: httpx.HTTPTransport) -> None:
        self.transport = transport
        self._socket: socket.socket | None = None

    def trace(self, cancellation: Cancellation, event: str, details: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")
        elif event.endswith("send_request_headers.started"):
            cancellation.check()  # It may have come while there was no socket to close.

    def hang_up(self) -> None:
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)


class _LentStream(httpx.SyncByteStream):
    def __init__(self, stream: httpx.SyncByteStream, loan: ExitStack) -> None:
        self._stream = stream
        self._loan = loan

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._stream)

    def close(self) -> None:
        with self._loan:
            self._stream.close()
