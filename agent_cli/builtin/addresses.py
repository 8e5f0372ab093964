"""Which addresses a model may have us connect to. Nothing here touches the network."""

from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_ALL_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Older versions of Python take most of this block for public.
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")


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
