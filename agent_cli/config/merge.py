"""Precedence: flags, `--profile`, a resumed chat, the environment, then the config file."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from agent_cli.config.file import Layer, config_path, read_config
from agent_cli.config.hosts import is_loopback, parse_host, same_host, split_login
from agent_cli.config.keys import credentials
from agent_cli.config.option_rules import RULES, checked, existing_paths
from agent_cli.core.errors import ConfigError
from agent_cli.core.settings import Sampling, Server, Settings

HOST_TERMS = ("api", "prices", "max_cost", "min_balance", "concurrency", "rpm")
"""What the config file says about one host does not hold for another."""
OPENAI_HOSTS = ("api.deepseek.com",)
"""Their documented address has no path to tell by."""


@dataclass(frozen=True)
class Flags:
    """Options as given, unchecked. None means not given."""

    profile: str | None = None
    host: str | None = None
    api: str | None = None
    model: str | None = None
    system: str | None = None
    calling: str | None = None
    max_steps: int | None = None
    tool_choice: str | None = None
    answer_schema: dict[str, Any] | None = None
    aids_off: frozenset[str] | None = None
    docs: Sequence[str | os.PathLike[str]] | None = None
    temperature: float | None = None
    top_p: float | None = None
    seed: int | None = None
    max_tokens: int | None = None
    num_ctx: int | None = None
    think: bool | str | None = None
    keep_alive: str | int | None = None
    max_cost: float | None = None
    min_balance: float | None = None
    concurrency: int | None = None
    rpm: float | None = None
    retries: int | None = None
    first_token_timeout: float | None = None
    stall_timeout: float | None = None


@dataclass(frozen=True)
class Config:
    server: Server
    settings: Settings
    profile: str | None = None
    warnings: tuple[str, ...] = ()
    given: frozenset[str] = frozenset()
    """The options that were set anywhere, as against left at their defaults."""


def resolve(flags: Flags, *, resumed: Flags | None = None) -> Config:
    file = read_config()
    stored = [file.general]
    resumed = resumed or Flags()
    chosen = [_flag_layer(resumed), _flag_layer(flags)]
    profile = flags.profile or resumed.profile or file.default_profile
    if flags.profile:
        chosen.insert(1, file.profile(flags.profile))
    elif resumed.profile:
        chosen.insert(0, file.profile(resumed.profile))
    elif profile:
        stored.append(file.profile(profile))
    warnings: list[str] = []
    chosen.insert(0, _environment_layer(_merged(stored), _merged(chosen), warnings))
    host = _merged(stored + chosen).get("host", Server.host)
    values = _merged([_for_host(layer, host) for layer in stored] + chosen)
    if "max_cost" in _merged(chosen) and "prices" not in values:
        raise ConfigError(
            "--max-cost needs prices, to know what a request costs. Add a line like "
            f"prices = {{ input = 0.15, output = 0.50 }} to the profile in {config_path()}."
        )
    if flags.docs:
        values["docs"] = existing_paths(flags.docs, Path(), "--docs")
    elif resumed.docs is not None and not (flags.profile and "docs" in file.profile(flags.profile)):
        values["docs"] = tuple(_still_there(resumed.docs, warnings))
    elif "docs" in values:
        values["docs"] = existing_paths(
            values["docs"], config_path().parent, f"{config_path()}: docs"
        )
    server = _server(values, host, stored + chosen)
    warnings += _warnings(server, flags)
    sampling = Sampling(**_fields_of(Sampling, values))
    settings = Settings(sampling=sampling, **_fields_of(Settings, values))
    return Config(server, settings, profile, tuple(warnings), frozenset(values))


def _still_there(paths: Sequence[str | os.PathLike[str]], warnings: list[str]) -> Iterator[str]:
    """A chat can be resumed after its folder has gone."""
    for path in paths:
        try:
            yield from existing_paths([path], Path(), "This chat's --docs")
        except ConfigError:
            warnings.append(
                f"This chat answered from {path}, which is gone. Give -d to name another."
            )


def _warnings(server: Server, flags: Flags) -> Iterator[str]:
    is_remote = not is_loopback(server.host)
    has_key = server.api_key or "authorization" in server.headers
    if is_remote and has_key and server.host.startswith("http://"):
        yield f"The key goes to {server.host} unencrypted. Use https:// or a tunnel."
    if is_remote and server.max_cost is not None and server.prices is None:
        yield f"max_cost cannot hold, as {config_path()} has no prices for {server.host}."
    if server.api == "openai" and flags.keep_alive is not None:
        yield "--keep-alive has no effect over the OpenAI protocol."


def _flag_layer(flags: Flags) -> Layer:
    layer = {
        name: checked(RULES[name], value, f"--{name.replace('_', '-')}") if name in RULES else value
        for name, value in vars(flags).items()
        if value is not None and name != "docs"
    }
    if "host" in layer:
        layer["host"] = parse_host(layer["host"])
    return layer


def _environment_layer(stored: Layer, chosen: Layer, warnings: list[str]) -> Layer:
    layer: Layer = {}
    if model := os.environ.get("AGENT_MODEL", "").strip():
        layer["model"] = checked(RULES["model"], model, "AGENT_MODEL")
    if "host" in chosen:
        return layer
    api = chosen.get("api") or ("auto" if "host" in stored else stored.get("api", "auto"))
    variables = {
        "auto": ("OLLAMA_HOST", "OPENAI_BASE_URL"),
        "ollama": ("OLLAMA_HOST",),
        "openai": ("OPENAI_BASE_URL", "OLLAMA_HOST"),
    }[api]
    variable = next((name for name in variables if os.environ.get(name, "").strip("\"' \t")), None)
    if variable is None:
        return layer
    try:
        layer["host"] = parse_host(os.environ[variable], forgive_port=variable == "OLLAMA_HOST")
    except ConfigError as error:
        raise ConfigError(f"{variable}: {error}") from None
    if variable == "OPENAI_BASE_URL":
        layer["api"] = "openai"
        if api == "auto" and not is_loopback(layer["host"]):
            host = split_login(layer["host"])[0]
            warnings.append(f"Using {host}, from OPENAI_BASE_URL. Give --api ollama to stay local.")
    elif api == "openai" and not _ends_in_v1(layer["host"]):
        layer["host"] += "/v1"
    return layer


def _for_host(layer: Layer, host: str) -> Layer:
    if same_host(layer.get("host", host), host):
        return layer
    return {name: value for name, value in layer.items() if name not in HOST_TERMS}


def _server(values: Layer, host: str, layers: list[Layer]) -> Server:
    api = values.get("api", "auto")
    if api == "auto":
        api = "openai" if _is_openai_style(host) else "ollama"
    named = "host" in values
    if api == "openai" and not named:
        host += "/v1"
    key, headers = credentials(host, layers)
    found = {"host": split_login(host)[0], "api": api, "api_key": key, "headers": headers}
    return Server(named=named, **_fields_of(Server, values | found))


def _is_openai_style(host: str) -> bool:
    address = urlsplit(split_login(host)[0])
    return address.path.lower().endswith(("/v1", "/openai")) or address.hostname in OPENAI_HOSTS


def _ends_in_v1(host: str) -> bool:
    return urlsplit(split_login(host)[0]).path.lower().endswith("/v1")


def _merged(layers: list[Layer]) -> Layer:
    return {name: value for layer in layers for name, value in layer.items()}


def _fields_of(kind: type, values: Layer) -> Layer:
    return {field.name: values[field.name] for field in fields(kind) if field.name in values}
