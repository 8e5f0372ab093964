"""PowerPoint files. A slide is a page, with its tables, charts, diagrams and speaker's notes."""

from collections.abc import Iterator
from typing import Any

from agent_cli.documents.content import Block, Document, UnreadableError
from agent_cli.documents.readers.office import Package, attribute, kind_of, link_id
from agent_cli.documents.readers.running_text import (
    LEVEL,
    LOWERED,
    RAISED,
    Spanning,
    spread,
    table_blocks,
    with_shifts,
)

_DECK = "ppt/presentation.xml"
_TITLES = ("title", "ctrTitle")
_FURNITURE = ("sldNum", "dt", "sldImg")


def read_slides(data: bytes) -> Document:
    blocks: list[Block] = []
    gaps = []
    with Package(data) as package:
        links = package.links(_DECK)
        package.getinfo(_DECK)
        for page, entry in enumerate(package.xml(_DECK).iterfind("{*}sldIdLst/{*}sldId"), 1):
            name = links[link_id(entry)][1]
            slide = package.xml(name)
            if slide.get("show") in ("0", "false"):
                gaps.append(f"slide {page} is hidden, so it was skipped.")
                continue
            blocks += sorted(_blocks(slide, page), key=lambda block: -block.level)
            for chart in package.linked(name, "chart"):
                blocks += _chart(package.xml(chart), page)
            for part in package.linked(name, "diagramData") + package.linked(name, "notesSlide"):
                blocks += _blocks(package.xml(part), page)
    if not blocks and not gaps:
        raise UnreadableError("it has no text. Save it as PDF, to be read by OCR.")
    return Document(blocks, gaps=gaps)


def _blocks(parent: Any, page: int, level: int = 0) -> Iterator[Block]:
    for element in parent:
        kind = kind_of(element)
        if kind == "tbl":
            rows = ([*_cells(row, page)] for row in element.iterchildren("{*}tr"))
            yield from table_blocks(spread(rows), page)
        elif kind == "p":
            if text := _text(element):
                yield Block(text, page, level)
        elif kind != "Fallback" and attribute(element.find("*/{*}cNvPr"), "hidden") != "1":
            role = attribute(element.find("{*}nvSpPr/{*}nvPr/{*}ph"), "type")
            if role not in _FURNITURE:
                yield from _blocks(element, page, level or int(role in _TITLES))


def _cells(row: Any, page: int) -> Iterator[Spanning]:
    for cell in row.iterchildren("{*}tc"):
        if not {cell.get("hMerge"), cell.get("vMerge")} & {"1", "true"}:
            text = " ".join(block.text for block in _blocks(cell, page))
            yield Spanning(text, int(cell.get("gridSpan", 1)), int(cell.get("rowSpan", 1)))


def _text(paragraph: Any) -> str:
    parts = []
    for run in paragraph.iterchildren("{*}r", "{*}fld", "{*}br"):
        look = run.find("{*}rPr")
        text = "\n" if kind_of(run) == "br" else run.findtext("{*}t") or ""
        if attribute(look, "strike") in ("", "noStrike"):
            height = float(attribute(look, "baseline").rstrip("%") or 0)
            parts.append(f"{RAISED if height > 0 else LOWERED}{text}{LEVEL}" if height else text)
    return with_shifts("".join(parts)).strip()


def _chart(chart: Any, page: int) -> Iterator[Block]:
    yield from _blocks(chart, page)
    for series in chart.iter("{*}ser"):
        name = " ".join(each.text or "" for each in series.iterfind("{*}tx//{*}v"))
        labels, values = (
            {
                each.get("idx"): each.findtext("{*}v")
                for each in series.iterfind(f"{{*}}{part}//{{*}}pt")
            }
            for part in ("cat", "val")
        )
        is_share = "%" in (series.findtext("{*}val//{*}formatCode") or "")
        for at, value in values.items():
            shown = f"{float(value) * 100:.12g}%" if is_share else value
            yield Block(f"{name} {labels.get(at, '')}: {shown}".strip(), page)
