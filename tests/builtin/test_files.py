import os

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


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp", "utf-16"])
def test_another_encoding_is_named_and_never_misread(folder, encoding):
    content = "city\n東京\n".encode(encoding)
    (folder / "old").write_bytes(content)
    for attempt in (read_file, lambda path: edit_file(path, "city", "town")):
        with pytest.raises(ToolError, match="old is not UTF-8"):
            attempt("old")
    assert search_files("東京").endswith("not UTF-8 was not searched, in old.]")
    assert (folder / "old").read_bytes() == content


def test_a_stray_byte_costs_only_its_line(folder):
    (folder / "log").write_bytes(b"\xff\n" + "error \ufffd\n".encode())
    assert read_file("log", 2) == "error \ufffd"
    assert search_files("error").startswith("log:2: error")


def test_only_text_files_are_read(folder):
    (folder / "binary").write_bytes(b"a\0b")
    os.mkfifo(folder / "pipe")
    (folder / "loop").symlink_to("loop")
    causes = {"binary": "binary", "pipe": "device, pipe", ".": "folder", "a\0": "usable"}
    for name, cause in (causes | {"loop": "loop"}).items():
        with pytest.raises(ToolError, match=cause):
            read_file(name)
    assert search_files("zzz").startswith("Not found")


def test_secret_files_ask_first_and_are_not_searched(folder):
    (folder / ".ssh").mkdir()
    for name in (".ENV", "server.pem", ".ssh/config", ".env.example"):
        (folder / name).write_text("hunter2")
    (folder / "deploy").write_text("-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2")
    (folder / "innocent").symlink_to(".ENV")
    review = Tool.from_function(read_file).review
    for name in (".ENV", "server.pem", ".ssh/config", "deploy", "innocent"):
        assert "secrets" in review({"path": name}).concern
    assert search_files("hunter2") == ".env.example:1: hunter2"
    assert search_files("hunter2", ".ssh").startswith("Not found")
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
    [(b"a a", "2 times"), (b"b", "is not in"), (b"a\xff", "not UTF-8"), (b"a" * 2**20, "large")],
    ids=["twice", "absent", "encoding", "size"],
)
def test_an_unsure_edit_changes_nothing(folder, content, message):
    (folder / "f").write_bytes(content)
    with pytest.raises(ToolError, match=message):
        edit_file("f", "a", "c")
    assert (folder / "f").read_bytes() == content


def test_a_failed_write_leaves_the_old_file(folder, monkeypatch):
    def full_disk(_):
        raise OSError("full")

    (folder / "f").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="full"):
        write_file("f", "new")
    assert [file.read_text() for file in folder.iterdir()] == ["old"]
