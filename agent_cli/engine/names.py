"""Model names, as users type them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

from agent_cli.errors import ConfigError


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


def short(name: str) -> str:
    return name.removesuffix(":latest")


def closest(name: str, names: Iterable[str]) -> str | None:
    wanted = short(name.lower())
    known = {short(each.lower()): short(each) for each in names}
    matches = difflib.get_close_matches(wanted, known) or [k for k in known if wanted in k]
    return known[matches[0]] if matches else None
