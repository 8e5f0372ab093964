"""The formats, hidden rows, errors and notes of an .xlsx file, which calamine does not give."""

import io
import re
from functools import cached_property, lru_cache
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

from agent_cli.documents.readers.cell_formats import shown_by
from agent_cli.documents.readers.office import Package, attribute, is_on, link_id, parse_xml
from agent_cli.documents.readers.running_text import LEVEL, LOWERED, RAISED, with_shifts
from agent_cli.documents.readers.sheet_details import Details, Place

_BOOK = "xl/workbook.xml"
# Those from 27 are the dates of East Asian editions.
_BUILT_IN = {"9": "0%", "10": "0.00%"} | {
    str(number): "yyyy" for number in (*range(27, 32), 36, *range(50, 59))
}
_WORTH_A_LOOK = re.compile(rb"""hidden=["'][1t]|t=["']e["']|[<:]f[ >]""")
_SHIFTS = {"superscript": RAISED, "subscript": LOWERED}


class XlsxDetails:
    def __init__(self, package: Package) -> None:
        self._package = package
        book, links = package.xml(_BOOK), package.links(_BOOK)
        self._parts = {s.get("name"): links[link_id(s)][1] for s in book.iter("{*}sheet")}
        self._wants_calculating = attribute(book.find("{*}calcPr"), "fullCalcOnLoad") in (
            "1",
            "true",
        )
        styles = package.xml("xl/styles.xml")
        codes = _BUILT_IN | {
            each.get("numFmtId"): each.get("formatCode", "")
            for each in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        fonts = enumerate(styles.iterfind("{*}fonts/{*}font"))
        struck = {str(at) for at, font in fonts if is_on(font.find("{*}strike"))}
        self._codes: dict[str, str] = {}
        self._struck: set[str] = set()
        for at, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            if shown_by(code := codes.get(style.get("numFmtId"), "")):
                self._codes[str(at)] = code
            if style.get("fontId") in struck:
                self._struck.add(str(at))

    def fill(self, name: str, details: Details) -> None:
        part = self._parts[name]
        xml = self._package.bytes_of(part)
        has_runs = b"strike" in xml or b"vertAlign" in xml
        if self._codes or self._struck or self._rich or has_runs or _WORTH_A_LOOK.search(xml):
            self._scan(xml, details)
        threads = self._package.linked(part, "threadedComment")
        comments = [
            (_place(each.get("ref")), "".join(each.find("{*}text").itertext()))
            for each_part in [*threads, *self._package.linked(part, "comments")]
            for each in self._package.xml(each_part).iter("{*}comment", "{*}threadedComment")
        ]
        # Excel repeats each thread as a note, for its older editions.
        details.comments += (each for each in comments if not each[1].startswith("[Threaded"))

    def _scan(self, xml: bytes, details: Details) -> None:
        results: dict[Place, str | None] = {}
        row = -1
        tags = ("{*}row", "{*}col")
        for _, element in etree.iterparse(io.BytesIO(xml), tag=tags, resolve_entities=False):
            is_hidden = element.get("hidden") in ("1", "true")
            if element.tag.endswith("col"):
                columns = range(int(element.get("min")) - 1, min(int(element.get("max")), 1000))
                details.hidden_columns += columns if is_hidden else ()
                continue
            row, column = int(element.get("r", row + 2)) - 1, -1
            details.hidden_rows += [row] * is_hidden
            for cell in element.iterchildren("{*}c"):
                column = (
                    _column(cell.get("r", "").rstrip("0123456789")) if cell.get("r") else column + 1
                )
                if len(cell):
                    self._read_cell(cell, (row, column), details, results)
            element.clear()
        # Programs that cannot calculate save each result as nothing, or as 0.
        are_zeros = {*results.values()} <= {"0", None} and self._wants_calculating
        details.uncalculated = [at for at, result in results.items() if are_zeros or not result]
        for place in details.uncalculated:
            details.put(place, "")

    def _read_cell(
        self, cell: Any, place: Place, details: Details, results: dict[Place, str | None]
    ) -> None:
        kind, style = cell.get("t"), cell.get("s", "0")
        if cell[0].tag.endswith("}f"):
            # A formula whose result is empty text has the type `str`.
            results[place] = cell.findtext("{*}v") or ("text" if kind == "str" else None)
        if kind == "e":
            details.put(place, cell.findtext("{*}v") or "#N/A")
        elif kind == "s" and self._rich and cell.findtext("{*}v") in self._rich:
            details.put(place, self._rich[cell.findtext("{*}v")])
            return
        elif kind == "inlineStr" and (text := _shown_runs(cell[-1])) is not None:
            details.put(place, text)
            return
        elif style in self._codes:
            details.format(place, self._codes[style])
        if style in self._struck:
            details.struck.append(place)

    @cached_property
    def _rich(self) -> dict[str, str]:
        """By number, the shared texts of which a part is struck out or raised."""
        xml = self._package.bytes_of("xl/sharedStrings.xml")
        if b"strike" not in xml and b"vertAlign" not in xml:
            return {}
        texts = enumerate(map(_shown_runs, parse_xml(xml).iterchildren("{*}si")))
        return {str(at): text for at, text in texts if text is not None}


def _shown_runs(text: Any) -> str | None:
    """None where no run is struck out or raised."""
    parts, differs = [], False
    for run in text.iterchildren("{*}r"):
        shift = _SHIFTS.get(attribute(run.find("{*}rPr/{*}vertAlign")))
        is_struck, words = is_on(run.find("{*}rPr/{*}strike")), run.findtext("{*}t") or ""
        differs = differs or is_struck or bool(shift)
        parts.append("" if is_struck else f"{shift}{words}{LEVEL}" if shift else words)
    return with_shifts("".join(parts)) if differs else None


def _place(name: str) -> Place:
    first = name.partition(":")[0]
    letters = first.rstrip("0123456789")
    return int(first[len(letters) :]) - 1, _column(letters)


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return sum((ord(c) - 64) * 26**at for at, c in enumerate(reversed(letters))) - 1
