"""PDF, page by page."""

import re
import threading
from collections import Counter
from contextlib import closing

import pypdfium2  # type: ignore[import-untyped]

from agent_cli.documents.content import Block, Document, UnreadableError
from agent_cli.documents.readers.limits import LOCKED, MAX_PAGES, MAX_TEXT_BYTES, check_size
from agent_cli.documents.readers.wrapping import SOFT_HYPHEN, unwrapped

# PDFium crashes if two threads are in it, even with different files.
_PDFIUM = threading.Lock()
# Its marks for a hyphen that only broke a word at the end of a line.
_BROKEN_WORD = re.compile("[\x02\ufffe](?:\r\n)?")
_OCR = "Run it through OCR first."


def read_pdf(data: bytes) -> Document:
    with _PDFIUM:
        texts, scanned = _page_texts(data)
    pages = [[*filter(None, map(str.strip, text.splitlines()))] for text in texts]
    if not any(pages):
        raise UnreadableError(f"it has no text, so it is probably a scan. {_OCR}")
    blocks = [
        Block(paragraph, number)
        for number, lines in enumerate(_without_running_heads(pages), 1)
        for paragraph in unwrapped(lines)
    ]
    listed = ", ".join(map(str, scanned[:10])) + " and more" * (len(scanned) > 10)
    return Document(blocks, gaps=[f"page {listed}: a picture with no text. {_OCR}"] * bool(scanned))


def _page_texts(data: bytes) -> tuple[list[str], list[int]]:
    """With the numbers of the pages that show something and hold no text."""
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise UnreadableError(LOCKED) from error
        raise
    texts, scanned, size = [], [], 0
    with closing(pdf):
        if len(pdf) > MAX_PAGES:
            raise UnreadableError(
                f"it has {len(pdf):,} pages, and the limit is {MAX_PAGES:,}. Split it."
            )
        for number, page in enumerate(pdf, 1):
            with closing(page), closing(page.get_textpage()) as layer:
                texts.append(_BROKEN_WORD.sub(f"{SOFT_HYPHEN}\n", layer.get_text_range()))
                if not texts[-1].strip() and pypdfium2.raw.FPDFPage_CountObjects(page):
                    scanned.append(number)
            size += len(texts[-1])
            check_size(size, MAX_TEXT_BYTES, "holds text of over")
    return texts, scanned


def _without_running_heads(pages: list[list[str]]) -> list[list[str]]:
    """A first or last line that most pages share, but for the page's number, is kept only once."""
    edges = [
        {at: line.replace(str(number), "#", 1) for at, line in _edges(lines)}
        for number, lines in enumerate(pages, 1)
    ]
    counts = Counter(line for page in edges for line in set(page.values()))
    running = {line for line, count in counts.items() if count > max(1, len(pages) / 2)}
    return pages[:1] + [
        [line for at, line in enumerate(lines) if edge.get(at) not in running]
        for lines, edge in zip(pages[1:], edges[1:], strict=True)
    ]


def _edges(lines: list[str]) -> list[tuple[int, str]]:
    return [(0, lines[0]), (len(lines) - 1, lines[-1])] if len(lines) > 1 else []
