"""What the file tools do not read unasked, and what an edit leaves as it was."""

import os
import socket
import unicodedata

import pytest

from agent_cli.builtin.editing import edit_file, write_file
from agent_cli.builtin.reading import list_files, read_file, search_files
from agent_cli.builtin.web import fetch_url
from agent_cli.core.errors import ToolError
from agent_cli.core.folder import Folder, is_secret_match
from agent_cli.tools.tool import Tool

WORDS = "open sesame"
PRIVATE = [
    ".config/gh/hosts.yml",
    ".cache/huggingface/stored_tokens",
    "project/.vercel/auth",
    ".zshrc",
    "ours/history",
    "settings/rclone/rclone.conf",
]


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AGENT_HOME", str(tmp_path / "ours"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    return tmp_path


def put(file, text=WORDS):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def asks(function, **arguments):
    return bool(Tool.from_function(function).review(arguments).concern)


@pytest.mark.parametrize("name", PRIVATE)
def test_hidden_and_program_folders_ask_first(work, name):
    (work / "notes.txt").symlink_to(put(work / name))
    assert asks(read_file, path=name) and asks(read_file, path="notes.txt")
    assert read_file(name) == WORDS
    assert WORDS not in search_files("sesame")
    with pytest.raises(ToolError, match="may hold secrets"):
        search_files("sesame", name)


@pytest.mark.parametrize("folder", [".config/gh", "ours", "secrets"])
def test_their_names_are_not_given_away(work, folder):
    put(work / folder / "client-acme.txt")
    assert asks(list_files, folder=folder)
    assert asks(read_file, path=f"{folder}/client-acne.txt")
    assert "acme" not in search_files("client")
    with pytest.raises(ToolError, match="may hold secrets"):
        search_files("client", folder)


def test_ordinary_files_do_not_ask(work, monkeypatch):
    project = work / ".worktrees" / "shop"
    for name in ("notes.txt", ".gitignore", ".env.example", "src/secrets_test/a.py"):
        put(project / name, "sk-learn-is-a-library-for-machine-learning")
    monkeypatch.chdir(project)
    assert not asks(list_files) and not asks(list_files, folder="src/..")
    assert not any(asks(read_file, path=n) for n in ("notes.txt", ".gitignore", ".env.example"))


def test_a_token_is_known_by_its_form(work):
    put(work / "deploy.yml", "auth: gh" + "p_" + "aB3" * 12)
    assert asks(read_file, path="deploy.yml")


def test_a_hard_link_to_a_secret_is_one(work):
    os.link(put(work / ".env"), work / "notes.txt")
    os.link(put(work / "lease.txt"), work / "backup.txt")
    assert asks(read_file, path="notes.txt")
    assert [Folder(work).holds_secrets(name) for name in ("notes.txt", "lease.txt")] == [
        True,
        False,
    ]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_file_that_is_swapped_after_the_check_is_not_read(work, link):
    notes = put(work / "notes.txt", "plain")
    assert not asks(read_file, path="notes.txt")
    notes.unlink()
    link(put(work / ".env"), notes)
    with pytest.raises(ToolError, match="may hold secrets"):
        read_file("notes.txt")
    assert asks(read_file, path="notes.txt") and read_file("notes.txt") == WORDS


def test_a_glob_leaves_out_what_it_does_not_spell(work):
    (work / "link.txt").symlink_to(put(work / ".config/gh/hosts.yml"))
    assert is_secret_match(work / "link.txt", "*.txt")
    assert is_secret_match(put(work / "ours/history"), "**/*")
    assert is_secret_match(put(work / "ours/history"), "ours/*")
    assert is_secret_match(put(work / ".zshrc"), "./.*")
    assert not is_secret_match(put(work / ".github/ci.yml"), ".github/*.yml")


@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_name_is_found_however_it_is_composed(work, stored, typed):
    file = put(work / unicodedata.normalize(stored, "データ/ガイド.txt"), "受付は九時からです。")
    name = unicodedata.normalize(typed, "データ/ガイド.txt")
    assert read_file(name) == "受付は九時からです。"
    assert list_files("データ") == "ガイド.txt"
    write_file(name, "十時")
    assert file.read_text() == "十時" and len(list(work.rglob("*.txt"))) == 1


def test_a_file_with_hard_links_is_not_parted_from_them(work):
    os.link(put(work / "a.txt"), work / "b.txt")
    with pytest.raises(ToolError, match="2 names"):
        edit_file("a.txt", "open", "shut")
    assert (work / "a.txt").samefile(work / "b.txt") and (work / "a.txt").read_text() == WORDS


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_an_edit_keeps_the_owner_and_mode(work):
    os.chown(file := put(work / "a.txt"), 1234, 5678)
    file.chmod(0o2750)
    edit_file("a.txt", "open", "shut")
    status = file.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o7777) == (1234, 5678, 0o2750)


def test_an_edit_keeps_extended_attributes_or_is_refused(work, monkeypatch):
    try:
        os.setxattr(file := put(work / "a.txt"), "user.tag", b"red")
    except (AttributeError, OSError):
        pytest.skip("no extended attributes here")
    edit_file("a.txt", "open", "shut")
    assert os.getxattr(file, "user.tag") == b"red"

    def refuse(*_):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(os, "setxattr", refuse)
    with pytest.raises(ToolError, match="could not be kept"):
        edit_file("a.txt", "shut", "open")
    assert [each.read_text() for each in work.iterdir()] == ["shut sesame"]


def test_behind_a_proxy_a_certificate_must_prove_the_host(monkeypatch, httpx_mock):
    monkeypatch.setenv("ALL_PROXY", "http://proxy.invalid:3128")
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", ("192.0.2.1", 0))])
    monkeypatch.setattr("agent_cli.builtin.web.is_public", lambda _: True)
    httpx_mock.add_response(text="Hello", is_reusable=True)
    fetch_url("http://page.invalid/a")
    fetch_url("http://page.invalid/b", allow_hosts=["page.invalid"])
    with pytest.raises(ToolError, match="only over https"):
        fetch_url("http://page.invalid:8080/")
    sent = [str(request.url) for request in httpx_mock.get_requests()]
    assert sent == ["https://page.invalid/a", "http://page.invalid/b"]
