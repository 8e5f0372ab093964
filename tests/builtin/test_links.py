"""No arrangement of links lets a file tool out of its folder, or past the question on secrets."""

import os
import random
from contextlib import suppress

import pytest

from agent_cli.builtin.editing import edit_file, write_file
from agent_cli.builtin.reading import list_files, read_file, search_files
from agent_cli.core.errors import ToolError
from agent_cli.tools.tool import Tool

REVIEW = Tool.from_function(read_file).review


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    (tmp_path / "work" / "sub").mkdir(parents=True)
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / "a.txt").write_text("OUTSIDE")
    (tmp_path / "elsewhere" / "OUTSIDE").touch()
    (tmp_path / "work" / "a.txt").write_text("inside")
    (tmp_path / "work" / "server.pem").write_text("HIDDEN")
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


def test_a_looping_link_leads_nowhere(work):
    (work / "self").symlink_to("self")
    (work / "ext").symlink_to("../elsewhere")
    (work / "todo.md").symlink_to("server.pem")
    for attempt in (
        lambda: read_file("self/../ext/a.txt"),
        lambda: write_file("self/../ext/a.txt", "changed"),
        lambda: REVIEW({"path": "self/../todo.md"}),
    ):
        with pytest.raises(ToolError, match="not a usable path"):
            attempt()
    assert (work.parent / "elsewhere" / "a.txt").read_text() == "OUTSIDE"


@pytest.mark.parametrize("seed", range(25))
def test_random_trees_of_links(work, seed):
    chance = random.Random(seed)
    links = ["l1", "l2", "l3", "l4"]
    targets = [*links, ".", "..", "../elsewhere", "../elsewhere/a.txt", "server.pem", "sub", "no"]
    for folder in (work, work / "sub"):
        for link in links:
            (folder / link).symlink_to(chance.choice([*targets, *[link, "../elsewhere"] * 3]))
    parts = [*links, *links, "..", "..", "..", "sub", "a.txt", "no", "elsewhere"]
    paths = ["/".join(chance.choices(parts, k=chance.randint(1, 4))) for _ in range(120)]
    # Chance alone seldom steps back out of a loop and into another link.
    paths = [*(f"{first}/../{second}" for first in links for second in links), *paths]
    before = beside(work)
    for path in [*paths, *(f"{path}/a.txt" for path in paths)]:
        text = outcome(read_file, path)
        assert "OUTSIDE" not in text + outcome(list_files, path)
        assert "HIDDEN" not in text or REVIEW({"path": path}).concern
        assert "HIDDEN" not in outcome(search_files, "hidden", path)
        with suppress(OSError):  # What the system finds inside, the tool finds too.
            if os.path.samefile(path, "a.txt"):  # noqa: PTH121
                assert text == "inside"
    for path in paths[:40]:
        outcome(edit_file, f"{path}/a.txt", "OUTSIDE", "changed")
        outcome(write_file, path, "changed")
    assert beside(work) == before


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except ToolError:
        return ""


def beside(work):
    files = (*work.parent.iterdir(), *(work.parent / "elsewhere").iterdir())
    return {file: file.is_file() and file.read_text() for file in files}


@pytest.mark.parametrize("change", [read_file, lambda path: write_file(path, "changed")])
def test_a_link_that_appears_after_the_check_is_not_followed(work, monkeypatch, change):
    (work / "sub" / "a.txt").write_text("inside")
    really_open = os.open

    def swap_then_open(*args, **options):
        if not (work / "sub").is_symlink():
            (work / "sub").rename(work / "moved")
            (work / "sub").symlink_to("../elsewhere")
        return really_open(*args, **options)

    monkeypatch.setattr(os, "open", swap_then_open)
    with pytest.raises(ToolError):
        change("sub/a.txt")
    assert (work.parent / "elsewhere" / "a.txt").read_text() == "OUTSIDE"


SECRET = ".env_local .env-staging .envrc~ .env.bak prod.env.old tls.key.bak #.netrc# id_rsa.old"
SECRET += " my_passwords.csv Password-List.xlsx wifi_password.txt パスワード一覧.csv api_key.txt"
ORDINARY = "envelope.md env.py app.environment secretary.md password-policy.md reset_password.py"
ORDINARY += " tokens.py keynote.md .env.example id_rsa.pub パスワードの決め方.md"


@pytest.mark.parametrize("name", [*SECRET.split(), *ORDINARY.split()])
def test_which_names_ask_first(work, name):
    (work / name).write_text("hunter2")
    assert bool(REVIEW({"path": name}).concern) == (name in SECRET.split())
    assert (":1: hunter2" in search_files("hunter2")) == (name in ORDINARY.split())
