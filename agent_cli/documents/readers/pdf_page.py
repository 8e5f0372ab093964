"""The lines of one PDF page, with the answers in its form and the notes on it."""

import ctypes
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from pypdfium2 import raw  # type: ignore[import-untyped]

from agent_cli.documents.readers.pdf_layout import Piece, in_reading_order, is_one_column, lines_of
from agent_cli.documents.readers.wrapping import SOFT_HYPHEN

# PDFium's marks for a hyphen that only broke a word at the end of a line.
_BROKEN_WORD = re.compile("[\x02\ufffe](?:\r\n)?")
_UNCOUNTED = re.compile(r"[\s\x02\ufffe\xad^~-]+")
_MOST_PIECES = 20_000
_NOTES = (raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_FREETEXT)
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_WRITTEN = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_PASSWORD = 1 << 13


def page_lines(page: Any, form: Any) -> list[str]:
    answers, strokes = _annotations(page, form)
    with closing(page.get_textpage()) as layer:
        drawn = layer.get_text_range()
        lines = _laid_out(page, layer, drawn, answers, strokes)
    if lines is None:
        lines = _BROKEN_WORD.sub(f"{SOFT_HYPHEN}\n", drawn).splitlines()
        lines += (answer.text for answer in answers)
    return [*filter(None, map(str.strip, lines))]


def _laid_out(
    page: Any, layer: Any, drawn: str, answers: list[Piece], strokes: list[Piece]
) -> list[str] | None:
    """None where the text as it is drawn will do, or where a letter would be lost."""
    count = layer.count_rects()
    if count > _MOST_PIECES:
        return None
    boxes = list(_boxes(layer, count))
    if raw.FPDFPage_CountObjects(page) > count:
        strokes = [*strokes, *_strokes(page)]
    groups = _grouped(boxes, strokes if len(strokes) * count < 1_000_000 else [])
    lines = lines_of(whole for whole, _ in groups)
    is_plain = all(len(parts) == 1 and not parts[0].text for _, parts in groups)
    if is_plain and not answers and is_one_column(lines):
        return None
    for whole, parts in groups:
        whole.text = _text_of(layer, whole, parts)
    read = "".join(whole.text for whole, _ in groups)
    if sorted(_UNCOUNTED.sub("", read)) != sorted(_UNCOUNTED.sub("", drawn)):
        return None
    return in_reading_order(lines_of(whole for whole, _ in groups if whole.text), answers)


def _boxes(layer: Any, count: int) -> Iterator[Piece]:
    left, top, right, bottom = sides = [ctypes.c_double() for _ in range(4)]
    for at in range(count):
        raw.FPDFText_GetRect(layer.raw, at, *sides)
        yield Piece(left.value, bottom.value, right.value, top.value)


def _grouped(boxes: list[Piece], strokes: list[Piece]) -> list[tuple[Piece, list[Piece]]]:
    """Boxes that touch, as one and in parts. A part's text is `~` if struck out, `^` if raised."""
    groups: list[tuple[Piece, list[Piece]]] = []
    for box in boxes:
        if strokes and any(_strikes(stroke, box) for stroke in strokes):
            box.text = "~"
        if not groups or not groups[-1][0].touches(box):
            groups.append((Piece(box.left, box.bottom, box.right, box.top), [box]))
            continue
        whole, parts = groups[-1]
        is_high = box.bottom > whole.bottom + 0.4 * whole.height and box.top > whole.top - 1
        if is_high or (parts[-1].text == "^" and box.bottom > parts[-1].bottom - 2):
            box.text = box.text or "^"
        if box.text == parts[-1].text:
            parts[-1].take_in(box)
        else:
            parts.append(box)
        whole.take_in(box)
    return groups


def _strikes(stroke: Piece, box: Piece) -> bool:
    middle = (stroke.top + stroke.bottom) / 2
    covered = min(stroke.right, box.right) - max(stroke.left, box.left)
    return 0.25 < (middle - box.bottom) / (box.height or 1) < 0.75 and (
        covered > 0.7 * (box.right - box.left)
    )


def _text_of(layer: Any, whole: Piece, parts: list[Piece]) -> str:
    def words_in(box: Piece) -> str:
        words = layer.get_text_bounded(box.left, box.bottom, box.right, box.top)
        return " ".join(_BROKEN_WORD.sub(SOFT_HYPHEN, words).split())

    text = words_in(whole)
    start = 0
    for part in parts if any(part.text for part in parts) else ():
        words = words_in(part)
        at = text.find(words, start)
        if at < 0 or not words:
            continue
        is_power = part.text == "^" and re.match(r"[-−+]?\d", words)
        marked = f"~~{words}~~" if part.text == "~" else f"^{words}" if is_power else words
        text, start = f"{text[:at]}{marked}{text[at + len(words) :]}", at + len(marked)
    return text


def _strokes(page: Any) -> Iterator[Piece]:
    """The thin, level lines that are drawn on it."""
    sides = [ctypes.c_float() for _ in range(4)]
    for at in range(min(raw.FPDFPage_CountObjects(page), _MOST_PIECES)):
        shape = raw.FPDFPage_GetObject(page, at)
        if raw.FPDFPageObj_GetType(shape) == raw.FPDF_PAGEOBJ_PATH:
            raw.FPDFPageObj_GetBounds(shape, *sides)
            left, bottom, right, top = (side.value for side in sides)
            if top - bottom < 2.5 < right - left:
                yield Piece(left, bottom, right, top)


def _annotations(page: Any, form: Any) -> tuple[list[Piece], list[Piece]]:
    """Those that hold text, and those that strike some out."""
    answers, strokes = [], []
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        note, box = raw.FPDFPage_GetAnnot(page, at), raw.FS_RECTF()
        try:
            raw.FPDFAnnot_GetRect(note, box)
            bottom, top = sorted((box.bottom, box.top))
            piece = Piece(box.left, bottom, box.right, top)
            if raw.FPDFAnnot_GetFlags(note) & raw.FPDF_ANNOT_FLAG_HIDDEN:
                continue
            if raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_STRIKEOUT:
                strokes.append(piece)
            elif text := _written_in(note, form):
                piece.text = " ".join(text.split())
                answers.append(piece)
        finally:
            raw.FPDFPage_CloseAnnot(note)
    return answers, strokes


def _written_in(note: Any, form: Any) -> str:
    if raw.FPDFAnnot_GetSubtype(note) in _NOTES:
        return _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
    if raw.FPDFAnnot_GetSubtype(note) != raw.FPDF_ANNOT_WIDGET:
        return ""
    if not form:
        return _string(raw.FPDFAnnot_GetStringValue, note, b"V")
    kind = raw.FPDFAnnot_GetFormFieldType(form, note)
    if kind in _TICKED:
        return "[x]" if raw.FPDFAnnot_IsChecked(form, note) else "[ ]"
    is_shown = kind in _WRITTEN and not raw.FPDFAnnot_GetFormFieldFlags(form, note) & _PASSWORD
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, note) if is_shown else ""


def _string(get: Callable[..., int], *arguments: Any) -> str:
    size = get(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    get(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", errors="replace").rstrip("\0")
