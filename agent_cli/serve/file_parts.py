"""Files that come inside a message."""

import base64
import io
import mimetypes
from pathlib import PurePath
from typing import Any

from agent_cli.context.attachments import fenced
from agent_cli.core.errors import ConfigError
from agent_cli.core.files import NotTextError, decode
from agent_cli.core.message_json import FieldError, Json


def with_files_read(message: Any, place: str) -> Any:
    """The message with text in the place of each `file` part."""
    parts = message.get("content") if isinstance(message, dict) else None
    if not isinstance(parts, list) or not any(map(_is_file, parts)):
        return message
    read = [
        _read(part.get("file"), f"{place}.content[{at}].file") if _is_file(part) else part
        for at, part in enumerate(parts)
    ]
    return message | {"content": read, "outside": True}


def _is_file(part: object) -> bool:
    return isinstance(part, dict) and part.get("type") == "file"


def _read(file: object, place: str) -> Json:
    from agent_cli.documents.content import UnreadableError
    from agent_cli.documents.readers import is_packed, packed_text

    if not isinstance(file, dict) or not isinstance(url := file.get("file_data"), str):
        raise FieldError(place, "No file is stored or fetched here. Send it as base64 `file_data`.")
    head, _, encoded = url.rpartition(",")
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        raise FieldError(f"{place}.file_data", "It is not base64.") from None
    name = " ".join(str(file.get("filename") or "attachment").split())
    if not PurePath(name).suffix:
        name += mimetypes.guess_extension(head.removeprefix("data:").partition(";")[0]) or ""
    try:
        text = packed_text(name, io.BytesIO(data)) if is_packed(name) else decode(data, "it").text
    except (UnreadableError, NotTextError, ConfigError) as error:
        raise FieldError(place, f"Cannot read {name[:80]}: {error}") from None
    return {"type": "text", "text": f"\nFile {name}:\n{fenced(text.rstrip())}"}
