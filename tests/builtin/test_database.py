import sqlite3
from contextlib import closing

import pytest

from agent_cli.backends.base import ModelInfo
from agent_cli.builtin.database import describe_database, query_database
from agent_cli.core.errors import ToolError
from agent_cli.tools.tool import Tool

SCHEMA = "orders(city text, status text ['Open', 'Shipped'])"


@pytest.fixture
def database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection, connection:
        connection.execute("CREATE TABLE orders (city TEXT, status TEXT)")
        rows = [("Oslo", "Open"), ("Lima", "Open"), ("Kyiv", "Shipped"), ("Nara", "Open")]
        connection.executemany("INSERT INTO orders VALUES (?, ?)", rows)
    return tmp_path / "shop.db"


def test_the_schema_gives_a_categorys_values_and_comes_with_an_error(database):
    assert describe_database(database) == SCHEMA
    with pytest.raises(ToolError) as failure:
        query_database("SELECT state FROM orders", database)
    assert str(failure.value).endswith(SCHEMA)


def test_a_value_in_the_wrong_case_is_respelled_and_said_to_be(database):
    found = query_database("SELECT COUNT(*) AS n FROM orders WHERE status = 'open'", database)
    assert found["rows"] == [{"n": 3}] and "'Open'" in found["note"]


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELECT COUNT(*) FROM orders WHERE city = 'Rome'", "No row has 'Rome'.*'Oslo'"),
        ('SELECT SUM("totl") FROM orders -- it\'s', "(?s)no such column: totl.*city text"),
        ("SELECT SUM(city) FROM orders", "holds text"),
    ],
)
def test_a_figure_that_means_nothing_is_an_error(database, sql, reason):
    with pytest.raises(ToolError, match=reason):
        query_database(sql, database)


def test_a_wal_database_shows_todays_tables_with_their_names_quoted(database):
    with closing(sqlite3.connect(database, isolation_level=None)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        briefing = Tool.from_function(query_database, settings={"database": database}).briefing
        assert "orders" in briefing()
        writer.executescript(
            'DROP TABLE orders; CREATE TABLE "Tool Loans" ("Days Out" INTEGER);'
            'INSERT INTO "Tool Loans" VALUES (5), (7)'
        )
        assert briefing() == 'The tables: "Tool Loans"("Days Out" number)'
        assert query_database('SELECT SUM("Days Out") n FROM "Tool Loans"', database) == [{"n": 12}]


@pytest.mark.parametrize(
    ("remote", "approval", "is_shown"),
    [(False, "auto", True), (True, "auto", False), (False, "ask", False)],
)
def test_only_a_local_model_is_shown_the_tables_unasked(talk, database, remote, approval, is_shown):
    tool = Tool.from_function(query_database, settings={"database": database}, approval=approval)
    model = talk("Hello.", tools=[tool])
    model.chat.backend.describe = lambda name: ModelInfo(name, remote=remote)
    model.ask("Hi")
    assert (SCHEMA in model.server.chats[0]["tools"][0]["function"]["description"]) == is_shown


def test_a_missing_database_does_not_stop_the_chat(talk, tmp_path):
    tool = Tool.from_function(query_database, settings={"database": tmp_path / "none.db"})
    assert talk("Hello.", tools=[tool]).ask("Hi").answer == "Hello."
