"""The text of a scanned page, through the `ocr` extra."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from agent_cli.documents.readers.pdf_layout import Piece, in_reading_order, lines_of

MARK = "[OCR] "
MAX_PAGES = 100
_LONGER_SIDE_PIXELS = 1800


def is_installed() -> bool:
    return bool(find_spec("rapidocr") and find_spec("onnxruntime"))


def scanned_lines(page: Any) -> list[str]:
    # Pixels, since RapidOCR would fetch a string that looks like an address.
    pixels = page.render(scale=_LONGER_SIDE_PIXELS / max(page.get_size())).to_numpy()
    found = _engine()(pixels[:, :, :3].copy())
    pieces = []
    for text, corners in zip(found.txts, found.boxes, strict=True) if found.txts else ():
        xs, ys = [float(x) for x, _ in corners], [-float(y) for _, y in corners]
        if text.strip():
            pieces.append(Piece(min(xs), min(ys), max(xs), max(ys), text.strip()))
    return in_reading_order(lines_of(pieces), [])


@cache
def _engine() -> Any:
    return import_module("rapidocr").RapidOCR(params={"Global.log_level": "critical"})
