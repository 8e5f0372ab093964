"""The socket, and the server's life from its first request to a signal."""

import ipaddress
import os
import re
import socket
from collections.abc import Callable
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from agent_cli.config.option_rules import fold
from agent_cli.core.errors import ConfigError
from agent_cli.serve.guard import KEY_VARIABLE

IDLE_CONNECTION_SECONDS = 75
"""Longer than clients and balancers keep one, so that they never reuse one that we are closing."""


def take_key() -> str | None:
    """Taken out of the environment, where a tool or its child processes would find it."""
    key = os.environ.pop(KEY_VARIABLE, "").strip()
    if not re.fullmatch(r"[ -~]*", key):
        raise ConfigError(f"{KEY_VARIABLE} holds a character that no header can. Use ASCII.")
    return key or None


def bind(address: str, *, has_key: bool) -> socket.socket:
    found = re.fullmatch(r"(?:http://)?(?:\[?(.*?)\]?:)?([0-9]{1,5})/?", fold(address))
    if not found or int(found[2]) > 65535:
        raise ConfigError(f"--listen must be HOST:PORT, such as 127.0.0.1:8765, not {address!r}.")
    host = "127.0.0.1" if found[1] in (None, "", "localhost") else found[1]
    try:
        family, *_, place = socket.getaddrinfo(host, found[2], type=socket.SOCK_STREAM)[0]
        if not has_key and not ipaddress.ip_address(place[0]).is_loopback:
            raise ConfigError(
                f"Other machines can reach {address}, so it needs a key. "
                f"Set {KEY_VARIABLE} to a long random text, and give that to your clients."
            )
        listener = socket.create_server(place, family=family)
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise ConfigError(
            f"Cannot listen on {address}: {reason}. Choose another with --listen."
        ) from error
    # Connections inherit it. Otherwise a small chunk can wait 40 ms for the last one's ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}/v1" if ":" in host else f"http://{host}:{port}/v1"


class HttpServer(uvicorn.Server):
    """The first signal lets running turns finish. `on_stop` is told of it."""

    def __init__(self, app: ASGIApp, on_stop: Callable[[], None]) -> None:
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=IDLE_CONNECTION_SECONDS,
        )
        super().__init__(config)
        self._on_stop = on_stop

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self.server_state.tasks:
            self._on_stop()
        await super().shutdown(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.force_exit = self.should_exit
        self.should_exit = True
