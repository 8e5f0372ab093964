"""A reader for each format. Each is imported when its first file is met."""

import csv
import io
from pathlib import PurePath
from typing import BinaryIO

from agent_cli.core.files import NotTextError, decode
from agent_cli.documents.content import Document, UnreadableError, cell_text
from agent_cli.documents.readers.limits import MAX_FILE_BYTES, MAX_TEXT_BYTES, check_size

NOT_A_DOCUMENT = "it is not text, a PDF, an Office file or an e-mail."
_WORD = {".docx", ".docm", ".dotx"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_SLIDES = {".pptx", ".pptm", ".ppsx"}
_MAIL = {".eml", ".mht", ".mhtml"}
_PACKED = {".pdf", *_WORD, *_WORKBOOKS, *_SLIDES, *_MAIL}
_PAGES = {".html", ".htm", ".xhtml"}
_DELIMITED = {".csv", ".tsv"}
_PLAIN = {".txt", ".md", ".markdown", *_PAGES, *_DELIMITED}
_SAVE_AS = {
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pages"), ".docx"),
    **dict.fromkeys((".ppt", ".odp"), ".pptx"),
    ".msg": ".eml",
    ".numbers": ".xlsx",
}
_HEAD_BYTES = 4096
_WORKBOOK_HEADS = (b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x09\0", b"\x09\2", b"\x09\4", b"\x09\x08")


def is_packed(name: str | PurePath) -> bool:
    """Whether the file's text is had only through a reader: PDF, Office or e-mail."""
    return PurePath(name).suffix.lower() in _PACKED


def read_document(name: str | PurePath, stream: BinaryIO) -> Document:
    """The name gives the format. Raises `UnreadableError`, whatever is wrong with the file."""
    suffix = PurePath(name).suffix.lower()
    if suffix in _SAVE_AS:
        raise UnreadableError(f"{suffix} files are not read. Save it as {_SAVE_AS[suffix]}.")
    data = _read_bytes(stream, suffix)
    try:
        if suffix in _PACKED:
            return _unpack(data, suffix)
        if suffix in _DELIMITED and data.startswith(_WORKBOOK_HEADS[:2]):
            return _unpack(data, ".xlsx")
        text = _decode(data, suffix)
        del data
        return _parse(text, suffix)
    except (UnreadableError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # Each library has its own, and a Rust panic is no Exception.
        raise UnreadableError(
            f"it is damaged, or is not a {suffix} file. Open it and save it again."
        ) from error


def packed_text(name: str | PurePath, stream: BinaryIO) -> str:
    """The whole of a packed file as lines, with marks for pages, sheets and what is missing."""
    document = read_document(name, stream)
    text, page = io.StringIO(), None
    for block in document.blocks:
        if block.page != page:
            page = block.page
            text.write(f"[Page {page}]\n")
        text.write(f"{'#' * block.level} {block.text}\n" if block.level else f"{block.text}\n")
    for sheet in document.sheets:
        text.write(f"[Sheet {sheet.name}]\n")
        rows = ([cell_text(cell) for cell in row] for row in sheet.rows)
        csv.writer(text, lineterminator="\n").writerows(filter(any, rows))
        text.writelines(f"[Warning: {note}.]\n" for note in sheet.notes)
    text.writelines(f"[Not read: {gap}]\n" for gap in document.gaps)
    return text.getvalue()


def _read_bytes(stream: BinaryIO, suffix: str) -> bytes:
    head = stream.read(_HEAD_BYTES)
    # Photos and films are refused without being read whole.
    if suffix not in _PACKED and suffix not in _PLAIN and b"\0\0\0" in head:
        raise UnreadableError(NOT_A_DOCUMENT)
    check_size(stream.seek(0, io.SEEK_END), MAX_FILE_BYTES if suffix in _PACKED else MAX_TEXT_BYTES)
    stream.seek(0)
    return stream.read()


def _decode(data: bytes, suffix: str) -> str:
    try:
        return decode(data, "it").text
    except NotTextError as error:
        raise UnreadableError(str(error) if suffix in _PLAIN else NOT_A_DOCUMENT) from error


def _unpack(data: bytes, suffix: str) -> Document:
    if not data:
        raise UnreadableError("it is empty.")
    if suffix == ".pdf":
        from agent_cli.documents.readers.pdf import read_pdf

        return read_pdf(data)
    if suffix in _WORD:
        from agent_cli.documents.readers.word import read_word

        return read_word(data)
    if suffix in _SLIDES:
        from agent_cli.documents.readers.slides import read_slides

        return read_slides(data)
    if suffix in _MAIL:
        from agent_cli.documents.readers.mail import read_mail

        return read_mail(data, read_document)
    if not data.startswith(_WORKBOOK_HEADS):
        return _exported(decode(data).text)
    from agent_cli.documents.readers.workbook import read_workbook

    return read_workbook(data)


def _exported(text: str) -> Document:
    """A web page or delimited text under a workbook's name, which Excel opens all the same."""
    from agent_cli.documents.readers.html import read_html_sheets

    if text.lstrip().startswith("<"):
        found = read_html_sheets(text)
    else:
        found = _parse(text, ".csv") if "\t" in text or "," in text else Document()
    if not any(sheet.rows for sheet in found.sheets):
        raise UnreadableError("it is damaged, or is not a workbook. Open it and save it as .xlsx.")
    return found


def _parse(text: str, suffix: str) -> Document:
    if suffix in _PAGES:
        from agent_cli.documents.readers.html import read_html

        return read_html(text)
    if suffix in _DELIMITED:
        from agent_cli.documents.readers.delimited import read_delimited

        return read_delimited(text)
    from agent_cli.documents.readers.plain_text import read_plain

    return read_plain(text, markdown=suffix in (".md", ".markdown"))
