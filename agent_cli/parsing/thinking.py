"""Parting a reply's thinking from its prose, with one result however the stream is cut."""

import re
from itertools import count

from agent_cli.parsing.markup import BYTES, GEMMA_QUOTE, NAMESPACE, decode_bytes

_THINK = rf"{NAMESPACE}(?:think(?:ing)?|thoughts?|reasoning)(?::\w{{1,12}})?"
_MARKERS = rf"""
    (?P<open>(?i:<\|?(?:(?:start|begin)_(?:of_)?)?{_THINK}\|?>) | \[THINK(?:ING)?\] | ◁think▷
      | <\|channel>thought | <\|channel\|>analysis<\|message\|> | <\|inner_prefix\|>)
  | (?P<close>(?i:<(?:/\|?|\|/|\|?end_(?:of_)?){_THINK}\|?>) | \[/THINK(?:ING)?\] | ◁/think▷
      | <channel\|> | <\|inner_suffix\|> | \[BEGIN\ FINAL\ RESPONSE\])
  | (?P<frame><\|channel\|>(?:final|commentary)<\|message\|> | <\|(?:start|begin)\|>assistant(?!\ )
      | <\|(?:end|return|content|im_end|eot_id|endoftext|(?:START|END)_(?:RESPONSE|TEXT)
            |(?:begin|end)_of_solution)\|> | <turn\|> | <end_of_turn> | \[END\ FINAL\ RESPONSE\])
  | (?P<wrapper></?(?:answer|response)>) | (?P<bytes>{BYTES})"""
_MARKER_START = r"<[^\s<>][^<>]{2}|\[[A-Z/]{3}|◁"
"""Most brackets fail this, and are spared a try at each marker."""
_TOKEN = re.compile(
    rf"""(?={_MARKER_START}|[`~"\\\n])(?:{_MARKERS}
  | (?P<fence>`{{3,9}}|~{{3,9}}) | (?P<span>``?) | (?P<string>(?<!<\|)") | (?P<line>\n) | \\[\\"]
  | (?P<value></?{NAMESPACE}(?:parameter|arg_value)\b | {GEMMA_QUOTE}))""",
    re.VERBOSE,
)
_TOKEN_START = re.compile(r"[<\[◁`~\\]")
_LONGEST_TOKEN = 48
# Where a marker stands, written as NUL. One that is a part of a sentence is only being mentioned.
_APART = re.compile(r"\n\0(?![.,:、。 ])|[.!?。！？>] ?\0")
_ENDING = re.compile(r"""[^\s(「『“'"]\0(?![.,:)"'”」』、。ぁ-ん])|\w \0[\nA-Z0-9<]|\n ?\0\n""")
# What must come just before quoting for it to open, rather than be a mention.
_LEADS = {
    "fence": re.compile(r"[\n:.。]|  "),
    "span": re.compile(""),
    "string": re.compile(r"[:=\[(,]"),
    "value": re.compile(r"\W\W|[:>\n]"),
}
_QUOTING = ("fence", "span", "string", "line", "value", None)
_MAX_QUOTING = 50_000
"""Following each mark is slow. After this many, the rest of the reply counts as quoted."""


class Sifter:
    def __init__(self) -> None:
        self.thinking: list[str] = []
        self.prose: list[str] = []
        """A new list once a lone closer shows that the old one was thinking."""
        self._pending, self._before, self._is_blank = "", "\n", True
        self.marked = self._is_thinking = self._wrapped = self._mentioned = False
        self._inside: str | None = None
        """The kind of code or of call argument that is open. Markers there are only text."""
        self._token, self._marks = _TOKEN, count()

    def feed(self, piece: str, *, last: bool = False) -> None:
        text, position, added = self._pending + piece, 0, 0
        while token := self._token.search(text, position):
            (start, end), kind = token.span(), token.lastgroup
            # What a marker means depends on the next character, and a fence may yet grow.
            if end == len(text) and not last and _TOKEN_START.match(token[0]):
                break
            position = end
            if kind not in _QUOTING:
                self._add(text[added:start])
                self._add(self._read(kind, token[0], text[end : end + 1]))
                added = end
            elif next(self._marks) > _MAX_QUOTING:
                self._token = re.compile(f"(?={_MARKER_START})(?:{_MARKERS})", re.VERBOSE)
                self._inside = "fence"
            elif kind and not self._is_thinking and (self._inside or kind != "line"):
                before = text[max(added, start - 2) : start]
                self._follow_quoting(kind, token[0], (self._before + before)[-2:])
        held = not last and _TOKEN_START.search(text, max(position, len(text) - _LONGEST_TOKEN))
        end = held.start() if held else len(text)
        self._add(text[added:end])
        self._pending = text[end:]

    def _add(self, text: str) -> None:
        self._before = (self._before + text)[-2:]
        if self._is_thinking:
            self.thinking.append(text)
        elif text := text.lstrip() if self.marked and self._is_blank else text:
            self.prose.append(text)
            self._is_blank = self._is_blank and text.isspace()

    def _read(self, kind: str | None, token: str, after: str) -> str:
        """Act on a token, and return what it leaves in the text."""
        place = f"{self._before}\0{after}"
        if self._inside == "span" and kind == "close" and after != "`" and _APART.search(place):
            self._inside = None  # The backtick was a stray one.
        if self._is_thinking:
            ends = kind == "close" or token.endswith(("<|end|>", "final<|message|>"))
            if not ends or place.endswith(("`\0`", '"\0"')):
                return token
            self._is_thinking = False
        elif kind == "bytes" and self._inside not in ("fence", "span"):
            return decode_bytes(token)
        elif self._inside or not self._take_marker(kind, place):
            return token
        self.prose = [] if self._is_blank else self.prose
        self.marked, self._before = True, "\n"
        return ""

    def _take_marker(self, kind: str | None, place: str) -> bool:
        stands = self._is_blank or bool(_APART.search(place))
        if kind == "open":
            self._is_thinking, self._mentioned = stands, not stands
            return stands
        if kind == "wrapper":
            self._wrapped = self._wrapped or (self.marked and self._is_blank)
            return self._wrapped
        if kind == "close" and self._mentioned and not place.endswith("\n\0\n"):
            self._mentioned = False
            return False
        stands = stands or bool(_ENDING.search(place))
        # A second closer at the very end is a stray one, and what it follows is the answer.
        if stands and kind == "close" and not (self.marked and place.endswith("\0")):
            self.thinking += self.prose
            self.prose, self._is_blank = [], True
        return stands

    def _follow_quoting(self, kind: str, token: str, before: str) -> None:
        if kind == self._inside or (kind == "line" and self._inside in ("span", "string")):
            self._inside = None
        elif not self._inside and kind in _LEADS and not token.startswith("</"):
            self._inside = kind if _LEADS[kind].search(before) else None


def split_thinking(content: str) -> tuple[str, str]:
    """The thinking that a server left in the content, and the rest."""
    sifter = Sifter()
    sifter.feed(content, last=True)
    prose = "".join(sifter.prose)
    return "".join(sifter.thinking).strip(), prose.rstrip() if sifter.marked else prose
