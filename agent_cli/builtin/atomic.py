"""Replacing a file in one step, so that a crash leaves the old one or the new."""

import os
import shutil
from pathlib import Path


def write_atomically(file: Path, content: bytes) -> None:
    """An existing file keeps its mode."""
    draft = file.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            if file.exists():
                shutil.copymode(file, draft)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
