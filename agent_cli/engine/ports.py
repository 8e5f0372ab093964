"""Loopback ports."""

import socket
import sys
from urllib.parse import urlsplit

# Not Ollama's own port, which stays free for the user's `ollama serve`.
USUAL_PORT = 11435


def is_listening(host: str) -> bool:
    address = urlsplit(host)
    try:
        socket.create_connection((address.hostname, address.port or 80), timeout=0.5).close()
    except OSError:
        return False
    return True


def free_port() -> int:
    with socket.socket() as probe:
        if sys.platform != "win32":
            # As Ollama does, so that connections that are just closing do not hold the port.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", USUAL_PORT))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
