"""How much a file may hold. Each limit is checked before the work that it bounds."""

import io
import zipfile

from agent_cli.core.units import format_size
from agent_cli.documents.content import UnreadableError

MAX_FILE_BYTES = 200_000_000
MAX_TEXT_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 300_000_000
MAX_PAGES = 5_000
MAX_CELLS = 20_000_000
LOCKED = "it is locked with a password. Save a copy without one."
# Office wraps a locked file in the older container, in a stream of this name.
_LOCKED_STREAM = "EncryptedPackage".encode("utf-16-le")


def check_size(size: int, limit: int, verb: str = "has") -> None:
    if size > limit:
        raise UnreadableError(
            f"it {verb} {format_size(size)}, and the limit is {format_size(limit)}. Split it."
        )


def open_package(data: bytes) -> zipfile.ZipFile:
    """The zip archive that an office file is."""
    if not data.startswith(b"PK") and _LOCKED_STREAM in data:
        raise UnreadableError(LOCKED)
    package = zipfile.ZipFile(io.BytesIO(data))
    check_size(sum(part.file_size for part in package.infolist()), MAX_UNPACKED_BYTES, "unpacks to")
    return package
