"""Encrypting what travels through a client, which must neither read nor forge it."""

import base64
import hmac
import os
import secrets
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken
from filelock import FileLock

from agent_cli.core.errors import ConfigError
from agent_cli.core.paths import data_dir

SECRET_VARIABLE = "AGENT_SERVE_SECRET"
MIN_SECRET_CHARACTERS = 32
"""A client can try guesses against a sealed text at its leisure."""


class Seal:
    def __init__(self, secret: str, key: str | None) -> None:
        """`key` is the one that clients send. It keeps apart two servers that share a secret."""
        derived = hmac.digest(os.fsencode(secret), f"seal 1 {key or ''}".encode(), "sha256")
        self._cipher = Fernet(base64.urlsafe_b64encode(derived))

    def close(self, data: bytes) -> str:
        # Not compressed: a client could steer the text, and read the rest from its length.
        return self._cipher.encrypt(data).decode().rstrip("=")

    def open(self, text: str) -> bytes | None:
        """None for anything that was not closed with the same secret and key."""
        try:
            return self._cipher.decrypt(text + "=" * (-len(text) % 4))
        except (InvalidToken, ValueError):
            return None


def take_secret(key: str | None) -> str:
    """From the environment, where no tool may find it, or else from a file that is made once."""
    secret, place = os.environ.pop(SECRET_VARIABLE, "").strip(), SECRET_VARIABLE
    if not secret:
        file = data_dir() / "serve-secret.key"
        secret, place = _stored(file), str(file)
    if len(secret) < MIN_SECRET_CHARACTERS or secret == key:
        raise ConfigError(
            f"{place} must hold {MIN_SECRET_CHARACTERS} or more random characters that no client "
            "knows. `openssl rand -hex 32` makes some."
        )
    return secret


def _stored(file: Path) -> str:
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Copies that start together must end up with one secret.
        with FileLock(file.with_suffix(".lock")):
            file.touch(mode=0o600)
            if not file.stat().st_size:
                file.write_text(secrets.token_hex(32), "ascii")
            return file.read_text("ascii", errors="replace").strip()
    except OSError as error:
        raise ConfigError(
            f"Cannot keep a secret in {file}: {error.strerror}. "
            f"Set {SECRET_VARIABLE} to a long random text."
        ) from error
