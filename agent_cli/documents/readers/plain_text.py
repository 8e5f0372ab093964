"""Plain text and Markdown."""

import re

from agent_cli.documents.content import Block, Document
from agent_cli.documents.readers.running_text import Spanning, table_blocks
from agent_cli.documents.readers.wrapping import unwrapped

_HEADING = re.compile(r"(#{1,6})[ \u3000]+(\S.*)")
_BAR = re.compile(r"(?<!\\)\|")
_UNDERLINE = re.compile(r"={3,}|-{3,}")


def read_plain(text: str, *, markdown: bool) -> Document:
    blocks: list[Block] = []
    lines: list[str] = []
    fenced = False

    def end_paragraph() -> None:
        rules = (at for at, line in enumerate(lines[1:-1], 1) if "|" in line and _is_rule(line))
        if markdown and (rule := next(rules, 0)):
            blocks.extend([Block("\n".join(unwrapped(lines[: rule - 1])))] * (rule > 1))
            blocks.extend(table_blocks([*map(_cells, [lines[rule - 1], *lines[rule + 1 :]])]))
        elif len(lines) == 2 and _UNDERLINE.fullmatch(lines[1]):
            blocks.append(Block(lines[0], level=1 if lines[1][0] == "=" else 2))
        elif lines:
            blocks.append(Block("\n".join(unwrapped(lines))))
        lines.clear()

    for line in map(str.rstrip, text.splitlines()):
        fenced ^= line.startswith("```")
        if markdown and not fenced and (heading := _HEADING.fullmatch(line)):
            end_paragraph()
            blocks.append(Block(heading[2].rstrip("# "), level=len(heading[1])))
        elif line:
            lines.append(line)
        else:
            end_paragraph()
    end_paragraph()
    return Document(blocks)


def _cells(line: str) -> list[Spanning]:
    cells = _BAR.split(re.sub(r"^\||(?<!\\)\|$", "", line.strip()))
    return [Spanning(cell.strip().replace("\\|", "|")) for cell in cells]


def _is_rule(line: str) -> bool:
    return "-" in line and not line.strip("-:| ")
