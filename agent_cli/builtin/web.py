"""Fetching a page whose address the model chose."""

import socket
import time
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx
from w3lib.encoding import html_to_unicode

from agent_cli import __version__
from agent_cli.backends.http import make_client, proxy_for
from agent_cli.core.errors import ToolError
from agent_cli.core.toolkit import Traits, stop_requested

MAX_BYTES = 2_000_000
MAX_REDIRECTS = 5
MAX_SECONDS = 20
_TIMEOUT = 10.0
_PORTS = {"http": 80, "https": 443}
_HEADERS = {"User-Agent": f"smallmodel-agent/{__version__}", "Accept-Encoding": "gzip"}
_ALL_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Older versions of Python take most of this block for public.
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")


@dataclass(frozen=True)
class _Page:
    body: bytes
    content_type: str
    whole: bool


@Traits(
    sends_out=True,
    outside_text=True,
    approval="ask",
    concurrent=True,
    read_only=True,
    settings=("allow_hosts", "allow_private", "max_characters"),
)
def fetch_url(
    url: str,
    allow_hosts: Sequence[str] = (),
    allow_private: bool = False,
    max_characters: int = 4000,
) -> str:
    """Read the text of a web page."""
    try:
        start = httpx.URL(url.strip() if "://" in url else f"https://{url.strip()}")
        page = _download(start, allow_hosts, allow_private)
    except (httpx.HTTPError, httpx.InvalidURL, socket.gaierror, UnicodeError) as error:
        raise ToolError(f"Cannot fetch {url}: {error}.") from error
    text = _readable_text(page.body, page.content_type)
    if not text:
        raise ToolError(f"{url} has no readable text. It may need JavaScript.")
    if len(text) > max_characters or not page.whole:
        return f"{text[:max_characters]}\n[The rest of the page is not shown.]"
    return text


def _download(url: httpx.URL, allow_hosts: Sequence[str], allow_private: bool) -> _Page:
    deadline = time.monotonic() + MAX_SECONDS
    for _ in range(MAX_REDIRECTS + 1):
        _check_time(deadline)
        is_trusted = allow_private or is_listed(url.host, _port_of(url), allow_hosts)
        addresses = _permitted(url, is_trusted)
        if not is_trusted and url.host not in addresses and proxy_for(str(url)):
            url = _over_tls(url)
        with _request(url, addresses) as response:
            if not response.has_redirect_location:
                return _page(response, url, deadline)
            url = url.join(response.headers["location"])
    raise ToolError(f"The page redirects more than {MAX_REDIRECTS} times.")


def _port_of(url: httpx.URL) -> int:
    if url.scheme not in _PORTS or not url.host:
        raise ToolError(f"{url} is not an http or https address.")
    return url.port or _PORTS[url.scheme]


def _over_tls(url: httpx.URL) -> httpx.URL:
    """A proxy looks the name up again, so only a certificate shows that it reached that host."""
    if url.scheme == "http" and url.port:
        raise ToolError(
            f"Refused: behind a proxy, {url.netloc.decode()} is read only over https. "
            "The user can list it under allow_hosts in the manifest."
        )
    return url.copy_with(scheme="https")


def _permitted(url: httpx.URL, is_trusted: bool) -> list[str]:
    """The addresses of the URL's host, if each of them may be used."""
    found = socket.getaddrinfo(url.raw_host.decode(), _port_of(url), type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if is_trusted or all(map(is_public, addresses)):
        return addresses
    raise ToolError(
        f"Refused: {url.netloc.decode()} is a private or loopback address. "
        "The user can list it under allow_hosts in the manifest."
    )


@contextmanager
def _request(url: httpx.URL, addresses: list[str]) -> Iterator[httpx.Response]:
    """Connect to an address that was checked, since a second look-up could give another."""
    # A proxy looks the name up itself, and may refuse a bare address.
    targets = [url] if proxy_for(str(url)) else [url.copy_with(host=a) for a in addresses]
    headers = _HEADERS | {"Host": url.netloc.decode()}
    extensions = {"sni_hostname": url.raw_host.decode()}
    with make_client(str(url), timeout=_TIMEOUT) as client, ExitStack() as stack:
        for target in targets:
            try:
                attempt = client.stream("GET", target, headers=headers, extensions=extensions)
                response = stack.enter_context(attempt)
                break
            except (httpx.ConnectError, httpx.ConnectTimeout):
                if target is targets[-1]:
                    raise
        yield response


def _page(response: httpx.Response, url: httpx.URL, deadline: float) -> _Page:
    if not response.is_success:
        raise ToolError(f"{url} answered HTTP {response.status_code} {response.reason_phrase}.")
    content_type = response.headers.get("content-type", "text/html")
    kind = content_type.partition(";")[0].strip().lower()
    if not (kind.startswith("text/") or kind.endswith(("json", "xml"))):
        raise ToolError(f"{url} is {kind}, not text.")
    # One chunk of stacked or stronger compression could fill the memory.
    if response.headers.get("content-encoding", "gzip").lower() not in ("gzip", "identity"):
        raise ToolError(f"{url} is compressed in a way that was not asked for.")
    body = bytearray()
    for chunk in response.iter_bytes():
        _check_time(deadline)
        body += chunk[: MAX_BYTES + 1 - len(body)]
        if len(body) > MAX_BYTES:
            break
    return _Page(bytes(body), content_type, whole=len(body) <= MAX_BYTES)


def _check_time(deadline: float) -> None:
    if stop_requested() or time.monotonic() > deadline:
        raise ToolError(f"The page took more than {MAX_SECONDS} s.")


def is_public(address: str) -> bool:
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        if parsed in _NAT64:
            return is_public(str(IPv4Address(parsed.packed[-4:])))
        if inner := parsed.ipv4_mapped or parsed.sixtofour:
            return is_public(str(inner))
        return parsed in _ALL_GLOBAL_UNICAST and parsed.is_global
    return parsed.is_global and not parsed.is_multicast and parsed not in _PROTOCOL_ASSIGNMENTS


def is_listed(host: str, port: int, allowed: Collection[str]) -> bool:
    """Whether `allowed` holds `HOST` or `HOST:PORT`."""
    written = f"[{host}]" if ":" in host else host
    forms = {host, written, f"{written}:{port}"}
    return any(entry.strip().lower() in forms for entry in allowed)


def _readable_text(body: bytes, content_type: str) -> str:
    # Decodes as browsers do, to whom a page that says Shift_JIS means Windows' wider set.
    text = html_to_unicode(content_type, body)[1]
    return _main_text(text) if "html" in content_type.lower() else text.strip()


def _main_text(html: str) -> str:
    # About trafilatura's own downloader, which is not used.
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")
    import trafilatura

    # It rejects a page that does not open with this tag.
    html = f"<html>{html}"
    main = trafilatura.extract(html, include_comments=False, fast=True)
    return main or trafilatura.html2txt(html)
