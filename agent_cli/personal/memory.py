"""Facts that the person has asked us to keep. No model writes here."""

import json
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent_cli.core.errors import ConfigError
from agent_cli.core.files import read_text
from agent_cli.core.paths import data_dir

VERSION = 1
MAX_CHARACTERS = 500


def facts() -> list[str]:
    """Oldest first. Raises `ConfigError`."""
    store = _store()
    if not store.exists():
        return []
    try:
        document = json.loads(read_text(store))
        if document["version"] > VERSION:
            raise ConfigError(f"{store} is from a newer agent. Upgrade to use these facts.")
        return [fact["text"].strip() for fact in document["facts"]]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ConfigError(f"{store} is damaged. Correct it, or delete it to start anew.") from error


def remember(text: str) -> str:
    """Returns the fact as it is kept."""
    fact = " ".join(text.encode(errors="replace").decode().split())
    if not fact:
        raise ConfigError("There is nothing to remember. Give the fact, such as: I live in Osaka.")
    if len(fact) > MAX_CHARACTERS:
        raise ConfigError(
            f"A fact may have {MAX_CHARACTERS} characters, and this has {len(fact):,}. "
            "Split it, or put it in AGENTS.md."
        )
    with _editing() as kept:
        kept[:] = [*(each for each in kept if _folded(each) != _folded(fact)), fact]
    return fact


def forget(text: str) -> str:
    """Remove the one fact that has this number in the list, or holds this text. Returns it."""
    wanted = _folded(text)
    if not wanted:
        raise ConfigError("Say which fact to forget, by its number or some of its words.")
    with _editing() as kept:
        exact = [each for at, each in enumerate(kept, 1) if wanted in (_folded(each), str(at))]
        found = exact or [each for each in kept if wanted in _folded(each)]
        if not found:
            raise ConfigError(f"No fact holds “{text}”. `agent memory` or /memory lists them.")
        if len(found) > 1:
            listed = "".join(f"\n  {kept.index(each) + 1}. {each}" for each in found)
            raise ConfigError(f"{len(found)} facts hold “{text}”. Give one's number:{listed}")
        kept.remove(found[0])
    return found[0]


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _store() -> Path:
    return data_dir() / "memory.json"


@contextmanager
def _editing() -> Iterator[list[str]]:
    from filelock import FileLock

    from agent_cli.core.atomic import write_atomically

    store = _store()
    try:
        store.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(store.with_suffix(".lock")):
            yield (kept := facts())
            document = {"version": VERSION, "facts": [{"text": fact} for fact in kept]}
            text = json.dumps(document, ensure_ascii=False, indent=2)
            write_atomically(store, f"{text}\n".encode())
            store.chmod(0o600)
    except OSError as error:
        raise ConfigError(f"Cannot write {store}: {error.strerror}. Nothing changed.") from error
