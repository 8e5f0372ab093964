"""Telling a call that was written as text from an answer that only shows one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Literal

from agent_cli.core.messages import ToolCall
from agent_cli.parsing import syntaxes
from agent_cli.parsing.literals import CutOffError, UnreadableError
from agent_cli.parsing.syntaxes import Specs

Fault = Literal["cut_off", "unreadable", "empty"]

# Bounds that keep the work linear in the length of the reply.
_MAX_ATTEMPTS = 8
_MAX_BLOCKS = 64
_LEAD_IN_CHARS = 300

_TAGS = r"""
    <\|?/?(?:minimax:)?(?:tool_?calls?|TOOLCALL|function_calls?)(?:_section)?
        (?:_start|_begin|_end)?\|?>
  | <(?:start|end)_function_call> | <｜tool▁calls?▁(?:begin|end)｜> | \[/?TOOL_CALLS\]
  | <\|(?:python_tag|python_start|START_ACTION|action_start|plugin)\|> | functools(?=\[)
  | (?:<\|start\|>assistant\ ?)?(?:<\|channel\|>(?:commentary|analysis)\ ?)(?=to=)
  | <\|start\|>assistant\ (?=to=)
  | ```tool_(?:code|calls?)
"""
_SELF_OPENING = r"(?=<function=|<function\ name=|<invoke\ name=)"
_FILLER = re.compile(
    rf"(?:[\s,;]|{_TAGS}|</function>|<\|\w{{1,20}}\|>|```(?:json|python|xml)?|(?<=[}}\]])[}}\]])*+",
    re.VERBOSE,
)
_CALL_KEYS = "|".join(
    syntaxes.NAME_KEYS + syntaxes.ARGUMENT_KEYS + syntaxes.LIST_KEYS + syntaxes.ENVELOPE_KEYS
)
_EXAMPLE = re.compile(
    r"\b(?:examples?|e\.g|for instance|samples?|illustrat\w+|looks? like|like (?:this|so)|would"
    r"|you (?:can|could|might)|syntax|format|template)\b|例えば|たとえば|例[：:はでをと]|のように",
    re.IGNORECASE,
)
_ANNOUNCEMENT = re.compile(
    r"\b(?:I(?:'ll|’ll| will| need to|'m going to| am going to| should)|let me|let's|calling"
    r"|checking|looking|one moment)\b"
    r"|(?:調べ|確認し|呼び出し|取得し|計算し|実行し|使い)ま(?:す|しょう)",
    re.IGNORECASE,
)
_ASKS_TO_SEE = re.compile(
    r"\b(?:without|don't|do not) (?:actually )?(?:run|call|execut)\w* (?:it|any|the tool)"
    r"|\b(?:example|sample) (?:of )?(?:an? )?(?:tool|function) call|\bcall (?:would )?looks? like"
    r"|実行(?:せず|しないで)|呼び出しの例",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Extraction:
    text: str
    """What is left for the user."""
    calls: tuple[ToolCall, ...] = ()
    fault: Fault | None = None


def opening_pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Matches where a call may begin: at a tag, or at a line that looks like one."""
    return _opening_pattern(tuple(names))


@lru_cache(maxsize=8)
def _opening_pattern(names: tuple[str, ...]) -> re.Pattern[str]:
    name = "|".join(map(re.escape, names)) or "(?!)"
    return re.compile(
        rf"""(?:```\w{{0,8}}\n)?(?P<tag>{_TAGS}|{_SELF_OPENING})
          | (?:^[ ]{{0,4}}|(?<=[:.。：])[ ]?)(?:```(?:json|python)?\s{{0,8}})?
            (?=\[?\s{{0,12}}\{{\s{{0,12}}["']?(?:{_CALL_KEYS})["']?\s?:)
          | ^(?:```(?:python)?\n)?
            (?=\[?(?:print\()?(?:default_api\.|functions\.)?(?:{name})\(|Action:\ (?:{name})\s)""",
        re.VERBOSE | re.MULTILINE,
    )


def extract(text: str, specs: Specs, question: str = "", *, thought: bool = False) -> Extraction:
    """`thought`: the text is the model's thinking, where only a call at the very end counts."""
    if _ASKS_TO_SEE.search(question):
        return Extraction(text)
    for opening in islice(opening_pattern(specs).finditer(text), _MAX_ATTEMPTS):
        before = text[: opening.start()]
        tagged = opening["tag"] is not None
        if _is_quoted(before) or (not thought and _EXAMPLE.search(before[-_LEAD_IN_CHARS:])):
            continue
        try:
            calls, after = _read_blocks(text, opening.start(), specs)
        except UnreadableError as error:
            if _is_broken_call(text, opening, specs, error):
                fault: Fault = "cut_off" if isinstance(error, CutOffError) else "unreadable"
                return Extraction(before.rstrip(), fault=fault)
            continue
        if not tagged and not (calls and all(bare_name(call.name) in specs for call in calls)):
            continue
        if not after if thought else _is_meant(before, after, tagged=tagged):
            repair = "read from the model's thinking" if thought else "read from text"
            return Extraction(before.rstrip(), tuple(replace(c, repairs=(repair,)) for c in calls))
    return Extraction(text)


def bare_name(name: str) -> str:
    """The name without control tokens or a namespace that the model's template put around it."""
    name = re.sub(r"^(?:\s|<[^<>]{1,30}>|\[TOOL_CALLS\])+", "", name)
    name = re.split(r"[<\[(]|:\d+$", name, maxsplit=1)[0].strip(" \n\"'`")
    return re.sub(r"^(?:to=)?(?:functions|default_api|tools?|call)[.:]", "", name)


def _read_blocks(text: str, position: int, specs: Specs) -> tuple[list[ToolCall], str]:
    """The calls that follow one another from `position`, and the prose after them."""
    calls: list[ToolCall] = []
    for block in range(_MAX_BLOCKS):
        filler = _FILLER.match(text, position)
        start = filler.end() if filler else position
        if start == len(text) and not block:
            raise CutOffError("nothing follows the tag")
        try:
            found, position = syntaxes.read_calls(text, start, specs)
        except UnreadableError as error:
            if not block or isinstance(error, CutOffError):
                raise
            return calls, text[start:]
        calls += found
    raise UnreadableError("too many calls")


def _is_quoted(before: str) -> bool:
    return before.count("```") % 2 == 1 or before.rpartition("\n")[2].count("`") % 2 == 1


def _is_meant(before: str, after: str, *, tagged: bool) -> bool:
    announced = bool(_ANNOUNCEMENT.search(before[-_LEAD_IN_CHARS:]))
    if _EXAMPLE.search(after[:_LEAD_IN_CHARS]):
        return False
    if not before.strip():
        # After a tagged call, small models go on to make up its result.
        return tagged or not after or bool(_ANNOUNCEMENT.search(after[:_LEAD_IN_CHARS]))
    return announced or (tagged and not after)


def _is_broken_call(
    text: str, opening: re.Match[str], specs: Specs, error: UnreadableError
) -> bool:
    before, head = text[: opening.start()], text[opening.end() : opening.end() + _LEAD_IN_CHARS]
    names_tool = any(name in head for name in specs)
    if opening["tag"] is not None:
        return names_tool or not before.strip() or isinstance(error, CutOffError)
    cut_off = isinstance(error, CutOffError)
    looks_like_json = head.lstrip("[ \n").startswith("{") and '"description"' not in head
    return names_tool and (cut_off or looks_like_json) and _is_meant(before, "", tagged=False)
