"""Model names, as users type them."""

import re
import unicodedata

from agent_cli.core.errors import ConfigError


def clean(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip()


def hub_repo(name: str) -> str | None:
    """The ORG/REPO of an `hf:` name."""
    if not name.lower().startswith("hf:"):
        return None
    repo = name[3:].strip(" /")
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", repo, re.ASCII):
        raise ConfigError(
            f"{name} is not of the form hf:ORG/REPO. Copy both from the model's page."
        )
    return repo


def imported_name(repo: str) -> str:
    """It keeps the repository's name, by which the model's family is recognised."""
    return repo.partition("/")[2].lower()
