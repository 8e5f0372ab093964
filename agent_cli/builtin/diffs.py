"""A unified diff whose cost grows in line with the file."""

import difflib
import re
from itertools import takewhile

_CONTEXT = 3
_MAX_PAIRS = 4_000_000
"""Matching lines is quadratic, so a longer change is shown as one block replaced by another."""


def unified_diff(old: list[str], new: list[str], old_name: str, new_name: str) -> str:
    if old == new:
        return ""
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    start, unshown = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    old, new = old[start : len(old) - unshown], new[start : len(new) - unshown]
    if len(old) * len(new) <= _MAX_PAIRS:
        hunks = list(difflib.unified_diff(old, new, n=_CONTEXT, lineterm=""))[2:]
    else:
        hunks = [f"@@ -1,{len(old)} +1,{len(new)} @@"]
        hunks += [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    return "\n".join([f"--- {old_name}", f"+++ {new_name}", *(_moved(h, start) for h in hunks)])


def _shared(old: list[str], new: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))


def _moved(line: str, by: int) -> str:
    if not line.startswith("@@"):
        return line
    return re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + by), line)
