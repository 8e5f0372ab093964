"""Plain text and Markdown."""

import re

from agent_cli.documents.content import Block, Document, row_blocks
from agent_cli.documents.readers.wrapping import unwrapped

_HEADING = re.compile(r"(#{1,6})[ \u3000]+(\S.*)")
_UNDERLINE = re.compile(r"={3,}|-{3,}")


def read_plain(text: str, *, markdown: bool) -> Document:
    blocks: list[Block] = []
    lines: list[str] = []
    fenced = False

    def end_paragraph() -> None:
        if markdown and len(lines) > 2 and "|" in lines[1] and _is_rule(lines[1]):
            rows = (line.strip().strip("|").split("|") for line in [lines[0], *lines[2:]])
            blocks.extend(row_blocks([[cell.strip() for cell in row] for row in rows]))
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


def _is_rule(line: str) -> bool:
    return "-" in line and not line.strip("-:| ")
