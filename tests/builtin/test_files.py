import difflib
import os
from contextlib import suppress
from functools import partial

import docx
import openpyxl
import pytest

from agent_cli.builtin.editing import edit_file, write_file
from agent_cli.builtin.reading import list_files, read_file, search_files
from agent_cli.core.errors import ToolError
from agent_cli.tools.tool import Tool


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("text", ["一\ntwo\nthree\n", "\ufeff一\r\ntwo\r\nthree", "一\rtwo\rthree"])
def test_reading(folder, text):
    (folder / "a.txt").write_bytes(text.encode())
    assert read_file("a.txt") == read_file(str(folder / "a.txt")) == "一\ntwo\nthree"
    assert read_file("a.txt", 2, 2) == "two"
    assert read_file("a.txt", 0, 0) == read_file("a.txt", 1, -1) == read_file("a.txt")
    with pytest.raises(ToolError, match="no line 9 of 3"):
        read_file("a.txt", 9)
    with pytest.raises(ToolError, match=r"Did you mean a\.txt"):
        read_file("A.txt")


def test_reading_says_what_it_left_out(folder):
    (folder / "log").write_text("123456789\n" * 1000)
    assert read_file("log").endswith("[Cut after line 400 of 1000. Go on with start_line.]")
    (folder / "wide").write_text("x" * 2_000_000 + "\nnext")
    assert "[Line 1 is cut at 4000" in read_file("wide") and read_file("wide", 2) == "next"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp932", "city\r\n東京\r\n"),
        ("euc_jp", "city\n東京にあります\n"),
        ("cp1252", "city\r\nKöln; Orléans 5 €\r\n"),
        ("utf-16-le", "\ufeffcity\r\n東京\r\n"),
        ("utf-16-be", "\ufeffcity\r\n東京\r\n"),
    ],
)
def test_another_encoding_is_read_searched_and_kept(folder, encoding, text):
    (folder / "old").write_bytes(text.encode(encoding))
    place = text.splitlines()[1]
    assert read_file("old") == f"city\n{place}"
    assert search_files(place) == f"old:2: {place}"
    edit_file("old", "city", place)
    assert (folder / "old").read_bytes() == text.replace("city", place).encode(encoding)
    write_file("old", f"city\n{place}\n")
    assert (folder / "old").read_bytes() == text.encode(encoding)


def test_an_edit_leaves_other_bytes_alone_and_loses_no_letter(folder):
    # Windows writes this form of 髙, and Python another.
    name = b"\xfb\xfc" + "橋さんの住所は".encode("cp932")
    (folder / "old").write_bytes(name + "東京です".encode("cp932"))
    edit_file("old", "東京", "大阪府")
    with pytest.raises(ToolError, match="cp932, which has no '😀'"):
        edit_file("old", "大阪", "😀")
    assert (folder / "old").read_bytes() == name + "大阪府です".encode("cp932")


@pytest.mark.parametrize(
    ("before", "encoding"),
    [
        ("Soup £4\n", "cp1252"),
        ("Soup für 4\n", "cp1252"),
        ('<?xml version="1.0" encoding="windows-1252"?>\nSoup\n', "cp1252"),
        ("Soup 東京\n", "iso2022_jp"),
    ],
)
def test_an_edit_never_mixes_two_encodings(folder, before, encoding):
    after = before.replace("Soup", "Soup (60°C)")
    for change in (
        partial(edit_file, "menu", "Soup", "Soup (60°C)"),
        partial(write_file, "menu", after),
    ):
        (folder / "menu").write_bytes(before.encode(encoding))
        with suppress(ToolError):
            change()
        assert (folder / "menu").read_bytes() in (before.encode(encoding), after.encode(encoding))


def test_office_files_are_read_and_searched_but_not_changed(folder):
    document, workbook = docx.Document(), openpyxl.Workbook()
    document.add_paragraph("The code is 青空42.")
    document.save(folder / "a.docx")
    workbook.active.append(["code", "青空42"])
    workbook.save(folder / "b.xlsx")
    assert "The code is 青空42." in read_file("a.docx")
    assert [line.split(":")[0] for line in search_files("青空42").splitlines()] == [
        "a.docx",
        "b.xlsx",
    ]
    with pytest.raises(ToolError, match="not a text file"):
        write_file("a.docx", "text")


def test_a_search_reaches_the_end_of_a_long_line(folder):
    (folder / "wide").write_text("x" * 1_500_000 + " needle")
    assert search_files("needle").endswith("xxx needle")


def test_a_large_file_is_read_in_blocks(folder, monkeypatch):
    monkeypatch.setattr("agent_cli.builtin.lines.BLOCK_BYTES", 100)
    (folder / "log").write_text("".join(f"行 {n}\r\n" for n in range(1, 200)) + "x" * 300)
    assert read_file("log", 150, 151) == "行 150\n行 151"
    found, skipped = search_files("行 199").splitlines()
    assert found == "log:199: 行 199" and "log (only in part)" in skipped


def test_a_search_says_what_it_skipped(folder):
    (folder / "plain").write_text("hay")
    assert search_files("needle") == 'Not found: no file holds "needle".'
    (folder / "no_mark").write_bytes("needle".encode("utf-16-le"))
    (folder / "broken.pdf").write_text("needle")
    (folder / ".env").write_text("needle")
    (folder / "node_modules").mkdir()
    told = search_files("needle")
    assert "no file holds" not in told
    assert all(name in told for name in ("no_mark", "broken.pdf", ".env", "node_modules/"))


