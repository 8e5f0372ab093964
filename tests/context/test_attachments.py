import os
from pathlib import Path

import pytest

from agent_cli.context.attachments import MAX_TEXT_BYTES, attach, mentions, missing_mentions
from agent_cli.core.errors import ConfigError
from tests.documents.samples import pdf


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.txt", "メモ.txt", "two words.md"):
        Path(name).write_text("text\n")


@pytest.mark.parametrize(
    ("prompt", "names"),
    [
        ("read @a.txt.", ["a.txt"]),
        ("(@a.txt), and @メモ.txt?", ["a.txt", "メモ.txt"]),
        ("＠メモ.txtと@a.txtを比べて", ["メモ.txt", "a.txt"]),
        ('@"two words.md" @two\\ words.md', ["two words.md"] * 2),
        ("mail me@a.txt, @property, @. or @~nobody-at-all/x", []),
        ("@a.txt.bak @" + "n" * 5000 + " @\0", []),
    ],
)
def test_mentions(prompt, names):
    assert mentions(prompt) == [Path(name) for name in names]


def test_only_a_likely_path_is_reported_missing():
    assert missing_mentions("@b.txt, @a.txt @property @*bold*") == ["b.txt"]


def test_a_glob_gives_its_matches_but_no_secret_file():
    Path("passwords.txt").write_text("hunter2")
    assert mentions("compare @*.txt.") == [Path("a.txt"), Path("メモ.txt")]
    assert missing_mentions("@*.txt @*.log @logs/*") == ["*.log", "logs/*"]


def test_a_glob_that_matches_a_whole_tree_is_refused():
    for number in range(201):
        Path(f"{number}.log").touch()
    with pytest.raises(ConfigError, match="over 200 files"):
        mentions("@**/*.log")


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp", "utf_16"])
def test_japanese_encodings(encoding):
    Path("m.txt").write_bytes("明日の会議は午後三時からです。".encode(encoding))
    assert "明日の会議は午後三時からです。" in attach("", [Path("m.txt")], vision=pytest.fail)[0]


def test_a_pdf_is_attached_as_its_pages_and_a_scan_is_refused():
    Path("l.pdf").write_bytes(pdf(["Lease"], ["The rent is 900."]))
    prompt, _ = attach("", [Path("l.pdf")], vision=pytest.fail)
    assert prompt == "File l.pdf:\n```\n[Page 1]\nLease\n[Page 2]\nThe rent is 900.\n```"
    Path("s.pdf").write_bytes(pdf([]))
    with pytest.raises(ConfigError, match=r"s\.pdf: it has no text"):
        attach("", [Path("s.pdf")], vision=pytest.fail)


def test_a_file_saved_on_windows_reads_the_same_and_cannot_close_its_fence():
    Path("w.md").write_bytes("\ufeff```\r\n晴れ\r\n".encode())
    prompt, images = attach("Look", [Path("w.md")] * 2, vision=pytest.fail)
    assert (prompt, images) == ("Look\n\nFile w.md:\n````\n```\n晴れ\n````", ())


def test_an_image_needs_a_model_that_sees():
    Path("p.JPG").write_bytes(b"\xff\xd8\xff")
    assert attach("What?", [Path("p.JPG")], vision=lambda: True) == (
        "What?",
        ("data:image/jpeg;base64,/9j/",),
    )
    with pytest.raises(ConfigError, match="cannot see images"):
        attach("What?", [Path("p.JPG")], vision=lambda: False)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (Path.mkdir, "folder, pipe or device"),
        (os.mkfifo, "folder, pipe or device"),
        (lambda path: path.write_bytes(b"\x89PNG\0\0\1"), "binary"),
        (lambda path: path.write_bytes(b"x" * (MAX_TEXT_BYTES + 1)), "the limit is 4,000,000"),
    ],
)
def test_refusals_name_the_cause(make, cause):
    make(Path("bad"))
    with pytest.raises(ConfigError, match=cause):
        attach("Look", [Path("bad")], vision=lambda: True)
