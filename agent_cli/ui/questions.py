"""Questions for the user. Only keys typed at a terminal after the question count as an answer."""

import json
import os
import re
import sys
import unicodedata
from typing import Any

from agent_cli.core.toolkit import Review
from agent_cli.tools.approval import ApprovalRequest, Decision
from agent_cli.ui import keyboard, live_row
from agent_cli.ui.say import say
from agent_cli.ui.text import can_draw, fitted, format_call, printable, strip_controls, tint

_YES = ("y", "yes", "はい")
_NO = ("n", "no", "いいえ")
_CHOICES = "[y]es, [N]o, no with a [r]eason, [a]lways in this chat, [e]dit"
_DIFF_COLOURS = {"+": "added", "-": "removed", "@": "info"}


def can_ask() -> bool:
    if not sys.stderr.isatty():
        return False
    try:
        with keyboard.opened():
            return True
    except OSError:
        return False


def confirm(question: str, *, default: bool = False) -> bool:
    """`default` is what Enter alone means. With no terminal, or at Ctrl-D, the answer is no."""
    if not can_ask():
        return False
    with live_row.paused():
        while (typed := _ask(f"{question} {'[Y/n]' if default else '[y/N]'}")) is not None:
            word = _word(typed)
            if word in (*_YES, *_NO, ""):
                return word in _YES if word else default
            say("Type y or n.")
    return False


def approve(request: ApprovalRequest) -> Decision:
    """Show the whole call as it will run, and ask what to do with it."""
    if not can_ask():
        return Decision(approved=False)
    with live_row.paused():
        print(f"Approve {format_call(request.call)}", file=sys.stderr)
        _show_review(request.review)
        while (decision := _decide(request)) is None:
            pass
        return decision


def _show_review(review: Review) -> None:
    if review.preview:
        lines = review.preview.removesuffix("\n").split("\n")
        for line in lines:
            kind = _DIFF_COLOURS.get(line[:1], "") if review.preview_kind == "diff" else ""
            # The margin keeps a preview from passing for a question of ours.
            margin = "  $ " if review.preview_kind == "command" else "  "
            print(margin + tint(printable(line), kind, sys.stderr), file=sys.stderr)
    if review.concern:
        say(review.concern, "warning")


def _decide(request: ApprovalRequest) -> Decision | None:
    """None means that the question should be asked again."""
    more = ", this tool [o]nly reads" * request.may_only_read
    typed = _ask(f"Run it? {_CHOICES}{more}:") or ""
    word, reason = [*typed.split(maxsplit=1), "", ""][:2]
    word = _word(word)
    if word in ("r", "reason"):
        return Decision(approved=False, reason=reason or _edit_line("Reason for the model:"))
    if word in (*_NO, ""):
        return Decision(approved=False, reason=reason)
    # "yes, but not that file" is no plain yes.
    if word in (*_YES, "a", "always") and not reason:
        return Decision(approved=True, always=word not in _YES)
    if word == "o" and request.may_only_read and not reason:
        return Decision(approved=True, only_reads=True)
    if word in ("e", "edit"):
        edited = _edit_arguments(request.call.arguments)
        return None if edited is None else Decision(approved=True, arguments=edited)
    say("Type y, n, r, a or e.")
    return None


def _edit_arguments(arguments: dict[str, Any]) -> dict[str, Any] | None:
    draft = json.dumps(arguments, ensure_ascii=False)
    while draft := _edit_line("Arguments (JSON):", draft):
        try:
            edited = json.loads(draft)
        except ValueError as error:
            say(f"That is not JSON: {error}. Correct it, or empty the line to go back.", "warning")
            continue
        if isinstance(edited, dict):
            return edited
        say('The arguments must be one object, such as {"name": "value"}.', "warning")
    return None


def _edit_line(question: str, draft: str = "") -> str:
    if not can_draw(sys.stderr):
        return _ask(question) or ""
    from agent_cli.ui.edit_line import edit_line

    return edit_line(f"{question} ", draft).strip()


def _ask(question: str) -> str | None:
    """None at the end of input."""
    with keyboard.opened() as keys, keyboard.line_mode(keys, on=True):
        keyboard.discard_typed(keys)
        print(fitted(printable(question), sys.stderr), end=" ", file=sys.stderr, flush=True)
        typed = b""
        try:
            typed = os.read(keys, 65536)
        finally:
            if not typed.endswith(b"\n"):
                print(file=sys.stderr)
    if not typed.endswith(b"\n"):
        return None
    return strip_controls(typed.decode(sys.stderr.encoding, "replace")).strip()


def _word(typed: str) -> str:
    return re.sub(r"[,.:、。]$", "", unicodedata.normalize("NFKC", typed).casefold())
