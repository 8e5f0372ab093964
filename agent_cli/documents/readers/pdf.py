"""PDF, page by page."""

import re
import threading
import unicodedata
from collections import Counter
from contextlib import closing

import pypdfium2  # type: ignore[import-untyped]

from agent_cli.documents.content import Block, Document, UnreadableError
from agent_cli.documents.readers import ocr
from agent_cli.documents.readers.limits import LOCKED, MAX_PAGES, MAX_TEXT_BYTES, check_size
from agent_cli.documents.readers.pdf_page import page_lines
from agent_cli.documents.readers.wrapping import unwrapped

# PDFium crashes if two threads are in it, even with different files.
_PDFIUM = threading.Lock()
_GET_OCR = "To read scans, run: pip install 'smallmodel-agent[ocr]'"
# A font draws a kanji and its radical alike, so a PDF may name the radical. These are Unicode's
# equivalents for those that NFKC leaves, and the Japanese forms of three that it does not.
_RADICALS = str.maketrans(
    "⺁⺂⺃⺄⺅⺆⺈⺉⺊⺌⺍⺎⺏⺐⺒⺓⺔⺖⺗⺘⺙⺛⺜⺝⺞⺟⺠⺡⺢⺣⺤⺥⺦⺧⺨⺩⺫⺬⺭⺯"
    "⺰⺱⺲⺴⺶⺹⺺⺻⺼⺾⺿⻀⻁⻂⻃⻄⻅⻆⻈⻉⻋⻌⻍⻎⻏⻐⻑⻒⻓⻔⻖⻗⻘⻙⻚⻛⻜⻝⻟⻠"
    "⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲⻳⼾⾭⿊",
    "厂乛乚乙亻冂刀刂卜小小兀尣尢巳幺彑忄心扌攵旡日月歺母民氵氺灬爫爫丬牛犭王目示礻糹"
    "纟罓罒冗羊耂肀聿肉艹艹艹虎衤覀西见角讠贝车辶辶辶邑钅長镸长门阝雨青韦页风飞食飠饣"
    "马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟戸青黒",
)
_RADICAL = re.compile("[\u2e80-\u2fdf]")
_PAGE_LABEL = re.compile(
    r"^[-–—(\[ ]*(\d{1,4})[-–—)\] ]*$"
    r"|(?:\b(?:page|seite|p\.) ?)?(?<![\d/.,])(\d{1,4}) ?(?:[/／]| of | von ) ?\d{1,4}(?![\d/])"
    r"(?: ?ページ)?"
    r"|\b(?:page|seite|p\.) ?(\d{1,4})\b|(?<!\d)(\d{1,4}) ?(?:ページ|頁)",
    re.IGNORECASE,
)


def read_pdf(data: bytes) -> Document:
    with _PDFIUM:
        pages, scanned = _pages(data)
    unread = [number for number in scanned if not pages[number - 1]]
    if unread and not ocr.is_installed():
        advice = _GET_OCR
    elif len(scanned) > ocr.MAX_PAGES:
        advice = f"OCR reads {ocr.MAX_PAGES} pages of a file. Split it."
    else:
        advice = "OCR found none."
    if not any(pages):
        raise UnreadableError(f"it has no text, so it is probably a scan. {advice}")
    blocks = [
        Block(ocr.MARK * (number in scanned) + _RADICAL.sub(_kanji, paragraph), number)
        for number, lines in enumerate(_without_page_labels(pages), 1)
        for paragraph in unwrapped(lines)
    ]
    listed = ", ".join(map(str, unread[:10])) + " and more" * (len(unread) > 10)
    return Document(
        blocks, gaps=[f"page {listed}: a picture with no text. {advice}"] * bool(unread)
    )


def _pages(data: bytes) -> tuple[list[list[str]], list[int]]:
    """The lines of each, and the numbers of those that show something and hold no text."""
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise UnreadableError(LOCKED) from error
        raise
    pages, scanned, size = [], [], 0
    with closing(pdf):
        if pdf.get_formtype() == pypdfium2.raw.FORMTYPE_ACRO_FORM:
            pdf.init_forms()
        if len(pdf) > MAX_PAGES:
            raise UnreadableError(
                f"it has {len(pdf):,} pages, and the limit is {MAX_PAGES:,}. Split it."
            )
        for number, page in enumerate(pdf, 1):
            with closing(page):
                pages.append(page_lines(page, pdf.formenv))
                if not pages[-1] and pypdfium2.raw.FPDFPage_CountObjects(page):
                    scanned.append(number)
                    if len(scanned) <= ocr.MAX_PAGES and ocr.is_installed():
                        pages[-1] = ocr.scanned_lines(page)
            size += sum(map(len, pages[-1]))
            check_size(size, MAX_TEXT_BYTES, "holds text of over")
    return pages, scanned


def _kanji(radical: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", radical[0].translate(_RADICALS))


def _without_page_labels(pages: list[list[str]]) -> list[list[str]]:
    """A label such as `1/4` goes, and the running head around it is kept once.

    It must count up with the pages. Any other line stays, however many pages share it.
    """
    labels = [
        (page, at, found, page + 1 - int(found[found.lastindex or 0]))
        for page, lines in enumerate(pages)
        for at in sorted({*range(len(lines))[:2], *range(len(lines))[-2:]})
        if any(map(str.isdigit, lines[at]))
        for found in _PAGE_LABEL.finditer(lines[at])
    ]
    counts = Counter(offset for _, offset in {(page, offset) for page, _, _, offset in labels})
    heads: set[str] = set()
    done: set[int] = set()
    # Where a page has two that fit, the fuller one is its label.
    for page, at, found, offset in sorted(labels, key=lambda each: (each[0], -len(each[2][0]))):
        is_only = len(pages) == 1 and not offset and re.fullmatch(r"\D*1\D+1\D*|\D{2,}1", found[0])
        if page not in done and (counts[offset] >= max(2, len(pages) / 2) or is_only):
            head = f"{found.string[: found.start()]}{found.string[found.end() :]}".strip(" |-–—·()")
            pages[page][at] = "" if head in heads else head
            heads.add(head)
            done.add(page)
    return [[*filter(None, lines)] for lines in pages]
