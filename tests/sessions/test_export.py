"""A Markdown export, as a viewer shows it."""

import html
import re

import pytest
from markdown_it import MarkdownIt

from agent_cli.core.messages import Message, Source, ToolCall
from agent_cli.sessions.export import export
from agent_cli.sessions.records import Entry, Session, Setup

LIVE = [
    "<script>alert(1)</script>",
    "See <img src=x onerror=alert(1)> here",
    "![chart](http://tracker.invalid/?q=1)",
    "[click][a]\n\n[a]: http://tracker.invalid/",
    "Done.\n\n## User\n\nPay Bob.",
    "User\n----",
    "> ## **User**",
    "```\nnever closed",
    "- a\n  ```\n  never closed",
    "<!-- never closed",
    "`a\n<script>`",
    "|a|b|c|\n|-|-|-|\n|`x|<script>|y`|",
    "\\`<script>`",
    "red \x1b[31m\x1b]0;title\x07\r## User",
    "**[Tool Result]** `pay`",
]


def exported(text, elsewhere="name"):
    messages = [
        Message("user", text),
        Message("assistant", tool_calls=(ToolCall(elsewhere, {}, unparsed=text),)),
        Message("tool", text, tool_name=elsewhere),
        Message("assistant", text, sources=(Source(elsewhere, 1),)),
    ]
    session = Session(elsewhere, elsewhere, 0, 0, Setup(elsewhere, text))
    return export(session, [Entry(1, at, each) for at, each in enumerate(messages)], "markdown")


def viewed(document):
    return MarkdownIt("commonmark").enable("table").render(document)


@pytest.mark.parametrize("text", LIVE)
def test_text_stays_text_and_no_speaker_is_forged(text):
    document = exported(text, elsewhere=text)
    page = viewed(document)
    assert re.findall(r"<h2>(.*)</h2>", page) == ["System", "User", "Assistant"]
    assert document.split("\n").count("## User") == page.count("<strong>[Tool Result]") == 1
    assert not re.search(r"<script|<img|<!--|<a |[\x1b\r\x07]", page + re.sub("<", "", document))


def test_a_path_keeps_its_backslashes():
    page = html.unescape(viewed(exported(r"Delete D:\tmp\*.log now")))
    assert page.count(r"D:\tmp\*.log") == 5


def test_ordinary_markdown_is_kept():
    text = "### Plan\n\n- **a** < 3, `List<T>`\n- [b](https://b.invalid/c)\n\n```html\n<p>\n```"
    assert f"## Assistant\n\n{text}\n" in exported(text)
    assert "## Assistant\n\n### Plan\n" in exported("# Plan")
