import random
import re

import pytest
from rich.cells import cell_len

from agent_cli.ui.markdown import inline
from agent_cli.ui.markdown.blocks import Renderer
from agent_cli.ui.markdown.code import Highlighter
from agent_cli.ui.text import strip_controls

FRAGMENTS = [
    *(
        "word ",
        "a",
        " ",
        "  ",
        "\n",
        "\n",
        "\n\n",
        "\t",
        "x" * 50,
        "日本語",
        "、",
        "。",
        "「",
        "」",
    ),
    *(
        "*",
        "**",
        "***",
        "_",
        "`",
        "``",
        "~~",
        "~",
        "\\",
        "[",
        "]",
        "(",
        ")",
        "](u)",
        "|",
        "e\u0301",
    ),
    *("\n# ", "\n- ", "\n1. ", "\n> ", "\n---", "\n```", "\n```python\n", "\n|a|b|\n|-|-|\n", "7"),
]


def styled(*pieces, width=40):
    renderer, rows = Renderer(width), []
    for piece in pieces:
        rows += renderer.feed(piece)
        renderer.open_row()
    return rows + renderer.finish()


def plain(source, width=40):
    return [strip_controls(row) for row in styled(source, width=width)]


@pytest.mark.parametrize(
    ("source", "marked"),
    [
        ("**「重要」**な点", [("「重要」", "bold")]),
        ("これは**大事。**です", [("大事。", "bold")]),
        ("a *b* _c_ ~~d~~", [("b", "italic"), ("c", "italic"), ("d", "strike")]),
        ("***both***", [("both", "bold italic")]),
        ("**a `b`**", [("a ", "bold"), ("b", "bold cyan")]),
        ("`**raw**`", [("**raw**", "cyan")]),
    ],
)
def test_emphasis(source, marked):
    spans = inline.parse(source)
    assert [(text, style.strip()) for text, style in spans if text and style] == marked


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and 2**10 or 3**2",
        "a * b * c",
        "__init__ snake_case_name",
        "List<String> &amp; <b>",
        "[/etc/passwd] [bold]x[/bold]",
        "*.py and *.txt",
        r"C:\Users\me",
        r"Delete D:\tmp\*.log now",
        r"C:\$Recycle.Bin .\_build\~a \\host\#b",
        r"dir logs\*.txt D:\**\*.py",
        r"find . -name \*.c | grep 'a\|b\$'",
        "src/**/test/**/a /tmp/_build_/b",
        "**never closed",
        "7006652",
        "-5 degrees",
        "#hashtag",
    ],
)
def test_text_that_only_looks_like_markup_is_kept(text):
    assert plain(text) == [text]


def test_an_escape_that_can_be_nothing_else_is_read():
    source = r"\*not italic\* costs \$5, **a**/**b**"
    assert plain(source) == ["*not italic* costs $5, a/b"]
    assert styled(*source) == styled(source)


def test_blocks():
    source = "\n# Title\n\n\n- one two three four\n  10. [a](http://b)\n> said\n\n"
    assert plain(source, 20) == [
        "Title",
        "",
        "• one two three four",
        "  10. a (http://b)",
        "│ said",
    ]
    assert plain("- one two three four", 12) == ["• one two", "  three four"]


def test_code_is_not_wrapped_or_read_as_markdown():
    code = ["# not a heading", "", "    x = **y** " + "z" * 60, "| a |", "```"]
    rows = plain("\n".join(["````python", *code, "````", "after"]))
    assert rows[0].startswith("── python ")
    assert rows[1:-2] == code
    assert rows[-1] == "after"


def test_a_string_keeps_its_colour_over_lines():
    highlighter = Highlighter("python")
    lines = [highlighter.colour(line) for line in ('x = """a', "if b", '"""', "if c: pass")]
    assert {style for text, style in lines[1] if text} == {"green"}
    assert ("if", "magenta") in lines[3]


def test_a_table_aligns_wide_characters():
    assert plain("| City | °C |\n|---|--:|\n| 東京 | 28 |\n| Paris | 9 |") == [
        "City   °C",
        "─────  ──",
        "東京   28  ██████████████",
        "Paris   9  ████",
    ]


def test_a_table_too_wide_for_the_window_becomes_records():
    cells = ["abcdefghijklm"] * 3
    rows = plain(f"|A|B|C|\n|-|-|-|\n|{'|'.join(cells)}|", 30)
    assert rows == [f"{heading}: abcdefghijklm" for heading in "ABC"]


@pytest.mark.parametrize("width", range(8, 42))
def test_japanese_wraps_whole_and_punctuation_never_starts_a_row(width):
    text = "東京のAPIは、今日も「晴れ」です。気温は28度、湿度はちょっと高め。" * 3
    rows = plain(text, width)
    assert "".join(rows) == text
    assert all(cell_len(row) <= width and row[0] not in "、。」" for row in rows)


def test_no_colour_keeps_code_apart(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    rows = styled("use `ls`\n```python\nif x: 1\n```")
    assert rows[0] == "use `ls`"
    assert not re.search(r"\x1b\[[\d;]*3\dm", "".join(rows))


def test_where_the_stream_is_cut_changes_nothing():
    chance = random.Random(5)
    for _ in range(1500):
        source = "".join(chance.choices(FRAGMENTS, k=chance.randint(1, 25)))
        size = chance.randint(1, 4)
        pieces = [source[at : at + size] for at in range(0, len(source), size)]
        assert styled(*pieces, width=20) == styled(source, width=20), repr(source)


def test_no_letter_is_lost():
    chance = random.Random(6)
    fragments = [each for each in FRAGMENTS if "```" not in each]
    for _ in range(1000):
        source = "".join(chance.choices(fragments, k=20)).replace("``", "`").replace("~~", "~")
        shown = "".join(plain(source, 20))
        for letter in "x語":
            assert shown.count(letter) >= source.count(letter), repr(source)


@pytest.mark.parametrize("unit", ["word ", "語", "x", "**open ", "[", "`a ", "- item\n"])
def test_little_is_ever_held_back(unit):
    """What is held is read again for each frame, so this keeps the cost linear."""
    renderer = Renderer(40)
    rows = [row for _ in range(2000) for row in renderer.feed(unit)]
    assert len(renderer.finish()) <= 15 < len(rows)


def bars(*figures, width=60):
    rows = "".join(f"|a|{figure}|\n" for figure in figures)
    return [row.count("█") for row in plain(f"|Branch|Sales|\n|-|-:|\n{rows}", width)[2:]]


def test_a_grouped_figure_has_bars():
    assert bars("¥1,000", "¥250", "¥0") == [20, 5, 0]


@pytest.mark.parametrize(
    "figures", [("5 kg", "300 g"), ("4", "-2"), ("2024", "1998"), ("0", "0"), ("4", "n/a"), ("4",)]
)
def test_bars_that_would_mislead_are_left_out(figures):
    assert not any(bars(*figures))


def test_bars_need_room():
    assert not any(bars("9", "1", width=20))
