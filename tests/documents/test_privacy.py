"""What must not be read, and what must not stay on the disk."""

import io
import shutil
import sqlite3
from contextlib import closing

import pytest

from agent_cli.core.errors import ConfigError
from agent_cli.documents import storage
from agent_cli.documents.library import Library
from agent_cli.documents.readers import packed_text
from agent_cli.documents.terms import Query
from tests.documents.samples import workbook, write

# The word lists share each term's first letters with the term before it.
WORD, TRACE = "qzxwvkjq", b"zxwvkjq"


@pytest.fixture
def folder(tmp_path):
    files = {f"{n}.txt": f"note {n} " * 50 for n in range(40)}
    return write(tmp_path / "shop", {**files, "pay.csv": f"who,pay\n{WORD},5\n", "pay.txt": WORD})


def refresh(*paths):
    with Library([str(path) for path in paths]) as library:
        list(library.refresh())
        return [hit.path for hit in library.search(Query.of(WORD), 9)], library.warnings()


def on_disk(trace=TRACE):
    return any(trace in file.read_bytes() for file in storage.index_folder().iterdir())


@pytest.mark.parametrize(
    "change",
    [
        lambda file: file.unlink(),
        lambda file: file.rename(file.with_stem("secret")),
        lambda file: file.write_text("nothing"),
    ],
    ids=["deleted", "renamed", "changed"],
)
def test_words_and_vectors_leave_the_disk_with_their_file(folder, change):
    with Library([str(folder)]) as library:
        list(library.refresh())
        (hit,) = library.search(Query.of(WORD), 1, ["prose"])
        hit.index.keep_vector(hit, "embedder", [12.078431129455566] * 8)
        assert on_disk() and on_disk(b"A" * 32)
        for file in list(folder.glob("pay.*")):
            change(file)
        list(library.refresh())
        assert not on_disk() and not on_disk(b"A" * 32)


def test_an_interrupted_run_is_scrubbed_by_the_next(folder):
    refresh(folder)
    for file in list(folder.glob("pay.*")):
        file.unlink()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(storage, "scrub", lambda db: None, raising=False)
        refresh(folder)
    refresh(folder)
    assert not on_disk()


def test_the_log_is_emptied_once_another_reader_has_left(folder):
    with Library([str(folder)]) as reader, Library([str(folder)]) as idle:
        list(reader.refresh())
        reader.problems(), idle.problems()
        for file in list(folder.glob("pay.*")):
            file.unlink()
        refresh(folder)
        reader.indexes[0].close()
        assert not on_disk()


@pytest.mark.parametrize("same_folder", [True, False])
def test_an_index_of_an_older_format_leaves_nothing(folder, tmp_path, same_folder):
    other = write(tmp_path / "other", {"a.txt": "tea"})
    storage.index_folder().mkdir(parents=True)
    with closing(sqlite3.connect(storage.index_file(other if same_folder else folder))) as db:
        db.executescript(f"CREATE TABLE t AS SELECT '{WORD * 50_000}' AS a; PRAGMA user_version=7")
    refresh(other)
    assert not on_disk()


def test_the_index_of_a_path_that_is_gone_goes_too(folder, tmp_path):
    refresh(folder / "pay.txt")
    (folder / "pay.txt").unlink()
    with pytest.raises(ConfigError):
        refresh(folder / "pay.txt")
    assert not on_disk()
    refresh(folder)
    shutil.rmtree(folder)
    refresh(write(tmp_path / "other", {"a.txt": "tea"}))
    assert not on_disk()


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_left_out_and_named(tmp_path, state):
    def hide(book):
        book["Old"].sheet_state = state

    data = workbook(hide, New=[["item", "cost"], ["stool", 64]], Old=[["item"], [WORD]])
    hits, (warning,) = refresh(write(tmp_path / "shop", {"a.xlsx": data}))
    assert not hits and not on_disk() and '"Old" is hidden, so it was skipped' in warning
    text = packed_text("a.xlsx", io.BytesIO(data))
    assert WORD not in text and "stool,64" in text and '"Old" is hidden' in text


def test_hidden_folders_and_our_own_are_never_entered(tmp_path, monkeypatch):
    files = {".config/gh/hosts.yml": WORD, "agent/history": WORD, "agent/logs/a.txt": WORD}
    root = write(tmp_path / "me", {**files, "a.txt": WORD})
    (root / "b.txt").symlink_to(".config/gh/hosts.yml")
    (root / "c.txt").symlink_to("agent/history")
    monkeypatch.setenv("AGENT_HOME", str(root / "agent"))
    assert refresh(root)[0] == ["a.txt"]
    with pytest.raises(ConfigError, match="own chats"):
        refresh(root / "agent")


def test_a_database_is_listed_and_nothing_of_it_is_kept(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        db.executescript(f"PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT '{WORD}' AS a")
        for path in (tmp_path, tmp_path / "shop.db"):
            with Library([str(path)]) as library:
                list(library.refresh())
                assert (library.indexes[0].databases(), library.problems()) == (["shop.db"], [])
    assert not on_disk()
