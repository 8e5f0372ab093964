"""All that a web page shows. A main-text extractor would drop a price list or an address."""

import re
from typing import Any

from lxml import html  # type: ignore[import-untyped]

from agent_cli.documents.content import Block, Document, Sheet
from agent_cli.documents.readers.running_text import (
    LEVEL,
    LOWERED,
    RAISED,
    Spanning,
    spread,
    table_blocks,
    with_shifts,
)

_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "rt", "rp", "head"}
_STRUCK = {"del", "s", "strike"}
_WITHDRAWN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.IGNORECASE)
_SHIFTS = {"sup": RAISED, "sub": LOWERED}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("p", "div", "li", "dt", "dd", "pre", "blockquote", "section", "article", "header"),
    *("footer", "main", "aside", "address", "figcaption", "caption", "summary", "hr", "body"),
    *("table", "tr", "td", "th", "ul", "ol", *_HEADINGS),
}


def read_html(text: str) -> Document:
    root = _shown(text)
    if root is None:
        return Document()
    blocks = _blocks(root)
    title = " ".join((root.findtext("head/title") or "").split())
    if title and not any(block.text == title for block in blocks[:3]):
        blocks.insert(0, Block(title, level=1))
    return Document(blocks)


def read_html_sheets(text: str) -> Document:
    """For the pages that banks and shops export under the name of a workbook."""
    root, sheets = _shown(text), []
    tables = [] if root is None else list(filter(_holds_data, root.iter("table")))
    for number, table in enumerate(tables, 1):
        grid = _grid(table)
        rows = [[cell.text if cell.across and cell.down else "" for cell in row] for row in grid]
        merged = [
            ((top, left), (top + cell.down - 1, left + cell.across - 1))
            for top, row in enumerate(grid)
            for left, cell in enumerate(row)
            if cell.across * cell.down > 1
        ]
        sheets.append(Sheet(f"Table {number}", rows, merged))
    return Document(sheets=sheets)


def _shown(text: str) -> Any:
    """The page's tree, less what is hidden or struck out, and with its lists numbered."""
    # As bytes of a stated encoding, or the page's own declaration would be applied again.
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True)
    root = html.etree.fromstring(text.encode(errors="replace"), parser) if text.strip() else None
    if root is None:
        return None
    withdrawn = _withdrawn_selectors("".join(each.text or "" for each in root.iter("style")))
    marked = "body//*[@hidden or @style or @class or @id or self::del or self::s or self::strike]"
    for element in root.xpath(marked):
        names = {f"#{element.get('id')}", *(f".{n}" for n in element.get("class", "").split())}
        if (
            element.tag in _STRUCK
            or "hidden" in element.attrib
            or _WITHDRAWN.search(element.get("style", ""))
            or withdrawn & {*names, *(f"{element.tag}{name}" for name in names)}
        ):
            # A cell keeps its place in the row.
            element.clear(keep_tail=True)
    for numbered in root.iter("ol"):
        number = _count(numbered, "start") - 1
        for item in numbered.iterchildren("li") if numbered.get("type", "1") == "1" else ():
            number = _count(item, "value", number + 1)
            first = item[0] if len(item) and not (item.text or "").strip() else item
            if item.text_content().strip():
                first.text = f"{number}. {first.text or ''}"
    return root


def _withdrawn_selectors(css: str) -> set[str]:
    """Of the rules that hold on every screen."""
    found, depth, selectors = set(), 0, ""
    for piece in re.finditer(r"([^{}]*)([{}]|$)", re.sub(r"(?s)/\*.*?(?:\*/|$)|<!--", "", css)):
        if piece[2] == "}" and depth == 1 and _WITHDRAWN.search(piece[1]):
            found |= {selector.strip() for selector in selectors.split(",")}
        selectors = piece[1]
        depth = max(0, depth + (1 if piece[2] == "{" else -1))
    return found


def _blocks(root: Any) -> list[Block]:
    blocks: list[Block] = []
    parts: list[str] = []

    def end_block(level: int = 0) -> None:
        lines = (" ".join(line.split()) for line in with_shifts("".join(parts)).split("\0"))
        if text := "\n".join(filter(None, lines)):
            blocks.append(Block(text, level=level))
        parts.clear()

    walk = html.etree.iterwalk(root, events=("start", "end", "comment", "pi"))
    for event, element in walk:
        tag = element.tag
        if tag in _BLOCKS:
            end_block(_HEADINGS.get(tag, 0) if event == "end" else 0)
        if event != "start":
            parts += [LEVEL * (tag in _SHIFTS), "" if element is root else element.tail or ""]
        elif tag in _UNSEEN:
            walk.skip_subtree()
        elif tag == "table" and _holds_data(element):
            blocks += [block for part in element.findall("caption") for block in _blocks(part)]
            blocks += table_blocks(_grid(element))
            walk.skip_subtree()
        else:
            parts += [_SHIFTS.get(tag, ""), "\0" if tag == "br" else element.text or ""]
    end_block()
    return blocks


def _holds_data(table: Any) -> bool:
    """And is not there to lay out the page."""
    return next(table.iterdescendants("table", *_HEADINGS), None) is None


def _grid(table: Any) -> list[list[Spanning]]:
    return spread([*map(_cell, row.iterchildren("td", "th"))] for row in table.iter("tr"))


def _cell(cell: Any) -> Spanning:
    text = " ".join(block.text for block in _blocks(cell))
    return Spanning(text, _count(cell, "colspan") or 1, _count(cell, "rowspan") or 65_534)


def _count(element: Any, name: str, default: int = 1) -> int:
    value = element.get(name, "").strip()
    return int(value) if value.isdecimal() and len(value) < 9 else default
