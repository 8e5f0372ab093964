"""Questions for the user. Only keys typed at a terminal after the question count as an answer."""

import json
import os
import re
import sys
import unicodedata
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from agent_cli.core.labels import label, relabel
from agent_cli.core.toolkit import Review
from agent_cli.tools.approval import ApprovalRequest, Decision
from agent_cli.ui import keyboard, live_row
from agent_cli.ui.say import say
from agent_cli.ui.text import can_draw, fitted, format_call, printable, strip_controls, tint

YES = ("y", "yes", "はい")
NO = ("n", "no", "いいえ")
# What the same keys give while a Japanese IME is on.
_KANA = {"あ": "a", "え": "e", "お": "o", "ん": "n", "の": "no", "いぇs": "yes"}
_DIFF_COLOURS = {"+": "added", "-": "removed", "@": "info"}

meanwhile: ContextVar[Callable[[], None]] = ContextVar("meanwhile", default=lambda: None)
"""Starts whatever can be done while the person reads an approval."""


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
            word = answer_word(typed)
            if word in (*YES, *NO, ""):
                return word in YES if word else default
            say(label("type y or n"))
    return False


def approve(request: ApprovalRequest) -> Decision:
    """Show the whole call as it will run, and ask what to do with it."""
    if not can_ask():
        return Decision(approved=False)
    with live_row.paused():
        print(label("approve", call=format_call(request.call)), file=sys.stderr)
        _show_review(request.review)
        meanwhile.get()()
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
        say(relabel(review.concern), "warning")


def _decide(request: ApprovalRequest) -> Decision | None:
    """None means that the question should be asked again."""
    typed = _ask(label("run it", more=label("only reads") * request.may_only_read)) or ""
    word, reason = [*re.split(r"\s+|(?<=[、，。])\s*", typed, maxsplit=1), ""][:2]
    word = answer_word(word)
    if word in ("r", "reason"):
        return Decision(approved=False, reason=reason or _edit_line(label("reason")))
    if word in (*NO, ""):
        return Decision(approved=False, reason=reason)
    # "yes, but not that file" is no plain yes.
    if word in (*YES, "a", "always") and not reason:
        return Decision(approved=True, always=word not in YES)
    if word == "o" and request.may_only_read and not reason:
        return Decision(approved=True, only_reads=True)
    if word in ("e", "edit"):
        edited = _edit_arguments(request.call.arguments)
        return None if edited is None else Decision(approved=True, arguments=edited)
    say(label("type a choice"))
    return None


def _edit_arguments(arguments: dict[str, Any]) -> dict[str, Any] | None:
    draft = json.dumps(arguments, ensure_ascii=False)
    while draft := _edit_line(label("arguments"), draft):
        try:
            edited = json.loads(draft)
        except ValueError as error:
            say(label("not json", error=error), "warning")
            continue
        if isinstance(edited, dict):
            return edited
        say(label("not an object"), "warning")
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


def answer_word(typed: str) -> str:
    """In its plain form, whatever the width, the letter case or the input method."""
    word = unicodedata.normalize("NFKC", typed).casefold()
    return _KANA.get(word) or re.sub(r"[,.:、。]$", "", word)
