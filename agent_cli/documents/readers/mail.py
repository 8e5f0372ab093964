"""E-mail, and web pages saved as one file: the headers, the body and the attachments."""

import email
import email.policy
import io
from collections.abc import Callable
from dataclasses import replace
from email.message import EmailMessage
from pathlib import PurePath
from typing import BinaryIO

from agent_cli.core.files import NotTextError, decode
from agent_cli.core.secrets import has_secret_name
from agent_cli.documents.content import Block, Document, UnreadableError
from agent_cli.documents.readers.html import read_html
from agent_cli.documents.readers.plain_text import read_plain

# Mail programs name the standard, and send Microsoft's extensions of it.
_WIDER = {"shift_jis": "cp932", "iso-2022-jp": "iso2022_jp_ext", "iso-8859-1": "cp1252"}


def read_mail(data: bytes, read_attached: Callable[[str, BinaryIO], Document]) -> Document:
    message = email.message_from_bytes(
        data.removeprefix(b"\xef\xbb\xbf"), policy=email.policy.default
    )
    found = Document()
    _add_message(found, message, read_attached)
    return found


def _add_message(
    found: Document, message: EmailMessage, read_attached: Callable[[str, BinaryIO], Document]
) -> None:
    if subject := str(message.get("Subject", "")).strip():
        found.blocks.append(Block(subject, level=1))
    if lines := [f"{key}: {message[key]}" for key in ("From", "To", "Cc", "Date") if message[key]]:
        found.blocks.append(Block("\n".join(lines)))
    _add_part(found, message, read_attached)


def _add_part(
    found: Document, part: EmailMessage, read_attached: Callable[[str, BinaryIO], Document]
) -> None:
    kind, name = part.get_content_type(), part.get_filename()
    inner = [each for each in part.iter_parts() if isinstance(each, EmailMessage)]
    if kind == "multipart/alternative":
        # The last is the richest, and only it shows what is struck out.
        shown = [each for each in inner if each.get_content_type() != "text/calendar"]
        inner = shown[-1:]
    if part.is_multipart():
        for each in inner:
            (_add_message if kind == "message/rfc822" else _add_part)(found, each, read_attached)
        return
    if coding := part["Content-Transfer-Encoding"]:
        part.replace_header("Content-Transfer-Encoding", coding.strip())
    payload = part.get_payload(decode=True)
    data = payload if isinstance(payload, bytes) else b""
    if not name and kind in ("text/plain", "text/html"):
        text = _text(data, part.get_content_charset() or "utf-8")
        body = read_html(text) if kind == "text/html" else read_plain(text, markdown=False)
        found.blocks.extend(body.blocks)
    elif name and (part.is_attachment() or not kind.startswith("image/")):
        try:
            if has_secret_name(PurePath(name)):
                raise UnreadableError("it may hold secrets.")
            attached = read_attached(name, io.BytesIO(data))
        except UnreadableError as error:
            found.gaps.append(f"the attachment {name}: {error}")
            return
        found.blocks.extend([Block(name, level=1), *attached.blocks])
        found.sheets.extend(replace(s, name=f"{name} {s.name}".strip()) for s in attached.sheets)
        found.gaps.extend(f"in the attachment {name}, {gap}" for gap in attached.gaps)


def _text(data: bytes, charset: str) -> str:
    try:
        return data.decode(_WIDER.get(charset, charset))
    except (LookupError, UnicodeError):
        if charset == "iso-2022-jp":
            return data.decode(_WIDER[charset], errors="replace")
    try:
        return decode(data, "its text").text
    except NotTextError as error:
        raise UnreadableError(str(error)) from error
