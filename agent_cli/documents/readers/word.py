"""Word files: the body with its tables and text boxes, then notes, comments and margins."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from agent_cli.documents.content import Block, Document, UnreadableError
from agent_cli.documents.readers.office import Package, attribute, is_on, kind_of
from agent_cli.documents.readers.running_text import (
    LEVEL,
    LOWERED,
    RAISED,
    Spanning,
    table_blocks,
    with_shifts,
)
from agent_cli.documents.readers.word_numbering import Numbering

_BODY = re.compile(r"word/document\d*\.xml")
_MARGINS = re.compile(r"word/(footnotes|endnotes|comments|header\d*|footer\d*)\.xml")
_HEADING = re.compile(r"heading ?(\d)|title", re.IGNORECASE)
_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Run together, the parts of a fraction or a power would read as another number.
_FORMULA_PARTS = {"num": "(", "den": "/(", "sup": "^(", "sub": "_(", "rad": "√("}
# An older copy of a text box, text that was moved or deleted, furigana, tab stops, old formats.
_UNSEEN = ("Fallback", "moveFrom", "del", "rt", "tabs", "rPrChange", "pPrChange")
_WITHDRAWN = ("vanish", "strike", "dstrike")
_SHIFTS = {"superscript": RAISED, "subscript": LOWERED}
_DEEPEST_STYLE = 20


def read_word(data: bytes) -> Document:
    with Package(data) as package:
        names, reader = package.namelist(), _Reader(package)
        blocks = reader.part(next(filter(_BODY.fullmatch, names)))
        margins = [
            block for name in filter(_MARGINS.fullmatch, names) for block in reader.part(name)
        ]
    if not blocks and any(name.startswith("word/media/") for name in names):
        raise UnreadableError("it has pictures and no text. Save it as PDF, to be read by OCR.")
    return Document([*blocks, *dict.fromkeys(margins)])


class _Reader:
    """Walks the XML, as python-docx's paragraphs omit text boxes, forms and tracked insertions."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._inherited: dict[str, dict[str, Any]] = {"": {}}

    def part(self, name: str) -> list[Block]:
        root = self._package.xml(name)
        for unseen in list(root.iter(*(f"{{*}}{kind}" for kind in _UNSEEN))):
            unseen.getparent().remove(unseen)
        for kind, opening in _FORMULA_PARTS.items():
            for part in root.iter(f"{{*}}{kind}"):
                _enclose(part, opening, ")")
        return list(self._blocks(root))

    def _blocks(self, parent: Any) -> Iterator[Block]:
        for element in parent.iterchildren("{*}*"):
            kind = kind_of(element)
            if kind == "tbl":
                yield from table_blocks(self._grid(element))
            elif kind != "p":
                yield from self._blocks(element)
            else:
                yield from self._paragraph(element)

    def _paragraph(self, paragraph: Any) -> Iterator[Block]:
        style_id = attribute(paragraph.find("{*}pPr/{*}pStyle"))
        style = self._style(style_id)
        for run in list(paragraph.iter("{*}r")):
            own = {kind_of(each): each for each in run.iterfind("{*}rPr/*")}
            look = style | self._style(attribute(own.get("rStyle"))) | own
            if look and any(is_on(look.get(kind)) for kind in _WITHDRAWN):
                run.getparent().remove(run)
            elif shift := attribute(look.get("vertAlign")):
                for text in run.iterchildren("{*}t"):
                    text.set("shift", shift)
        own = {kind_of(each): each for each in paragraph.iterfind("{*}pPr/{*}numPr/*")}
        look, text, label = style | own, _text(paragraph), ""
        # A paragraph that is struck out keeps its number, and one that is hidden has none.
        is_hidden = not text and is_on(paragraph.find("{*}pPr/{*}rPr/{*}vanish"))
        if "numId" in look and not is_hidden:
            depth = int(attribute(look.get("ilvl")) or 0)
            label = self._numbering.label(attribute(look["numId"]), depth)
        # Word translates the ids and leaves the names in English.
        heading = _HEADING.fullmatch(style_id) or _HEADING.fullmatch(attribute(style.get("name")))
        if text:
            yield Block(f"{label} {text}".lstrip(), level=int(heading[1] or 1) if heading else 0)

    def _grid(self, table: Any) -> list[list[Spanning]]:
        grid: list[list[Spanning]] = [[]]
        for element in _nearest(table, "tr"):
            row = [Spanning("")] * min(
                int(attribute(element.find("{*}trPr/{*}gridBefore")) or 0), 63
            )
            for cell in _nearest(element, "tc"):
                across = min(int(attribute(cell.find("{*}tcPr/{*}gridSpan")) or 1), 64)
                merge = cell.find("{*}tcPr/{*}vMerge")
                if merge is not None and attribute(merge) != "restart" and len(row) < len(grid[-1]):
                    first = Spanning(grid[-1][len(row)].text, across, 0)
                else:
                    first = Spanning(" ".join(block.text for block in self._blocks(cell)), across)
                row += [first, *[first._replace(across=0)] * (across - 1)]
            grid.append(row)
        return grid

    def _style(self, style_id: str) -> dict[str, Any]:
        """Its settings by name, with those that it inherits."""
        if style_id not in self._inherited:
            found: dict[str, Any] = {}
            style = self._styles.get(style_id)
            for _ in range(_DEEPEST_STYLE):
                if style is None:
                    break
                paths = ("{*}name", "{*}rPr/*", "{*}pPr/{*}numPr/*")
                found = {kind_of(e): e for path in paths for e in style.iterfind(path)} | found
                style = self._styles.get(attribute(style.find("{*}basedOn")))
            self._inherited[style_id] = found
        return self._inherited[style_id]

    @cached_property
    def _styles(self) -> dict[str, Any]:
        styles = self._package.xml("word/styles.xml").iterchildren("{*}style")
        return {attribute(style, "styleId"): style for style in styles}

    @cached_property
    def _numbering(self) -> Numbering:
        return Numbering(self._package.xml("word/numbering.xml"))


def _nearest(parent: Any, kind: str) -> Iterator[Any]:
    """The elements of a kind below `parent`, through any wrapper, and none inside another."""
    for element in parent.iterchildren("{*}*"):
        if kind_of(element) == kind:
            yield element
        else:
            yield from _nearest(element, kind)


def _enclose(part: Any, opening: str, closing: str) -> None:
    if texts := list(part.iter("{*}t")):
        texts[0].text = f"{opening}{texts[0].text or ''}"
        texts[-1].text = f"{texts[-1].text or ''}{closing}"


def _text(paragraph: Any) -> str:
    parts = []
    for element in paragraph.iter("{*}t", "{*}p", *(f"{{*}}{mark}" for mark in _MARKS)):
        kind = kind_of(element)
        text = (element.text or "") if kind == "t" else _MARKS.get(kind, "\n")
        shift = _SHIFTS.get(element.get("shift"))
        parts.append(f"{shift}{text}{LEVEL}" if shift else text)
    return with_shifts("".join(parts)).strip()
