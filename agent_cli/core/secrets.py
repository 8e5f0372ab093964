"""Which files and environment variables may hold secrets."""

import os
import re
import stat
import unicodedata
from collections.abc import Iterable
from pathlib import Path, PurePath

from agent_cli.core.paths import cache_dir, config_dir, data_dir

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
_PUBLIC_DOT_FILES = {".gitignore", ".gitattributes", ".dockerignore", ".editorconfig"}
_PROGRAM_FOLDERS = {
    "XDG_CONFIG_HOME": "~/.config",
    "XDG_DATA_HOME": "~/.local/share",
    "XDG_STATE_HOME": "~/.local/state",
    "XDG_CACHE_HOME": "~/.cache",
    "APPDATA": "~/Library/Application Support",
}
# As GitHub, GitLab, Hugging Face, OpenAI, Anthropic, Stripe, Slack and Google issue them.
_TOKEN = re.compile(
    rb"\b(?:gh[pousr]_|github_pat_|glpat-|hf_|sk-|[sr]k_live_|xox[abp]-|AIza)"
    rb"(?=[\w-]{0,60}[a-z])(?=[\w-]{0,60}[A-Z])(?=[\w-]{0,60}[0-9])[\w-]{20}"
)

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


def is_secret_folder(folder: PurePath) -> bool:
    return folder.name.lower() in _SECRET_FOLDERS


def program_folders() -> list[Path]:
    """Where we and other programs keep settings, tokens and history. They need not be hidden."""
    shared = [os.environ.get(name) or usual for name, usual in _PROGRAM_FOLDERS.items()]
    folders: list[str | Path] = [config_dir(), data_dir(), cache_dir(), *shared]
    return [Path(os.path.realpath(os.path.expanduser(each))) for each in folders]  # noqa: PTH111


def is_hidden(path: Path) -> bool:
    """By a leading dot, or by the mark that macOS and Windows put on `Library` and `AppData`."""
    name = path.name.lower()
    if name.startswith(".") and name != "..":
        return name not in _PUBLIC_DOT_FILES and not name.endswith(_SAMPLE_ENDINGS)
    try:
        status = path.lstat()
    except (OSError, ValueError):
        return False
    on_windows = getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN
    return bool(on_windows or getattr(status, "st_flags", 0) & stat.UF_HIDDEN)


def holds_token(head: bytes) -> bool:
    return bool(_TOKEN.search(head))


def holds_private_key(head: bytes) -> bool:
    return b"PRIVATE KEY-----" in head or b"PRIVATE KEY BLOCK-----" in head
