import sqlite3
from contextlib import closing

import pytest

from agent_cli.documents.library import Library
from agent_cli.documents.sql import QueryError
from tests.documents.samples import write


def rows(sql, *paths):
    with Library([str(path) for path in paths]) as library:
        list(library.refresh())
        return library.tables.run(sql, 10).rows


def database(file, script):
    with closing(sqlite3.connect(file)) as db:
        db.executescript(script)
    return file


def test_a_name_never_moves_to_another_file(tmp_path):
    folder = write(tmp_path / "shop", {"2025/orders.csv": "item,cost\ntea,5\n"})
    assert rows("SELECT cost FROM orders", folder) == [(5,)]
    write(folder, {"2024/orders.csv": "item,cost\ntea,4\n"})
    with pytest.raises(QueryError, match=r"(?s)several files.*orders_2024.*orders_2025"):
        rows("SELECT cost FROM orders", folder)
    assert rows("SELECT cost FROM orders_2025", folder) == [(5,)]


def test_the_same_path_in_two_folders(tmp_path):
    north, south = (
        write(tmp_path / name, {"orders.csv": f"item,cost\ntea,{cost}\n"})
        for name, cost in [("north", 1), ("south", 2)]
    )
    assert rows("SELECT cost FROM orders_south_csv", north, south) == [(2,)]


def test_sheets_and_databases_are_one_layer(tmp_path):
    folder = write(tmp_path / "shop", {"prices.csv": "item,cost\ntea,5\n"})
    for name, count in [("a.sqlite", 3), ("b.db", 4)]:
        script = f"CREATE TABLE stock (item, n); INSERT INTO stock VALUES ('tea', {count})"
        database(folder / name, script)
    assert rows("SELECT n FROM stock", folder / "a.sqlite") == [(3,)]
    joined = "SELECT cost * a.n * b.n FROM prices NATURAL JOIN a_stock a, b_stock b"
    assert rows(joined, folder) == [(60,)]
    for sql in ("SELECT n FROM stock", "DELETE FROM a_stock", "DELETE FROM main.stock"):
        with pytest.raises(QueryError):
            rows(sql, folder)


def test_a_damaged_database_is_named_and_the_rest_go_on(tmp_path):
    folder = write(
        tmp_path / "shop", {"a.db": b"SQLite format 3\0" + b"x" * 200, "b.csv": "a,n\nx,1\n"}
    )
    with Library([str(folder)]) as library:
        list(library.refresh())
        assert library.warnings()[0].startswith("Skipped a.db")
        assert [table.name for table in library.tables.all] == ["b"]


def test_cents_are_kept(tmp_path):
    folder = write(tmp_path / "shop", {"big.csv": "item,cost\ndam,12345678901234.56\n"})
    assert rows("SELECT SUM(cost) FROM big", folder) == [(12345678901234.56,)]
