"""The folder that file tools may touch, and which of its files are text or secret."""

import codecs
import os
import stat
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from agent_cli.core.errors import ToolError
from agent_cli.core.paths import config_dir
from agent_cli.core.toolkit import stop_requested

_SECRET_FILES = (
    *(".env", ".env.*", ".envrc", "*.env", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass"),
    *(".htpasswd", ".my.cnf", ".git-credentials", ".*_history", "*credentials*", "*secret*"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p12", "*.pfx"),
    *("*.ppk", "*.jks", "*.keystore", "*.kdbx", "*.tfstate*", "*.tfvars", "token", "token.json"),
)
_SECRET_FOLDERS = {".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".git", "secrets"}
_SAMPLE_ENDINGS = (".example", ".sample", ".template", ".pub")
_GENERATED_FOLDERS = {"node_modules", "__pycache__", "venv"}
_HEAD_BYTES = 8192


class NotUtf8Error(ToolError):
    """Text in another encoding. Read as UTF-8 it is gibberish, which a model would explain away."""

    def __init__(self, place: str) -> None:
        super().__init__(
            f"{place} is not UTF-8 text. It may be Shift_JIS or UTF-16; "
            "the user must save it as UTF-8."
        )


class Workspace:
    def __init__(self, root: Path | None) -> None:
        self.root = (root or Path.cwd()).resolve()
        if not self.root.is_dir():
            raise ToolError(f"The folder {self.root} is missing. Correct `root` in the manifest.")

    def locate(self, path: str) -> Path:
        """The real path, after links. It need not exist."""
        try:
            real = (self.root / Path(path.strip()).expanduser()).resolve()
        except (OSError, RuntimeError, ValueError) as error:
            raise ToolError(f"{path!r} is not a usable path: {error}.") from error
        if not real.is_relative_to(self.root):
            raise ToolError(f"{path} is outside the working folder. Give a path inside it.")
        return real

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def text_file(self, path: str) -> Path:
        file = self.locate(path)
        if not file.exists():
            raise ToolError(f"There is no file {path}.{self._neighbours(file)}")
        if file.is_dir():
            raise ToolError(f"{path} is a folder, not a file.")
        if not stat.S_ISREG(file.stat().st_mode):
            raise ToolError(f"{path} is a device, pipe or socket, not a file.")
        head = _head(file)
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise NotUtf8Error(path)
        if b"\0" in head:
            raise ToolError(f"{path} is binary, not UTF-8 text.")
        return file

    def holds_secrets(self, path: str) -> bool:
        """By the name given, the name that it links to, or a private key inside."""
        file = self.locate(path)
        names = [name.lower() for name in (Path(path.strip()).name, file.name)]
        names = [name for name in names if not name.endswith(_SAMPLE_ENDINGS)]
        folders = (self.root.name, *file.relative_to(self.root).parts[:-1])
        return (
            any(fnmatchcase(name, pattern) for name in names for pattern in _SECRET_FILES)
            or any(folder.lower() in _SECRET_FOLDERS for folder in folders)
            or (file.name == "config.toml" and file.parent == config_dir().resolve())
            or (file.is_file() and b"PRIVATE KEY-----" in _head(file))
        )

    def walk(self, folder: Path) -> Iterator[str]:
        """The files below a folder, but for hidden and generated folders. No link is followed."""
        for parent, folders, files in os.walk(folder):
            if stop_requested():
                return
            folders[:] = sorted(f for f in folders if f[0] != "." and f not in _GENERATED_FOLDERS)
            yield from (self.name_of(Path(parent, name)) for name in sorted(files))

    def _neighbours(self, missing: Path) -> str:
        from difflib import get_close_matches

        if not missing.parent.is_dir():
            return ""
        names = {entry.name.lower(): entry for entry in missing.parent.iterdir()}
        close = get_close_matches(missing.name.lower(), names, 1)
        return f" Did you mean {self.name_of(names[close[0]])}?" if close else ""


def _head(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(_HEAD_BYTES)
