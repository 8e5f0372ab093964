"""Server addresses, in every form that `OLLAMA_HOST` takes."""

import ipaddress
import re
import unicodedata
from urllib.parse import urlsplit

from agent_cli.core.errors import ConfigError

OLLAMA_PORT = 11434
SCHEME_PORTS = {"http": 80, "https": 443}
# A server listens on these, but Windows refuses to connect to them.
BIND_ADDRESSES = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}
HOST_NAME = r"([\w-]{1,63}\.)*[\w-]{0,63}"
PASTED_ROUTE = re.compile(r"/(chat/completions|api/chat)$")


def parse_host(text: str, *, forgive_port: bool = False) -> str:
    """The base URL. With `forgive_port` a bad port becomes the default, as it does in Ollama."""
    text = unicodedata.normalize("NFKC", text).strip().strip("\"'").strip()
    if text == "ollama.com":
        return "https://ollama.com"
    scheme, separator, rest = text.partition("://")
    scheme, rest = (scheme.lower(), rest) if separator else ("http", text)
    authority, slash, path = rest.partition("/")
    login, at, address = authority.rpartition("@")
    name, port = _split_address(address.lower())
    if scheme not in SCHEME_PORTS:
        raise _bad_host(f"its scheme is {scheme!r}")
    if not _is_ip(name) and not re.fullmatch(HOST_NAME, name):
        raise _bad_host("its name holds a character that no host name can")
    if re.search(r"[?#\s\x00-\x1f\x7f]", path):
        raise _bad_host("it holds a query, a fragment or a space")
    number = SCHEME_PORTS[scheme] if separator else OLLAMA_PORT
    if re.fullmatch(r"[0-9]{1,5}", port) and int(port) <= 65535:
        number = int(port)
    elif port and not forgive_port:
        raise _bad_host("its port is not a number up to 65535")
    name = BIND_ADDRESSES.get(name, name)
    address = f"[{name}]" if ":" in name else name
    if number != SCHEME_PORTS[scheme]:
        address += f":{number}"
    return f"{scheme}://{login}{at}{address}{PASTED_ROUTE.sub('', (slash + path).rstrip('/'))}"


def split_login(url: str) -> tuple[str, str]:
    """The URL without its `user:password@`, and that part."""
    scheme, login, rest = re.split(r"://(?:([^/]*)@)?", url, maxsplit=1)
    return f"{scheme}://{rest}", login or ""


def same_host(one: str, other: str) -> bool:
    """Whether two results of `parse_host` share scheme, name and port."""
    return urlsplit(split_login(one)[0])[:2] == urlsplit(split_login(other)[0])[:2]


def is_loopback(url: str) -> bool:
    name = (urlsplit(url).hostname or "").rstrip(".")
    if not _is_ip(name):
        return name == "localhost" or name.endswith(".localhost")
    address = ipaddress.ip_address(name)
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _split_address(address: str) -> tuple[str, str]:
    if bracketed := re.fullmatch(r"\[(.*)\](?::(.*))?", address):
        return bracketed[1], bracketed[2] or ""
    if _is_ip(address):
        return address, ""
    name, _, port = address.partition(":")
    return name, port


def _is_ip(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _bad_host(reason: str) -> ConfigError:
    # The address itself is left out, since it may hold a password.
    return ConfigError(
        f"The host is not usable: {reason}. "
        "Write it like 127.0.0.1:11434 or https://example.com/v1."
    )
