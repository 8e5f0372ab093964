"""httpx clients that follow our proxy rules."""

import threading
from collections.abc import Mapping

import httpx

from agent_cli import __version__
from agent_cli.config import is_loopback
from agent_cli.core.errors import ConfigError
from agent_cli.core.settings import Server

CONNECT_TIMEOUT = 10.0
# The connection should outlast the pause while a person reads and types.
LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=None, keepalive_expiry=120)


def proxy_for(url: str) -> str | None:
    """The proxy that the environment or the system sets for `url`. Loopback never has one."""
    if is_loopback(url):
        return None
    from urllib.request import getproxies, proxy_bypass

    target = httpx.URL(url)
    proxies = getproxies()
    proxy = (proxies.get(target.scheme) or proxies.get("all") or "").strip()
    if not proxy or proxy_bypass(target.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def make_client(
    url: str,
    *,
    timeout: float | httpx.Timeout | None = 30.0,
    headers: Mapping[str, str] | None = None,
    follow_redirects: bool = False,
) -> httpx.Client:
    """A client with `url` as its base. Every failure to connect is an `httpx.TransportError`."""
    try:
        return httpx.Client(
            base_url=url,
            timeout=timeout,
            headers={"user-agent": f"smallmodel-agent/{__version__}", **(headers or {})},
            follow_redirects=follow_redirects,
            transport=_Routes(),
        )
    except (httpx.InvalidURL, UnicodeError) as error:
        raise ConfigError(f"The address is not usable: {error}. Check its spelling.") from error


def server_client(server: Server, *, timeout: float | None = 30.0) -> httpx.Client:
    """A client that carries the server's key, and so follows no redirect."""
    headers = {"accept-encoding": "identity"}
    if server.api_key:
        headers["authorization"] = f"Bearer {server.api_key}"
    headers |= {name.lower(): value for name, value in server.headers.items()}
    limit = httpx.Timeout(timeout, connect=CONNECT_TIMEOUT)
    return make_client(server.host, timeout=limit, headers=headers)


class _Routes(httpx.BaseTransport):
    """A pool for each origin, made on first use.

    httpx's own set-up loads certificates and parses every proxy variable at once. That is slow,
    and one bad variable would break even a loopback request.
    """

    def __init__(self) -> None:
        self._pools: dict[tuple[str, bytes], httpx.HTTPTransport] = {}
        self._lock = threading.Lock()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        origin = (request.url.scheme, request.url.netloc)
        with self._lock:
            if origin not in self._pools:
                self._pools[origin] = _new_pool(request.url)
        return self._pools[origin].handle_request(request)

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()


def _new_pool(url: httpx.URL) -> httpx.HTTPTransport:
    try:
        # A pool for http:// never speaks TLS to its origin, so it needs no certificates.
        return httpx.HTTPTransport(
            verify=url.scheme != "http", proxy=proxy_for(str(url)), limits=LIMITS
        )
    except (ValueError, httpx.InvalidURL):
        raise httpx.ProxyError(
            f"{url.scheme.upper()}_PROXY or ALL_PROXY is not an http, https or socks5 URL"
        ) from None
    except OSError as error:
        raise httpx.ConnectError(f"cannot load the certificates: {error}") from error
