"""Which files and environment variables may hold secrets."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path, PurePath

from agent_cli.core.paths import config_dir

HEAD_BYTES = 8192

# Anything but a letter may follow a name, so that `.env_local` and `tls.key.bak` count too.
_END = "(?![a-z])"
_SECRET_NAME = re.compile(
    "|".join(
        (
            rf"\.(env|envrc|npmrc|pypirc|pgpass|my\.cnf){_END}",
            rf"\.(pem|key|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfvars){_END}",
            rf"[._]netrc{_END}|^\..*_history{_END}",
            r"id_(rsa|dsa|ecdsa|ed25519)|credentials|secret(?!ar)",
            rf"^\.?token(~*$|\.(json|txt|bak|old){_END})|api[-_ ]?keys?(\.(txt|csv|json)|~*$)",
            # Lists of passwords, but not `password-policy.pdf` or `reset_password.py`.
            r"passwords|passwd|password([-_ ]?list|~*$|\.(txt|csv|tsv|xls|ods|json))",
            r"パスワード(一覧|リスト|管理|帳|表|$|\.)",
        )
    )
)
_SECRET_FOLDERS = {".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".git", "secrets"}
_SAMPLE_ENDINGS = (".example", ".sample", ".template", ".pub")

_withheld: set[str] = set()
"""For the whole process, as the environment is."""


def withhold(variables: Iterable[str]) -> None:
    """Keep these environment variables from the programs that we start."""
    _withheld.update(variables)


def withheld() -> set[str]:
    return _withheld.copy()


def has_secret_name(path: PurePath) -> bool:
    """By the file's name, and by each folder that `path` spells out."""
    name = unicodedata.normalize("NFKC", path.name).lower()
    if any(folder.lower() in _SECRET_FOLDERS for folder in path.parts[:-1]):
        return True
    return bool(_SECRET_NAME.search(name)) and not name.endswith(_SAMPLE_ENDINGS)


def is_our_config(real: Path) -> bool:
    """Its profiles may hold headers, and hosts with a login."""
    return real.name.lower().startswith("config.toml") and real.parent == config_dir().resolve()


def holds_private_key(head: bytes) -> bool:
    return b"PRIVATE KEY-----" in head or b"PRIVATE KEY BLOCK-----" in head
