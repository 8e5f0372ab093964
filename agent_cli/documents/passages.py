"""Cutting a document into passages: whole paragraphs, each with its page and headings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from agent_cli.documents.content import Block
from agent_cli.documents.readers.wrapping import OPENS_ITEM

_SHORT, _LONG = 300, 1800
_LONGEST_TITLE = 80
_SENTENCE_END = re.compile(
    r"(?<=[。！？])(?![」）])|(?<=[a-z0-9)\"”%][.!?])(?<!\b[A-Z][a-z]\.)(?<!^\d\.)"
    r" +(?=[A-Z\"“])|\n",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    heading: str = ""
    """The document's title and the headings above the text."""
    page: int | None = None


def passages_of(blocks: Sequence[Block]) -> Iterator[Passage]:
    first = blocks[0].text.partition("\n")[0] if blocks else ""
    title = first if len(first) <= _LONGEST_TITLE else ""
    above: list[Block] = []
    texts: list[str] = []
    size, page = 0, None

    def passage() -> Passage:
        headings = dict.fromkeys([title, *(block.text[:_LONGEST_TITLE] for block in above)])
        return Passage("\n".join(texts), " > ".join(filter(None, headings)), page)

    only_headings = True
    for block in blocks:
        for piece in _pieces(block.text):
            starts_section = block.level and not only_headings
            # A list stays with the line that opens it.
            is_full = size >= (_LONG if OPENS_ITEM.match(piece) and _opens_list(texts) else _SHORT)
            if texts and (is_full or block.page != page or starts_section):
                yield passage()
                texts, size, only_headings = [], 0, True
            if block.level:
                above = [*(each for each in above if each.level < block.level), block]
            texts.append(piece)
            size, page = size + len(piece), block.page
            only_headings = only_headings and bool(block.level)
    if texts:
        yield passage()


def gathered(lines: Iterable[str], size: int) -> Iterator[str]:
    """Neighbouring lines, joined until they reach `size`."""
    group: list[str] = []
    length = 0
    for line in lines:
        for piece in _pieces(line):
            group.append(piece)
            if (length := length + len(piece) + 1) >= size:
                yield "\n".join(group)
                group, length = [], 0
    if group:
        yield "\n".join(group)


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def _opens_list(texts: list[str]) -> bool:
    opening = next((text for text in reversed(texts) if not OPENS_ITEM.match(text)), "")
    return opening.endswith((":", "："))


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _LONG:
        low, high = start + _LONG // 3, start + _LONG * 2 // 3
        breaks = (text.rfind(mark, low, high) + 1 for mark in ("\n", "。", ". ", " "))
        end = next(filter(None, breaks), high)
        yield text[start:end].strip()
        start = end
    yield text[start:].strip()
