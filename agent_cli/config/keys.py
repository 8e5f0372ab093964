"""Which key and headers a host may be sent."""

import os
import re
from collections.abc import Sequence
from urllib.parse import unquote

from agent_cli.config.file import Layer, read_config
from agent_cli.config.hosts import parse_host, same_host, split_login
from agent_cli.core.errors import ConfigError
from agent_cli.core.secrets import withheld

VARIABLE = re.compile(r"\$\{(\w+)\}")


def credentials(host: str, layers: Sequence[Layer]) -> tuple[str | None, dict[str, str]]:
    """The bearer key and extra headers for `host`. `layers` come weakest first."""
    own = [layer for layer in layers if "host" in layer and same_host(layer["host"], host)]
    headers = {
        name: _sendable(VARIABLE.sub(lambda m: _required(m[1]), value), f"The header {name}")
        for layer in own
        for name, value in layer.get("headers", {}).items()
    }
    if login := split_login(host)[1]:
        import base64

        headers["authorization"] = f"Basic {base64.b64encode(unquote(login).encode()).decode()}"
    if named := [layer["api_key_env"] for layer in own if "api_key_env" in layer]:
        return _sendable(_required(named[-1]), "The key that api_key_env names"), headers
    elsewhere = {layer.get("api_key_env") for layer in layers}
    for profile in read_config().profiles.values():
        if "host" in profile and not same_host(profile["host"], host):
            elsewhere |= _named_in(profile)
    for variable in _general_variables(host):
        if variable not in elsewhere and (key := os.environ.get(variable, "").strip()):
            return _sendable(key, variable), headers
    return None, headers


def secret_variables() -> set[str]:
    """The environment variables that may hold our keys, or those of a loaded manifest."""
    names = {"AGENT_API_KEY", "AGENT_SERVE_KEY", "OPENAI_API_KEY", *withheld()}
    file = read_config()
    for layer in (file.general, *file.profiles.values()):
        names |= _named_in(layer)
    return names


def _named_in(layer: Layer) -> set[str]:
    names = set(VARIABLE.findall(" ".join(layer.get("headers", {}).values())))
    return names | {layer["api_key_env"]} if "api_key_env" in layer else names


def _general_variables(host: str) -> list[str]:
    base = os.environ.get("OPENAI_BASE_URL", "").strip()
    try:
        is_base = bool(base) and same_host(parse_host(base), host)
    except ConfigError:
        is_base = False
    return ["AGENT_API_KEY", "OPENAI_API_KEY"] if is_base else ["AGENT_API_KEY"]


def _required(variable: str) -> str:
    if value := os.environ.get(variable, "").strip():
        return value
    # A name that is not in capitals may be a key, pasted in the wrong place.
    shown = variable if variable.isupper() else f"{variable[:4]}..."
    raise ConfigError(
        f"The config file names the environment variable {shown}, which is not set. "
        "Export it with the key as its value."
    )


def _sendable(value: str, label: str) -> str:
    value = value.strip()
    if not (value.isascii() and value.isprintable()):
        raise ConfigError(f"{label} holds a line break or a non-ASCII character. Copy it again.")
    return value
