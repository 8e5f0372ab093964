"""All that a web page shows. A main-text extractor would drop a price list or an address."""

from typing import Any

from lxml import html  # type: ignore[import-untyped]

from agent_cli.documents.content import Block, Document, row_blocks

_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "rt", "rp", "head"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("p", "div", "li", "dt", "dd", "pre", "blockquote", "section", "article", "header"),
    *("footer", "main", "aside", "address", "figcaption", "caption", "summary", "hr", "body"),
    *("table", "tr", "td", "th", "ul", "ol", *_HEADINGS),
}


def read_html(text: str) -> Document:
    # As bytes of a stated encoding, or the page's own declaration would be applied again.
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True)
    root = html.etree.fromstring(text.encode(errors="replace"), parser) if text.strip() else None
    if root is None:
        return Document()
    blocks = _blocks(root)
    title = " ".join((root.findtext("head/title") or "").split())
    if title and not any(block.text == title for block in blocks[:3]):
        blocks.insert(0, Block(title, level=1))
    return Document(blocks)


def _blocks(root: Any) -> list[Block]:
    blocks: list[Block] = []
    parts: list[str] = []

    def end_block(level: int = 0) -> None:
        lines = (" ".join(line.split()) for line in "".join(parts).split("\0"))
        if text := "\n".join(filter(None, lines)):
            blocks.append(Block(text, level=level))
        parts.clear()

    walk = html.etree.iterwalk(root, events=("start", "end", "comment", "pi"))
    for event, element in walk:
        tag = element.tag
        if tag in _BLOCKS:
            end_block(_HEADINGS.get(tag, 0) if event == "end" else 0)
        if event != "start":
            parts.append("" if element is root else element.tail or "")
        elif tag in _UNSEEN:
            walk.skip_subtree()
        elif tag == "table" and _holds_data(element):
            blocks += [block for part in element.findall("caption") for block in _blocks(part)]
            blocks += row_blocks([_cells(row) for row in element.iter("tr")])
            walk.skip_subtree()
        else:
            parts.append("\0" if tag == "br" else element.text or "")
    end_block()
    return blocks


def _holds_data(table: Any) -> bool:
    """And is not there to lay out the page."""
    return next(table.iterdescendants("table", *_HEADINGS), None) is None


def _cells(row: Any) -> list[str]:
    cells = row.iterchildren("td", "th")
    return [" ".join(block.text for block in _blocks(cell)) for cell in cells]
