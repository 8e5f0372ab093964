"""Syntax colours for a code block, a line at a time."""

from functools import cache, lru_cache
from typing import Any

from agent_cli.ui.markdown.spans import Span
from agent_cli.ui.text import wants_colour

_LONGEST_LINE = 500
_LONGEST_CONTEXT = 2000
_STYLES = {
    "Token.Comment": "dim",
    "Token.Keyword": "magenta",
    "Token.Operator.Word": "magenta",
    "Token.Literal.String": "green",
    "Token.Literal.Number": "cyan",
    "Token.Name.Builtin": "cyan",
    "Token.Name.Tag": "cyan",
    "Token.Name.Function": "bold",
    "Token.Name.Class": "bold",
    "Token.Generic.Inserted": "green",
    "Token.Generic.Deleted": "red",
}
_SPANS_LINES = ("Token.Literal.String", "Token.Comment.Multiline")


class Highlighter:
    def __init__(self, language: str) -> None:
        self._lexer = _lexer_for(language.lower()) if language and wants_colour() else None
        self._context = ""
        """Earlier lines, kept only while a string or comment that began in them is open."""

    def colour(self, line: str) -> list[Span]:
        if self._lexer is None or len(line) > _LONGEST_LINE:
            return [(line, "")]
        source = f"{self._context}{line}\n"
        spans, position, last = [], 0, None
        for last, text in self._lexer.get_tokens(source):
            own = text[max(0, len(self._context) - position) :]
            spans.append((own.rstrip("\n"), _style_of(last)))
            position += len(text)
        still_open = str(last).startswith(_SPANS_LINES) and len(source) < _LONGEST_CONTEXT
        self._context = source if still_open else ""
        # Some lexers drop or rewrite text that they do not expect.
        return spans if "".join(text for text, _ in spans) == line else [(line, "")]


@lru_cache(maxsize=32)
def _lexer_for(language: str) -> Any:
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


@cache
def _style_of(token: object) -> str:
    return next((style for kind, style in _STYLES.items() if str(token).startswith(kind)), "")
