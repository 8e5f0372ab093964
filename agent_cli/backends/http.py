"""httpx clients that follow our proxy rules."""

from collections.abc import Mapping

import httpx

from agent_cli import __version__
from agent_cli.backends.connections import Connections
from agent_cli.config import is_loopback
from agent_cli.core.errors import ConfigError
from agent_cli.core.settings import Server

CONNECT_TIMEOUT = 10.0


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
            transport=Connections(proxy_for),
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
