"""Emphasis, code and links within a line that may not have arrived in full.

This departs from CommonMark where that misreads answers: `**「重要」**な` is bold, while `2*3*4`,
`__init__`, `List<T>` and `D:\\tmp\\*.log` stay as they were written.
"""

import re

from agent_cli.ui.markdown.spans import Span
from agent_cli.ui.text import wants_colour

_REACH = 400
"""How far a closing mark is sought. It bounds both the work and how long text is held back."""

_MARK = re.compile(r"[`\\\[]|(?<![A-Za-z0-9*)])\*|(?<![\w/])_|~")
_CLOSED = re.compile(
    r"""
      (?P<ticks>`+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)
    | \*\*\*(?P<bold_italic>[^\s*].*?)(?<=\S)\*\*\*
    | \*\*(?P<bold>(?<!/\*\*)[^\s*].*?|[^\s*/].*?)(?<=\S)\*\*(?!\*)
    | \*(?P<italic>[^\s*./,)].*?)(?<=[^\s*])\*(?![*A-Za-z0-9])
    | _(?P<underscored>[^\s_][^_]*?)(?<=\S)_(?!\w)
    | ~~(?P<strike>\S.*?)(?<=\S)~~
    | \[(?P<label>[^\[\]]+)\]\((?P<address>(?:[^\s()]|\([^\s()]*\))+)\)
    | (?<!\S)\\\*(?P<starred>\w(?:[\w ]*\w)?)\\\*
    | (?<!\S)\\(?P<price>\$[0-9])
    | (?P<kept>\\[*_~])
    """,
    re.VERBOSE,
)
_STILL_OPEN = re.compile(
    r"`.*|\*+(?:[^\s*].*)?|_(?:[^\s_][^_]*_?)?|~(?:~.*)?|\[[^\[\]]*(?:\](?:\(\S*)?)?"
    r"|\\(?:\$|\*(?:\w[\w ]*\\?)?)?"
)
_EMPHASIS = {
    "bold_italic": "bold italic",
    "bold": "bold",
    "italic": "italic",
    "underscored": "italic",
    "strike": "strike",
}


def parse(text: str, style: str = "") -> list[Span]:
    return scan(text, 0, style, complete=True)[0]


def scan(text: str, start: int, style: str, *, complete: bool) -> tuple[list[Span], int]:
    """Read from `start` for as long as later text cannot change the meaning. Say how far."""
    spans: list[Span] = []
    plain_from = position = start
    end = len(text)
    while mark := _MARK.search(text, position):
        at = mark.start()
        closed = _CLOSED.match(text, at, at + _REACH)
        undecided = not complete and len(text) < at + _REACH
        whole = None if closed and closed["kept"] else closed
        if undecided and (whole.end() == end if whole else _STILL_OPEN.fullmatch(text, at)):
            end = at
            break
        position = closed.end() if closed else at + 1
        if closed:
            spans += [(text[plain_from:at], style), *_styled(closed, style)]
            plain_from = position
    return [*spans, (text[plain_from:end], style)], end


def _styled(found: re.Match[str], style: str) -> list[Span]:
    if found["code"]:
        return [(found["code"] if wants_colour() else found[0], f"{style} cyan")]
    # Anywhere else a backslash may be part of a path, a pattern or a command.
    if literal := found["kept"] or found["price"] or (found["starred"] and f"*{found['starred']}*"):
        return [(literal, style)]
    if address := found["address"]:
        # The address is always shown: a label must not disguise where a link leads.
        label = parse(found["label"], f"{style} underline")
        return label if found["label"] == address else [*label, (f" ({address})", style)]
    kind = found.lastgroup or ""
    return parse(found[kind], f"{style} {_EMPHASIS[kind]}")
