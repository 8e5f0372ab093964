"""Who may send requests."""

import hashlib
import hmac
import ipaddress
import re
from collections.abc import Callable

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from agent_cli.serve.error_replies import HttpError

KEY_VARIABLE = "AGENT_SERVE_KEY"


class Guard:
    """With a key, a request must carry it. With none, it must come from no web page."""

    def __init__(
        self, app: ASGIApp, key: str | None, on_refusal: Callable[[HttpError], None]
    ) -> None:
        self._app = app
        self._key_digest = key and _digest(key)
        self._on_refusal = on_refusal

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            self._on_refusal(refusal)
            await refusal.response(scope["path"])(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _refusal(self, scope: Scope) -> HttpError | None:
        headers = Headers(scope=scope)
        if not self._key_digest:
            return _foreign(headers)
        scheme, _, given = headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(_digest(given.strip()), self._key_digest)
        if scope["path"] == "/health" or (matches and scheme.lower() == "bearer"):
            return None
        message = f"The key is missing or wrong. Send the server's {KEY_VARIABLE} as a bearer key."
        return HttpError(401, message, "invalid_api_key").with_header("www-authenticate", "Bearer")


def _foreign(headers: Headers) -> HttpError | None:
    """A page can post to loopback, or point its own name there. These headers give it away."""
    host = headers.get("host", "").lower()
    if not _names_this_machine(re.sub(r":\d*$", "", host).strip("[]")):
        wrong = "Host"
    elif headers.get("origin", f"http://{host}").lower() != f"http://{host}":
        wrong = "Origin"
    else:
        return None
    return HttpError(
        403,
        f"The {wrong} header names another site. With no key, only programs on this machine are "
        f"served. Set {KEY_VARIABLE} to serve others.",
    )


def _names_this_machine(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def _digest(key: str) -> bytes:
    """Of one length, so that the time of a comparison does not tell the key's."""
    return hashlib.sha256(key.encode()).digest()
