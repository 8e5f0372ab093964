"""What is known about model families: ours, then the user's `families.toml` over it."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from agent_cli.backends.base import ModelInfo
from agent_cli.core.errors import ConfigError
from agent_cli.core.files import read_toml
from agent_cli.core.paths import config_dir

FORMAT_VERSION = 1
_KEY_TYPES = {"match": list, "prompt": str, "call_format": str, "small": bool}


@dataclass(frozen=True)
class Family:
    match: tuple[str, ...] = ()
    prompt: str | None = None
    """The system prompt, with `{tools}` in it. Without one, calls are constrained JSON."""
    call_format: str = '{"tool_calls": {calls}}'
    small: bool = False
    """It gets a small model's aids whatever its size, and is never asked to plan a next step."""

    @property
    def call_openings(self) -> list[str]:
        opening = self.call_format.partition("{calls}")[0].strip()
        return [opening] if self.prompt and opening else []

    @property
    def arguments_key(self) -> str:
        return "arguments" if self.prompt else "parameters"


def family_of(model: ModelInfo) -> Family | None:
    names = f"{model.name} {model.lineage}".casefold()
    own = config_dir() / "families.toml"
    families = _read(own) if own.exists() else []
    matching = (f for f in families + _packaged() if any(word in names for word in f.match))
    return next(matching, None)


@lru_cache(maxsize=1)
def _packaged() -> list[Family]:
    return _read(Path(__file__).with_name("families.toml"))


def _read(path: Path) -> list[Family]:
    document = read_toml(path)
    if (version := document.pop("version", 1)) != FORMAT_VERSION:
        raise ConfigError(
            f"{path} has version {version!r}, and this agent reads {FORMAT_VERSION}. Upgrade it."
        )
    entries = document.pop("families", {})
    if document or not isinstance(entries, dict):
        stray = next(iter(document), "families")
        raise ConfigError(f"{path}: {stray!r} is out of place. Start each with [families.NAME].")
    return [_family(f"{path}: [families.{name}]", name, entry) for name, entry in entries.items()]


def _family(where: str, name: str, entry: object) -> Family:
    if not isinstance(entry, dict):
        raise ConfigError(f"{where} must be a table with the keys {', '.join(_KEY_TYPES)}.")
    for key, value in entry.items():
        if key not in _KEY_TYPES:
            raise ConfigError(f"{where} has no key {key!r}. Use {', '.join(_KEY_TYPES)}.")
        if not isinstance(value, _KEY_TYPES[key]):
            raise ConfigError(f"{where}: {key} must be a {_KEY_TYPES[key].__name__}.")
    for key, slot in (("prompt", "{tools}"), ("call_format", "{calls}")):
        if slot not in entry.get(key, slot):
            raise ConfigError(f"{where}: {key} must hold {slot}. Add it.")
    match = tuple(str(word).strip().casefold() for word in entry.get("match", [name]))
    return replace(Family(**entry), match=match)
