import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_cli.core.errors import ConfigError, StoreError
from agent_cli.documents import index, indexing, storage
from agent_cli.documents.content import Block
from agent_cli.documents.library import Library
from agent_cli.documents.passages import passages_of
from agent_cli.documents.sql import QueryError
from agent_cli.documents.terms import Query
from tests.documents.samples import pdf, workbook, write


@pytest.fixture
def folder(tmp_path):
    files = {
        "legal/lease.pdf": pdf(["The lease"], ["Batteries stay in the cabinet."]),
        "メモ.txt": "\ufeff倉庫の鍵は事務所にあります。ＷｉＦｉは二階です。",
        "costs.csv": "item,cost\ntea,0.1\njam,0.2\nTotal,0.3\n",
    }
    return write(tmp_path / "shop", files)


def found(text, *paths):
    with Library([str(path) for path in paths]) as library:
        list(library.refresh())
        return [(hit.path, hit.page) for hit in library.search(Query.of(text), 5)]


def query(folder, sql):
    with Library([str(folder)]) as library:
        list(library.refresh())
        return library.tables.run(sql, 10).records


@pytest.mark.parametrize(
    ("text", "best"),
    [
        ("where is the battery?", ("legal/lease.pdf", 2)),
        ("鍵どこ", ("メモ.txt", None)),
        ("倉庫", ("メモ.txt", None)),
        ("wifi", ("メモ.txt", None)),
        ('jam" NEAR( AND -prose:* ^\udc80\0', ("costs.csv", None)),
    ],
)
def test_search(folder, text, best):
    assert found(text, folder)[0] == best


def test_a_query_with_no_word_finds_nothing(folder):
    assert found("?!", folder) == []


def test_a_file_or_overlapping_folders(folder):
    assert found("jam", folder / "costs.csv") == [("costs.csv", None)]
    assert found("cabinet", folder, folder / "legal") == [("lease.pdf", 2)]
    with pytest.raises(ConfigError, match="no folder or file"):
        found("jam", folder / "typo")


def test_only_changed_files_are_read_again_and_deleted_ones_vanish(folder, monkeypatch):
    found("jam", folder)
    read, reader = [], indexing.read_document
    monkeypatch.setattr(indexing, "read_document", lambda *a: read.append(a[0]) or reader(*a))
    (folder / "costs.csv").write_text("item,cost\nham,4\n")
    (folder / "legal/lease.pdf").unlink()
    assert found("jam cabinet", folder) == []
    assert query(folder, "SELECT * FROM costs") == [{"item": "ham", "cost": 4}]
    assert read == ["costs.csv"]


def test_secrets_and_links_out_are_named_and_never_indexed(folder, tmp_path):
    key = "-----BEGIN PRIVATE KEY-----\nhunter2"
    write(tmp_path, {"out/a.txt": "hunter2"})
    write(folder, {".env": "hunter2", "passwords.csv": "hunter2", "long.txt": "x " * 9000 + key})
    (folder / "a.txt").symlink_to(tmp_path / "out/a.txt")
    (folder / "dir").symlink_to(tmp_path / "out")
    (folder / "todo.md").symlink_to(folder / ".env")
    (folder / "loop").symlink_to("loop")
    os.mkfifo(folder / "pipe")
    assert found("hunter2", folder) == []
    with Library([str(folder)]) as library:
        assert len([problem for problem in library.problems() if problem.skipped]) == 8


def test_a_name_that_is_not_utf8(folder):
    try:
        (folder / os.fsdecode(b"caf\xe9.txt")).write_text("espresso")
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert found("espresso", folder) == [("caf\ufffd.txt", None)]


def test_a_heap_of_photos_does_not_hide_a_damaged_file(folder):
    write(folder, {"z.docx": "x", **{f"{n}.jpg": b"\0\0\0" for n in range(30)}})
    with Library([str(folder)]) as library:
        list(library.refresh())
        lines = library.warnings()
    assert lines[0].startswith("Skipped z.docx") and "19 more" in lines[-1]


@pytest.mark.parametrize("harm", ["version", "garbage"])
def test_an_old_or_damaged_index_is_rebuilt(folder, harm):
    found("jam", folder)
    if harm == "garbage":
        storage.index_file(folder).write_bytes(b"not a database" * 99)
    else:
        with closing(sqlite3.connect(storage.index_file(folder))) as db:
            db.executescript("DELETE FROM passages; PRAGMA user_version = 7")
    assert found("jam", folder) == [("costs.csv", None)]


def test_a_cache_that_cannot_be_written_is_explained(folder, home):
    (home / "cache").touch()
    with pytest.raises(StoreError, match="AGENT_HOME"):
        found("jam", folder)


def test_many_at_once_read_each_file_once(folder, monkeypatch):
    write(folder, {f"{n}.txt": f"note{n}" for n in range(60)})
    read, reader = [], indexing.read_document
    monkeypatch.setattr(indexing, "read_document", lambda *a: read.append(a[0]) or reader(*a))
    monkeypatch.setattr(index, "_BATCH_SECONDS", 0.005)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda _: found("note7", folder), range(6))) == [[("7.txt", None)]] * 6
    assert len(read) == 63


def test_an_interrupt_leaves_no_half_file(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "spaced", lambda _: (_ for _ in ()).throw(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            found("jam", folder)
    assert found("jam", folder) == [("costs.csv", None)]


def test_sql_sums_cleanly_and_joins_tables_of_one_name(folder):
    assert query(folder, 'SELECT SUM("cost") FROM costs') == [{'SUM("cost")': 0.3}]
    write(folder, {"old/costs.xlsx": workbook(A=[["item", "stock"], ["TEA", 5]])})
    assert query(folder, "SELECT stock FROM costs_csv JOIN costs_old USING (item)") == [
        {"stock": 5}
    ]


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("DELETE FROM costs", "read-only"),
        ("ATTACH 'x.db' AS x", "read-only"),
        ("SELECT * FROM passages", "no such table"),
        ('SELECT SUM("price") FROM costs', "no such column"),
    ],
)
def test_bad_sql_comes_back_with_the_schema(folder, sql, reason):
    with pytest.raises(QueryError, match=rf"(?s){reason}.*costs\(item text, cost number\)"):
        query(folder, sql)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.tuples(st.text("ab .。\n", min_size=1), st.integers(1, 900), st.integers(0, 2))))
def test_passages_are_bounded_and_lose_nothing(parts):
    blocks = [Block(text * times, level=level) for text, times, level in parts]
    texts = [passage.text for passage in passages_of(blocks)]
    assert all(len(text) <= 4000 for text in texts)
    assert "".join("".join(texts).split()) == "".join("".join(b.text for b in blocks).split())
