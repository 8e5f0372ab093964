"""Which manifests the user has trusted, by path and content."""

import hashlib
import json
from pathlib import Path

from agent_cli.core.errors import ConfigError
from agent_cli.core.files import read_text
from agent_cli.core.paths import data_dir

VERSION = 1
REVOKED = "revoked"
"""Kept in place of a fingerprint, so that a chat which is resumed learns of it."""


def fingerprint(manifest: Path) -> str:
    """Of the text, so that a checkout with other line ends is no change."""
    return hashlib.sha256(read_text(manifest).encode()).hexdigest()


def recorded(manifest: Path) -> str | None:
    """The fingerprint that the manifest had when it was trusted."""
    return _read().get(_key(manifest))


def revoke(manifest: Path) -> None:
    record(manifest, REVOKED)


def record(manifest: Path, trusted: str) -> None:
    """Trust the manifest while it has this fingerprint."""
    from filelock import FileLock

    from agent_cli.core.atomic import write_atomically

    store = _store()
    try:
        store.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(store.with_suffix(".lock")):
            records = _read() | {_key(manifest): trusted}
            document = json.dumps({"version": VERSION, "manifests": records}, indent=2)
            write_atomically(store, f"{document}\n".encode())
    except OSError as error:
        raise ConfigError(
            f"Cannot write {store}: {error.strerror}. Name the manifest with --tools instead."
        ) from error


def _key(manifest: Path) -> str:
    # The file itself is not resolved: a link to a trusted manifest imports from its own folder.
    return str(manifest.absolute().parent.resolve() / manifest.name)


def _store() -> Path:
    return data_dir() / "trust.json"


def _read() -> dict[str, str]:
    store = _store()
    if not store.exists():
        return {}
    try:
        document = json.loads(read_text(store))
        if document.get("version", 1) > VERSION:
            raise ConfigError(f"{store} is from a newer agent. Upgrade, or use --tools.")
        return dict(document["manifests"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ConfigError(f"{store} is damaged. Delete it, and trust manifests again.") from error
