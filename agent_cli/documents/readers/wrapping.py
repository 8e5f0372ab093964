"""Joining the lines that a page's width broke, and no others."""

import re
from collections.abc import Sequence

UNSPACED = "\u0e00-\u0eff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
"""The letters of scripts that put no space between words, for a character class."""
_UNSPACED = re.compile(f"[{UNSPACED}、，）」]")
OPENS_ITEM = re.compile(r"[-*•・●■※]|\(?\w{1,2}[.)）、](?!\d)")
SOFT_HYPHEN = "\xad"
_NARROWEST_FULL_LINE = 36


def unwrapped(lines: Sequence[str]) -> list[str]:
    if len(lines) < 2:
        return [line.replace(SOFT_HYPHEN, "") for line in lines]
    widths = [_width(line) for line in lines]
    # Not the widest, which may be a footer in small print.
    full = max(_NARROWEST_FULL_LINE, 0.75 * sorted(widths)[len(widths) * 9 // 10])
    paragraphs = [[lines[0]]]
    for before, width, line in zip(lines, widths, lines[1:], strict=False):
        joint = _joint(before, line.lstrip()) if width >= full else None
        joint = "" if before.endswith(SOFT_HYPHEN) else joint
        if joint is None:
            paragraphs.append([line])
        else:
            paragraphs[-1] += [joint, line.lstrip()]
    return ["".join(parts).replace(SOFT_HYPHEN, "") for parts in paragraphs]


def _joint(before: str, line: str) -> str | None:
    """What stands between a full line and the next, or None where a sentence or a row ended."""
    last = before[-1]
    if last in ".!?:。！？" or " | " in before or " | " in line:
        return None
    if _UNSPACED.match(last) or _UNSPACED.match(line):
        return None if line[0] in "-*•・●■※" else ""
    if not OPENS_ITEM.match(line) and (line[0].islower() or last.islower() or last == ","):
        return " "
    return None


def _width(line: str) -> int:
    """A wide character has three bytes, and takes two columns."""
    return (len(line) + len(line.encode(errors="replace"))) // 2
