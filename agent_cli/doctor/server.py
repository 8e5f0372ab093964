"""Checks of the route to the server, the server and the model."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from agent_cli.backends.base import Backend
from agent_cli.backends.http import proxy_for
from agent_cli.config import is_loopback
from agent_cli.core.settings import Server, Settings
from agent_cli.doctor.findings import Finding

# What Ollama gained, and in which version.
FEATURES = {
    "tool calls": (0, 3, 0),
    "constrained output (--calling guided, --schema)": (0, 5, 0),
    "a list of each model's capabilities": (0, 6, 4),
    "streaming while tools are offered": (0, 8, 0),
    "--think": (0, 9, 0),
    "an error, in place of a silent cut, when the prompt is too long": (0, 12, 4),
    "ids on tool calls": (0, 12, 10),
}
SMALL_WINDOW = 4096


def check_proxy(server: Server) -> Finding:
    if proxy := proxy_for(server.host):
        address = proxy.rpartition("@")[2]
        return Finding("ok", "proxy", f"Through {address}. To go direct, add the host to NO_PROXY.")
    reason = " Loopback never uses one." if is_loopback(server.host) else ""
    return Finding("ok", "proxy", f"None.{reason}")


def check_key(server: Server) -> Finding:
    if not server.api_key:
        return Finding("ok", "key", "None is set. If the server wants one, set AGENT_API_KEY.")
    if urlsplit(server.host).scheme == "http" and not is_loopback(server.host):
        return Finding("warning", "key", "It is sent unencrypted. Use https:// or an SSH tunnel.")
    return Finding("ok", "key", "One is set.")


def check_version(backend: Backend) -> Finding:
    host, version = backend.server.host, backend.version()
    if version is None:
        count = len(backend.models())
        return Finding("ok", "server", f"{host} answers, and lists {count} model(s).")
    numbers = tuple(map(int, re.findall(r"[0-9]+", version)[:3]))
    # A build from source calls itself 0.0.0.
    lacking = [name for name, since in FEATURES.items() if any(numbers) and numbers < since]
    if lacking:
        text = f"Ollama {version} at {host} is old. Upgrade it to get: {'; '.join(lacking)}."
        return Finding("warning", "server", text)
    return Finding("ok", "server", f"Ollama {version} at {host}")


def check_model(backend: Backend, settings: Settings) -> Iterator[Finding]:
    info = backend.describe(settings.model)
    details = ", ".join(filter(None, [info.parameters, info.quantization]))
    yield Finding("ok", "model", f"{settings.model} ({details})" if details else settings.model)
    yield _check_capability(info.capabilities, settings)
    is_cold = backend.load_state(settings.model, settings.sampling) == "cold"
    window = backend.window(settings.model, settings.sampling)
    if window is None:
        yield Finding("ok", "context", "The server does not say. If you know, give --num-ctx.")
        return
    size = f"{window:,} tokens" + (
        f" of the model's {info.max_context:,}" if info.max_context else ""
    )
    size += ", assumed until it is loaded" if is_cold else ""
    if window < SMALL_WINDOW:
        yield Finding("warning", "context", f"{size}: little room for results. Raise --num-ctx.")
    else:
        yield Finding("ok", "context", size)


def _check_capability(capabilities: frozenset[str] | None, settings: Settings) -> Finding:
    if capabilities is None:
        return Finding("ok", "calling", "The server does not say if the model takes tools.")
    if "tools" in capabilities:
        return Finding("ok", "calling", "The model has the tools capability.")
    if settings.calling == "native":
        text = "The model has no tools capability. Use --calling auto, or another model."
        return Finding("failed", "calling", text)
    text = "The model has no tools capability, so it is guided to call them, in extra requests."
    return Finding("warning", "calling", text)
