from pathlib import Path

import pytest

from agent_cli.personal import undo
from tests.scripted import call

WRITING = {"with_tools": ("write_file", "edit_file", "run_shell"), "allow_all": True}


@pytest.fixture
def edit(server, write):
    write("a.txt", "old\n")
    server.add(
        call("edit_file", path="a.txt", old_text="old", new_text="mid"),
        call("edit_file", path="a.txt", old_text="mid", new_text="new"),
        call("write_file", path="b.txt", content="made"),
    )
    return "In a.txt change old to mid and then to new, and write made to b.txt"


@pytest.mark.parametrize("no_save", [False, True])
def test_the_last_turns_files_come_back(begin, edit, home, no_save):
    enter = begin(**WRITING, no_save=no_save)
    enter(edit, "Thanks", "/undo")
    assert Path("a.txt").read_text() == "new\n" and (home / "undo").exists() != no_save
    said = enter("/undo")
    assert Path("a.txt").read_text() == "old\n" and not Path("b.txt").exists()
    assert "Restored" in said and "not undone" not in said and not list(home.glob("undo/*"))


def test_a_file_that_has_changed_is_left(begin, edit, server, agent, write):
    server.add(call("run_shell", command="true"))
    begin(**WRITING)(f"{edit}, then run true")
    write("b.txt", "mine")
    done = agent("undo")
    assert done.returncode == 1 and "b.txt is left as it is" in done.stderr
    assert "run_shell has already run" in done.stderr
    assert (Path("a.txt").read_text(), Path("b.txt").read_text()) == ("old\n", "mine")


def test_an_earlier_turn_is_undone_only_on_request(begin, edit, agent):
    begin(**WRITING)(edit, "Thanks")
    assert "--earlier" in agent("undo").stderr and Path("b.txt").exists()
    assert agent("undo", "--earlier").returncode == 0 and not Path("b.txt").exists()


def test_a_lost_record_deletes_nothing(begin, edit):
    enter = begin(**WRITING)
    enter(edit)
    undo.forget()
    assert "not undone" in enter("/undo") and Path("b.txt").exists()


def test_a_version_1_record(home, write, tmp_path):
    record = Path(__file__).with_name("undo-v1.json").read_text()
    write(home / "undo" / "7-34a389d790fc2bdd.json", record.replace("FOLDER", str(tmp_path)))
    old, made = write("a.txt", "new"), write("b.txt", "new")
    assert not undo.Journal.of("trip", 7).restore().left
    assert old.read_text() == "old" and not made.exists()
