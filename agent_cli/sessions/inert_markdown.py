"""Markdown from a chat, made safe to open: nothing in it runs, loads or poses as a speaker."""

import re
from typing import TYPE_CHECKING

from agent_cli.context.attachments import fenced

if TYPE_CHECKING:
    from markdown_it.token import Token

_CONTROLS = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
)
_SPEAKER = re.compile(r"(?mi)^[ \t]*(?:#{1,6}[ \t]+(?:user|assistant|system)\b|\*\*\[Tool)")
_WEB_LINK = re.compile(r"(?<=\])\(https?://[\w/.%#?=&~:+,@-]+\)")
# A tag, an image, any other link or its definition, or a backslash that a viewer would drop.
_LIVE = re.compile(r"<[^\s\d=-]|!\[|\][(:]|\\(?:[^\w ]|_|\Z)")
_DEEPEST = 12


def inert(text: str) -> str:
    """Harmless Markdown stays as it is. Any other block is shown as code."""
    from markdown_it import MarkdownIt

    # Viewers differ on these rules, so their marks are left in the text, where we find them.
    rules = ["reference", "html_block", "html_inline", "link", "image", "autolink", "escape"]
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * _DEEPEST}).disable([*rules, "entity"])
    text = _without_controls(text)
    blocks: list[list[Token]] = []
    for token in parser.parse(text):
        if token.level == 0 and token.nesting >= 0:
            blocks.append([])
        blocks[-1].append(token)
    lines = text.split("\n")
    return "\n\n".join(_block(tokens, lines) for tokens in blocks)


def code(text: str) -> str:
    block = fenced(_without_controls(text))
    # Quoted too, for those who read the file as plain text.
    return re.sub(r"(?m)^", "> ", block) if _SPEAKER.search(block) else block


def escaped(text: str) -> str:
    """For a title or a name, on one line."""
    return re.sub(r"[\\`*<\[\]&]", r"\\\g<0>", " ".join(_without_controls(text).split()))


def _block(tokens: list["Token"], lines: list[str]) -> str:
    first = tokens[0]
    source = "\n".join(lines[slice(*first.map or ())]).rstrip()
    if first.type in ("fence", "code_block"):
        # Written anew, as it may never have been closed.
        language = re.match(r"[\w+#-]*", first.info.strip())
        return code(first.content).replace("`\n", f"`{language[0] if language else ''}\n", 1)
    if _SPEAKER.search(source) or any(map(_is_live, tokens)):
        return code(source)
    if first.tag in ("h1", "h2"):
        # Those levels are the title's and the speakers'.
        heading = f"### {' '.join(tokens[1].content.split())}"
        return code(source) if _SPEAKER.search(heading) else heading
    # An indented block would join a list before it, and be read otherwise.
    is_indented = source[:1].isspace() and re.search("[\n\t]", source)
    return code(source) if is_indented else source.lstrip(" ")


def _is_live(token: "Token") -> bool:
    if token.level > _DEEPEST or (token.level and token.tag in ("h1", "h2")):
        return True
    if token.type != "inline":
        return False
    # For a viewer, a table's bar, a backslash or a tag that starts a line may end a code span.
    if re.search(r"\||\\`|\n\s*<", token.content):
        prose = token.content
    else:
        parts = token.children or ()
        prose = "".join(
            "x" if p.type == "code_inline" else p.content or p.markup or "\n" for p in parts
        )
    return bool(_LIVE.search(_WEB_LINK.sub(" ", prose)))


def _without_controls(text: str) -> str:
    return _CONTROLS.sub("", text)
