"""Telling a call that was written as text from an answer that only shows one."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from agent_cli.core.messages import ToolCall
from agent_cli.parsing.coerce import mend_call
from agent_cli.parsing.literals import CutOffError, NoValueError
from agent_cli.parsing.markup import CALL_TAG, INVOKE
from agent_cli.parsing.quoted import is_quoted
from agent_cli.parsing.syntaxes import CALL_KEYS, Read, Specs, end_of_data, read_calls

Fault = Literal["cut_off", "unreadable", "empty", "stopped"]

# Bounds that keep the work linear in the length of the reply.
_MAX_ATTEMPTS, _MAX_BLOCKS, _HEAD_CHARS = 16, 64, 300

_IN_ANY_CALL = re.compile(r"[<\[{(`]|Action: ")
# These two are compiled on first use, which most runs never reach.
_FILLER = rf"""(?x)(?:[\s,;]|{CALL_TAG}|</[^<>]{{1,30}}>|<\|\w{{1,20}}\|>|```(?:json|python|xml)?
          |(?<=[}}\])])[}}\]])*+"""
_RESULT_TAG = r"(?i)[<\[][|｜]?(?:tool|function)[_▁](?:response|result|output)"


class Extraction(NamedTuple):
    text: str
    """What is left for the user."""
    calls: tuple[ToolCall, ...] = ()
    fault: Fault | None = None


def find_opening(text: str, start: int, names: tuple[str, ...]) -> re.Match[str] | None:
    """Where a call may begin: at a tag, or at a line or a sentence that looks like one."""
    # The pattern is slow to compile, and plain prose has no need of it.
    return _opening(names).search(text, start) if _IN_ANY_CALL.search(text, start) else None


@lru_cache(maxsize=8)
def _opening(names: tuple[str, ...]) -> re.Pattern[str]:
    name, keys = "|".join(map(re.escape, names)) or "(?!)", "|".join(CALL_KEYS)
    return re.compile(
        # The first line changes no match. It spares the rest a try at most places.
        rf"""(?!(?<=[^\n:.!。：！])(?![<\[][^<>\[]{{4}}|```|fun))(?:
            (?P<tag>{CALL_TAG}|(?={INVOKE})(?!<(?:tool|function)\ name=(?!.?(?:{name})\b)))
          | ```\w{{0,8}}\n(?={CALL_TAG}|{INVOKE})
          | (?:^[ ]{{0,4}}|(?<=[:.!。：！])[ ]?)(?:```(?:json|python)?\s{{0,8}})?
            (?=\[?+\s{{0,12}}+\{{\s{{0,12}}["']?(?:{keys})["']?\s?:|call:(?:{name})[{{(])
          | ^(?:```(?:python)?\n)?(?P<code>)(?=Action:\ (?:{name})\s
              |\[?(?:print\()?(?:default_api\.|functions\.)?(?:{name})(?:[({{]|\[ARGS|<arg_key)))""",
        re.VERBOSE | re.MULTILINE,
    )


def extract(
    text: str, specs: Specs, sources: Sequence[str] = (), asked: str = "", *, thought: bool = False
) -> Extraction:
    """`thought`: the text is the model's thinking, where only a call at the very end counts."""
    found, position, end = Extraction(text), 0, 0
    for _ in range(_MAX_ATTEMPTS):
        opening = find_opening(text, position, tuple(specs))
        # After a tagged call, small models go on to make up its result, and then act on that.
        if not opening or (found.calls and re.search(_RESULT_TAG, text[end : opening.start()])):
            break
        before, position = text[: opening.start()], max(opening.end(), opening.start() + 1)
        prose, tagged = found.text if found.calls else before.rstrip(), opening["tag"] is not None
        if _is_in_code(text[end : opening.start()]) or (found.calls and not tagged):
            continue
        is_bare = not tagged and text.startswith(("{", "["), opening.end())
        if is_bare and (past := end_of_data(text, opening.end(), specs)):
            position = past
            continue
        try:
            calls, position = _read_blocks(text, opening.start(), specs)
        except NoValueError as error:
            cut_off = isinstance(error, CutOffError)
            if _is_broken_call(opening, specs, sources, cut_off=cut_off):
                return Extraction(prose, fault="cut_off" if cut_off else "unreadable")
            continue
        end, after, mended = position, text[position:], [mend_call(c, specs) for c in calls]
        if not tagged and not (calls and all(call.name in specs for call in mended)):
            continue
        seen = all(_has_known_values(call, specs, [asked, *sources]) for call in mended)
        meant = not after if thought else _is_meant(opening, after, seen=seen)
        own = [call for call in calls if not is_quoted(call, sources, specs)]
        if meant and (own or not calls):
            found = Extraction(prose, (*found.calls, *own))
    return found


def _read_blocks(text: str, position: int, specs: Specs) -> Read:
    """The calls that follow one another from `position`, and where the prose goes on."""
    calls: list[ToolCall] = []
    for block in range(_MAX_BLOCKS):
        filler = re.compile(_FILLER).match(text, position)
        start = filler.end() if filler else position
        if start == len(text) and not block:
            raise CutOffError("nothing follows the tag")
        try:
            found, position = read_calls(text, start, specs)
        except NoValueError as error:
            if not block or isinstance(error, CutOffError):
                raise
            return calls, start
        calls += found
    raise NoValueError("too many calls")


def _is_in_code(before: str) -> bool:
    line = before.rpartition("\n")[2]
    fences = before.count("```") % 2 or before.count("~~~") % 2
    return bool(fences or line.replace("``", "`").count("`") % 2 or line.startswith("> "))


def _stands_apart(before: str) -> bool:
    """Whether what comes next is no part of a sentence, and is not held up by a colon."""
    ended = before.rstrip(" ").endswith(tuple("\n.!?。！？…"))
    return not before.strip() or (ended and not before.rstrip().endswith((":", "：")))


def _is_meant(opening: re.Match[str], after: str, *, seen: bool) -> bool:
    """A model that calls stops to wait for the result. One that explains goes on."""
    before = opening.string[: opening.start()]
    if opening["tag"] is not None:
        goes_on = after and not (re.match(_RESULT_TAG, after) or after.rstrip().endswith("call>"))
        return not goes_on or _stands_apart(before)
    if after or not before.strip():
        return not after
    # An example comes in a fence or after a colon. It has made-up values, or is source code.
    return ("```" not in opening[0] and _stands_apart(before)) or (seen and opening["code"] is None)


def _has_known_values(call: ToolCall, specs: Specs, said: Sequence[str]) -> bool:
    required = specs[call.name].parameters.get("required", ()) if call.name in specs else ()
    given = [call.arguments.get(key) for key in required]
    values = [item for value in given for item in (value if isinstance(value, list) else [value])]
    chat = "\n".join(said).casefold()
    return all(str(value).casefold() in chat for value in values[:_MAX_BLOCKS])


def _is_broken_call(
    opening: re.Match[str], specs: Specs, sources: Sequence[str], *, cut_off: bool
) -> bool:
    before = opening.string[: opening.start()]
    head = opening.string[opening.end() : opening.end() + _HEAD_CHARS].strip()
    if head and any(head.removesuffix("```").rstrip() in source for source in sources):
        return False
    names_tool = any(name in head for name in specs)
    is_data = head.lstrip("[ \n").startswith(("{", "<", "call:")) and '"description"' not in head
    if opening["tag"] is not None:
        apart = _stands_apart(before) or before.endswith("\n")
        return not before.strip() or ((cut_off or names_tool) and (is_data or apart))
    return names_tool and (cut_off or is_data) and _is_meant(opening, "", seen=cut_off)
