"""Word files: the body with its tables and text boxes, then notes, comments and margins."""

import re
import zipfile
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from docx.oxml.parser import parse_xml

from agent_cli.documents.content import Block, Document, UnreadableError, row_blocks
from agent_cli.documents.readers.limits import open_package

_BODY = re.compile(r"word/document\d*\.xml")
_MARGINS = re.compile(r"word/(footnotes|endnotes|comments|header\d*|footer\d*)\.xml")
_HEADING = re.compile(r"heading ?(\d)|title", re.IGNORECASE)
_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Run together, the parts of a fraction or a power would read as another number.
_FORMULA_PARTS = {"num": "(", "den": "/(", "sup": "^(", "sub": "_(", "rad": "√("}
# An older copy of a text box, text that was moved or deleted, furigana, and tab stops.
_UNSEEN = ("{*}Fallback", "{*}moveFrom", "{*}del", "{*}rt", "{*}tabs")


def read_word(data: bytes) -> Document:
    with open_package(data) as package:
        names, reader = package.namelist(), _Reader(package)
        blocks = reader.part(next(filter(_BODY.fullmatch, names)))
        margins = [
            block for name in filter(_MARGINS.fullmatch, names) for block in reader.part(name)
        ]
    if not blocks and any(name.startswith("word/media/") for name in names):
        raise UnreadableError("it has pictures and no text. Run it through OCR first.")
    return Document([*blocks, *dict.fromkeys(margins)])


class _Reader:
    """Walks the XML, as python-docx's paragraphs omit text boxes, forms and tracked insertions."""

    def __init__(self, package: zipfile.ZipFile) -> None:
        self._package = package

    def part(self, name: str) -> list[Block]:
        root: Any = parse_xml(self._package.read(name))
        for unseen in list(root.iter(*_UNSEEN)):
            unseen.getparent().remove(unseen)
        for kind, opening in _FORMULA_PARTS.items():
            for part in root.iter(f"{{*}}{kind}"):
                if texts := list(part.iter("{*}t")):
                    texts[0].text = f"{opening}{texts[0].text or ''}"
                    texts[-1].text = f"{texts[-1].text or ''})"
        return list(self._blocks(root))

    def _blocks(self, parent: Any) -> Iterator[Block]:
        for element in parent.iterchildren("{*}*"):
            kind = element.tag.rpartition("}")[2]
            if kind == "tbl":
                yield from row_blocks([self._cells(row) for row in _nearest(element, "tr")])
            elif kind != "p":
                yield from self._blocks(element)
            elif text := _text(element):
                level = self._level(element)
                yield Block(f"- {text}" if not level and _is_listed(element) else text, level=level)

    def _cells(self, row: Any) -> list[str]:
        cells = []
        for cell in _nearest(row, "tc"):
            span = int(_value(cell.find("{*}tcPr/{*}gridSpan")) or 1)
            cells += [
                " ".join(block.text for block in self._blocks(cell)),
                *[""] * min(span - 1, 63),
            ]
        return cells

    def _level(self, paragraph: Any) -> int:
        style = _value(paragraph.find("{*}pPr/{*}pStyle"))
        found = style and (
            _HEADING.fullmatch(style) or _HEADING.fullmatch(self._names.get(style, ""))
        )
        return int(found[1] or 1) if found else 0

    @cached_property
    def _names(self) -> dict[str, str]:
        """Of the styles, by id. Word translates the ids and leaves the names in English."""
        if "word/styles.xml" not in self._package.namelist():
            return {}
        styles: Any = parse_xml(self._package.read("word/styles.xml"))
        return {
            _value(style, "styleId"): _value(style.find("{*}name"))
            for style in styles.iterchildren("{*}style")
        }


def _nearest(parent: Any, kind: str) -> Iterator[Any]:
    """The elements of a kind below `parent`, through any wrapper, and none inside another."""
    for element in parent.iterchildren("{*}*"):
        if element.tag.endswith(f"}}{kind}"):
            yield element
        else:
            yield from _nearest(element, kind)


def _is_listed(paragraph: Any) -> bool:
    return paragraph.find("{*}pPr/{*}numPr") is not None


def _text(paragraph: Any) -> str:
    parts = []
    for element in paragraph.iter("{*}t", "{*}p", *(f"{{*}}{mark}" for mark in _MARKS)):
        kind = element.tag.rpartition("}")[2]
        parts.append((element.text or "") if kind == "t" else _MARKS.get(kind, "\n"))
    return "".join(parts).strip()


def _value(element: Any, attribute: str = "val") -> str:
    if element is None:
        return ""
    return str(element.get(f"{element.tag.rpartition('}')[0]}}}{attribute}", ""))
