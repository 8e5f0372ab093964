"""Reading `config.toml`: options at the top, and again in each `[profiles.NAME]`."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agent_cli.config.hosts import parse_host
from agent_cli.config.option_rules import DOLLARS, NAME, RULES, checked, fold, suggest
from agent_cli.core.errors import ConfigError
from agent_cli.core.files import read_toml
from agent_cli.core.paths import config_dir
from agent_cli.core.settings import Prices

VERSION = 1
KEYS = (*RULES, "api_key_env", "headers", "prices", "docs")
TOP_KEYS = ("version", "profile", "profiles")
ADVICE = {
    "api_key": "Keep the key in an environment variable, and name that in api_key_env.",
    "protocol": "Did you mean 'api'?",
    "base_url": "Did you mean 'host'?",
    "url": "Did you mean 'host'?",
    "limits": "Write concurrency, rpm, max_cost and min_balance directly in the profile.",
    "sampling": "Write temperature, top_p, seed and max_tokens directly in the profile.",
    **dict.fromkeys(TOP_KEYS, "It belongs at the top of the file, above every [table]."),
}

Layer = dict[str, Any]
"""Checked values by option name, from one source."""


@dataclass(frozen=True)
class ConfigFile:
    general: Layer = field(default_factory=dict)
    profiles: dict[str, Layer] = field(default_factory=dict)
    default_profile: str | None = None

    def profile(self, name: str) -> Layer:
        if fold(name) in self.profiles:
            return self.profiles[fold(name)]
        advice = suggest(name, self.profiles) if self.profiles else f"Add [profiles.{name}] there."
        raise ConfigError(f"There is no profile {name!r} in {config_path()}. {advice}")


def config_path() -> Path:
    return config_dir() / "config.toml"


def read_config() -> ConfigFile:
    path = config_path()
    if not path.exists():
        return ConfigFile()
    document = read_toml(path)
    try:
        return _parse(document)
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None


def _parse(document: dict[str, Any]) -> ConfigFile:
    table = _options_table(_with_profiles_joined(document), "the file")
    version = table.pop("version", VERSION)
    if type(version) is int and version > VERSION:
        raise ConfigError(f"it has version {version}, which needs a newer release. Upgrade agent.")
    if version != VERSION:
        raise ConfigError(f"version must be {VERSION}, not {version!r}.")
    if isinstance(table.get("profile"), dict):
        raise ConfigError("write [profiles.NAME], with an s, in place of [profile.NAME].")
    default = checked(NAME, table.pop("profile", ""), "profile")
    profiles = {
        name: _layer(_options_table(body, f"profiles.{name}"), f"profiles.{name}.")
        for name, body in table.pop("profiles").items()
    }
    return ConfigFile(_layer(table, ""), profiles, default or None)


def _with_profiles_joined(document: dict[str, Any]) -> dict[str, Any]:
    """To TOML, `[profiles.a]` and `[Profiles.b]` are in two tables."""
    tables = {key: value for key, value in document.items() if fold(key) == "profiles"}
    profiles: dict[str, Any] = {}
    for table in tables.values():
        more = _folded(table, "profiles")
        if twice := profiles.keys() & more.keys():
            raise ConfigError(f"profiles has {min(twice)!r} twice, in two spellings. Keep one.")
        profiles |= more
    return {key: document[key] for key in document if key not in tables} | {"profiles": profiles}


def _folded(table: Any, label: str, *, dash: str = "-") -> dict[str, Any]:
    if not isinstance(table, dict):
        raise ConfigError(f"{label} must be a table. Put its keys under [{label}].")
    folded: dict[str, Any] = {}
    for key, value in table.items():
        name = fold(key).replace("-", dash)
        if name in folded:
            raise ConfigError(f"{label} has {name!r} twice, in two spellings. Keep one.")
        folded[name] = value
    return folded


def _options_table(table: Any, label: str) -> dict[str, Any]:
    return _folded(table, label, dash="_")


def _layer(table: dict[str, Any], prefix: str) -> Layer:
    layer: Layer = {}
    for key, value in table.items():
        label = prefix + key
        if key in RULES:
            layer[key] = checked(RULES[key], value, label)
        elif key in KEYS:
            readers = {"api_key_env": _variable_name, "headers": _headers, "prices": _prices}
            layer[key] = readers.get(key, _paths)(value, label)
        else:
            advice = ADVICE.get(key) or suggest(key, KEYS if prefix else KEYS + TOP_KEYS)
            raise ConfigError(f"{label} is not an option here. {advice}")
    if "host" in layer:
        layer["host"] = parse_host(layer["host"])
    elif secret := next((key for key in ("api_key_env", "headers") if key in layer), None):
        raise ConfigError(f"{prefix}{secret} goes only to the host beside it. Add {prefix}host.")
    return layer


def _variable_name(value: Any, label: str) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", value.strip()):
        raise ConfigError(f'{label} must be the name of a variable, such as "MY_KEY", not the key.')
    return value.strip()


def _headers(table: Any, label: str) -> dict[str, str]:
    headers = _folded(table, label)
    for name, value in headers.items():
        if not re.fullmatch(r"[a-z0-9_.-]+", name) or not isinstance(value, str):
            raise ConfigError(f'{label} has a bad entry, {name!r}. Write it like X-Team = "docs".')
    return headers


def _paths(value: Any, label: str) -> tuple[str, ...]:
    paths = value if isinstance(value, list) else [value]
    if not all(isinstance(path, str) and path.strip() for path in paths):
        raise ConfigError(f'{label} must be a path or a list of paths, like ["~/notes", "faq.md"].')
    return tuple(paths)


def _prices(table: Any, label: str) -> Prices:
    if not isinstance(table, dict) or set(prices := _folded(table, label)) != {"input", "output"}:
        raise ConfigError(
            f"{label} must be like {{ input = 0.15, output = 0.50 }}, "
            "in US dollars for a million tokens."
        )
    return Prices(**{key: checked(DOLLARS, prices[key], f"{label}.{key}") for key in prices})