def test_the_preview_compares_only_what_changed(folder, monkeypatch):
    lines = [f"value {n % 150}" for n in range(60_000)]
    lines[30_000] = "middle"
    (folder / "big").write_text("\n".join(lines))
    compared, compare = [], difflib.unified_diff
    monkeypatch.setattr(
        difflib, "unified_diff", lambda *args, **kw: compared.append(args) or compare(*args, **kw)
    )
    arguments = {"path": "big", "old_text": "middle", "new_text": "centre"}
    preview = Tool.from_function(edit_file).review(arguments).preview
    assert "@@ -29998,7 +29998,7 @@" in preview and "\n-middle\n+centre\n" in preview
    assert len(compared[0][0]) == 7
    rewrite = {"path": "big", "content": "\n".join(["first", *lines, "last"])}
    assert "+last" in Tool.from_function(write_file).review(rewrite).preview
    assert len(compared) == 1


def test_only_text_files_are_read(folder):
    (folder / "binary").write_bytes(b"a\0b")
    os.mkfifo(folder / "pipe")
    (folder / "loop").symlink_to("loop")
    causes = {"binary": "binary", "pipe": "device, pipe", ".": "folder", "a\0": "usable"}
    for name, cause in (causes | {"loop": "symbolic links"}).items():
        with pytest.raises(ToolError, match=cause):
            read_file(name)
    assert all(name in search_files("zzz") for name in ("binary", "pipe", "loop"))


def test_secret_files_ask_first_and_are_not_searched(folder):
    (folder / ".ssh").mkdir()
    for name in (".ENV", "server.pem", ".ssh/config", ".env.example"):
        (folder / name).write_text("hunter2")
    (folder / "deploy").write_text("-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2")
    (folder / "innocent").symlink_to(".ENV")
    review = Tool.from_function(read_file).review
    for name in (".ENV", "server.pem", ".ssh/config", "deploy", "innocent"):
        assert "secrets" in review({"path": name}).concern
    assert search_files("hunter2").startswith(".env.example:1: hunter2\n[Not searched")
    with pytest.raises(ToolError, match="not searched"):
        search_files("hunter2", ".ssh")
    assert Tool.from_function(edit_file).review({"path": ".ENV", "old_text": "?", "new_text": ""})


def test_listing_and_searching(folder):
    (folder / "sub").mkdir()
    (folder / "sub" / "b.txt").write_text("one\nＥＲＲＯＲ (x+)+\n")
    (folder / "many").write_text("again\n" * 50)
    assert list_files() == "many\nsub/"
    assert search_files("error (x+)+") == "sub/b.txt:2: ＥＲＲＯＲ (x+)+"
    assert search_files("b.txt") == "sub/b.txt"
    assert search_files("again", "many").endswith("many:20: again\n[More matches are not shown.]")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_changes_keep_the_mode_the_line_ends_and_the_bom(folder, end):
    file = folder / "a.txt"
    file.write_bytes(f"\ufeffone{end}two{end}".encode())
    file.chmod(0o750)
    arguments = {"path": "a.txt", "old_text": "one\ntwo", "new_text": "one\n\\1二"}
    preview = Tool.from_function(edit_file).review(arguments).preview
    assert preview == "--- a.txt\n+++ a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+\\1二"
    edit_file(**arguments)
    assert file.read_bytes() == f"\ufeffone{end}\\1二{end}".encode()
    write_file("a.txt", "new\n")
    assert file.read_bytes() == f"\ufeffnew{end}".encode()
    assert file.stat().st_mode & 0o777 == 0o750 and list(folder.iterdir()) == [file]


def test_a_new_file(folder):
    preview = Tool.from_function(write_file).review({"path": "d/n", "content": "x\n"}).preview
    assert preview.endswith("+x") and not (folder / "d").exists()
    write_file("d/n", "x\n")
    assert (folder / "d" / "n").read_text() == "x\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"a a", "2 times"), (b"b", "is not in"), (b"a\0", "binary"), (b"a" * 2**20, "large")],
    ids=["twice", "absent", "encoding", "size"],
)
def test_an_unsure_edit_changes_nothing(folder, content, message):
    (folder / "f").write_bytes(content)
    with pytest.raises(ToolError, match=message):
        edit_file("f", "a", "c")
    assert (folder / "f").read_bytes() == content


def test_a_failed_write_leaves_the_old_file(folder, monkeypatch):
    def full_disk(_):
        raise OSError(28, "full")

    (folder / "f").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(ToolError, match="full"):
        write_file("f", "new")
    assert [file.read_text() for file in folder.iterdir()] == ["old"]


def test_a_read_only_file_is_not_replaced(folder, monkeypatch):
    (folder / "f").write_text("old")
    monkeypatch.setattr(os, "access", lambda *_: False)  # Root may write anything.
    with pytest.raises(ToolError, match="read-only"):
        write_file("f", "new")
    assert (folder / "f").read_text() == "old"


def test_a_search_that_runs_out_of_time_says_so(folder, monkeypatch):
    (folder / "f").write_text("needle")
    monkeypatch.setattr("agent_cli.builtin.finding.MAX_SECONDS", -1)
    assert "Not searched: f and all after it" in search_files("needle")
