"""Model names, as users type them."""

import re
import unicodedata
from dataclasses import dataclass

from agent_cli.core.errors import ConfigError


@dataclass(frozen=True)
class HubModel:
    repo: str
    """ORG/REPO."""
    quantization: str | None = None
    """Chooses among a repository's GGUF files."""

    @property
    def imported_name(self) -> str:
        """It keeps the repository's name, by which the model's family is recognised."""
        return ":".join(filter(None, [self.repo.partition("/")[2], self.quantization])).lower()


def clean(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip()


def hub_model(name: str) -> HubModel | None:
    """What an `hf:` name stands for."""
    if not name.lower().startswith("hf:"):
        return None
    match = re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)(?::(\w[\w.-]*))?", name[3:].strip(" /"), re.ASCII)
    if match is None:
        raise ConfigError(
            f"{name} is not of the form hf:ORG/REPO, or hf:ORG/REPO:Q4_K_M for a GGUF file. "
            "Copy the name from the model's page."
        )
    return HubModel(match[1], match[2])
