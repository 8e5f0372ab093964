"""From a question and a model's SQL, right or not, to what the person reads."""

from datetime import date

import pytest

from agent_cli.aids.files.figures import Figure
from agent_cli.aids.files.phrases import ENGLISH
from agent_cli.documents.asking.binding import Flaw
from agent_cli.documents.asking.checking import Doubt, check
from agent_cli.documents.asking.mentions import Asked
from agent_cli.documents.library import Library
from tests.documents.samples import write

FILES = {
    "orders.csv": """Order No,Date,Client ID,Item,Quantity,Total
1,2025-03-02,1,Mug,1,£10
2,2025-03-20,2,Vase,4,£90
3,2025-04-05,1,Mug,2,£20
4,2025-04-06,3,Bowl,3,£45
5,2025-05-05,1,Mug,7,£70
6,2025-05-08,2,Jug,1,
Total,,,,18,£235
""",
    "clients.csv": "id,Name,Town\n1,Will Harker,Poole\n2,April Jones,Bath\n3,Nadia Osei,Poole\n",
    "loans.csv": "Lent,Returned,Tool\n2025-03-30,2025-04-02,Saw\n2025-04-03,2025-04-04,Axe\n",
}


@pytest.fixture
def asking(tmp_path):
    with Library([str(write(tmp_path / "shop", FILES))]) as library:
        list(library.refresh())
        yield lambda question: Asked(library.tables, question, date(2025, 5, 6))


@pytest.fixture
def answer(asking):
    def ask(question, sql):
        asked = asking(question)
        return Figure(check(sql, asked), asked, ENGLISH).text()

    return ask


@pytest.mark.parametrize(
    ("question", "sql", "first"),
    [
        (
            "which clients have more than 2 orders",
            "SELECT name FROM clients JOIN orders WHERE COUNT(*) > 2",
            "Name: Will Harker",
        ),
        (
            "who ordered both a vase and a jug",
            "SELECT name FROM clients JOIN orders WHERE item = 'Vase' AND item = 'Jug'",
            "Name: April Jones",
        ),
        (
            "clients in poole and bath",
            "SELECT name FROM clients WHERE town = 'Poole' AND town = 'Bath'",
            "Name: Will Harker, April Jones, Nadia Osei",
        ),
        (
            "who ordered a bowl",
            "SELECT name FROM clients WHERE orders(client_id, item) AND item = 'Bowl'",
            "Name: Nadia Osei",
        ),
        (
            "how many clients",
            "SELECT COUNT(DISTINCT client_id) FROM clients",
            "Count of different id: 3",
        ),
        (
            "spending on items",
            "SELECT SUM(total) FROM orders WHERE item = 'item_name'",
            "Total: £235",
        ),
        # A missing join, and a first name that is also a word of grammar.
        ("orders for Will", "SELECT SUM(total) FROM orders WHERE name = 'will'", "Total: £100"),
        ("sales in bath", "SELECT SUM(total) FROM orders WHERE item = 'bath'", "Total: £90"),
        (
            "vasse sales",
            '```sql\nSELECT SUM(o.total) FROM orders o WHERE item = "Vasse";```',
            "Total: £90",
        ),
        (
            "poole's orders",
            "SELECT COUNT(*) FROM orders JOIN clients ON order_no = id WHERE orders.town = 'Poole'",
            "Count: 4",
        ),
        (
            "sales yesterday",
            "SELECT SUM(total) FROM orders WHERE date = '2023-01-01'",
            "Total: £70",
        ),
        ("昨日の売上", "SELECT SUM(total) FROM orders", "Total: £70"),
        ("orders in April", "SELECT COUNT(*) FROM orders", "Count: 2"),
        (
            "orders for April Jones",
            "SELECT SUM(quantity) FROM orders WHERE name = 'April'",
            "Total Quantity: 5",
        ),
        (
            "sales last month vs this month",
            "SELECT SUM(total) FROM orders",
            "Total for last month: £65; this month: £70. Difference: +£5 (+7.7%). In all: £135.",
        ),
        (
            "sales from March to May",
            "SELECT SUM(total) FROM orders",
            "Total for march: £100; may: £70. Difference: -£30 (-30.0%). In all: £235.",
        ),
        (
            "how many more mugs than bowls",
            "SELECT SUM(quantity) FROM orders WHERE item = 'Mug'",
            "Total Quantity for Mug: 10; Bowl: 3. Difference: 7. In all: 13.",
        ),
        (
            "what share of the quantity is bowls",
            "SELECT SUM(quantity * (item = 'Bowl')) / SUM(quantity) * 100 FROM orders",
            "Result: 16.67%",
        ),
        (
            "top 2 items by total",
            "SELECT item FROM orders ORDER BY total DESC LIMIT 5",
            "| Item | Total |\n| - | -: |\n| Mug | £100 |\n| Vase | £90 |",
        ),
        (
            "which item made the most",
            "SELECT item FROM orders ORDER BY total DESC LIMIT 1",
            "Adding up Total: Mug (£100). In a single row: Vase (£90).",
        ),
        (
            "who ordered most often",
            "SELECT client_id FROM orders ORDER BY COUNT(*) DESC LIMIT 1",
            "Name: Will Harker; Count: 3",
        ),
        (
            "which client id ordered most often",
            "SELECT client_id FROM orders GROUP BY client_id ORDER BY COUNT(*) DESC LIMIT 1",
            "Client ID: 1; Count: 3",
        ),
        ("mugs sold", "SELECT quantity FROM orders WHERE item = 'Mug'", "Total Quantity: 10"),
        (
            "how many mugs",
            "SELECT COUNT(*) FROM orders WHERE item = 'Mug'",
            "Count: 3; Total Quantity: 10",
        ),
        (
            "mug sales",
            "SELECT item, SUM(total) FROM orders WHERE item = 'Mug' GROUP BY item, quantity",
            "Item: Mug; Total: £100",
        ),
        ("the cheapest order", "SELECT order_no FROM orders ORDER BY total LIMIT 1", "Order No: 1"),
        (
            "orders of fewest",
            "SELECT order_no FROM orders ORDER BY quantity LIMIT 1",
            "Order No: 1, 6",
        ),
        (
            "bowl orders in March",
            "SELECT COUNT(*) FROM orders WHERE item = 'Bowl'",
            "Count: 0",
        ),
    ],
)
def test_what_is_certain_is_mended(answer, question, sql, first):
    assert answer(question, sql).split("\n\n")[0] == first


def test_the_line_under_a_figure_says_what_was_used_and_left_out(answer):
    assert (
        answer("sales this month", "SELECT SUM(total) FROM orders")
        .split("\n\n")[1]
        .startswith(
            "From 2 of the 6 rows of orders.csv, where Date = 2025-05-01 – 2025-05-31. "
            "Left out, with no Total: 1. Left out, as totals or notes: 1."
        )
    )
    assert "not limited to Will Harker" in answer(
        "what will it come to", "SELECT SUM(total) FROM orders"
    )


@pytest.mark.parametrize(
    ("question", "sql", "reason"),
    [
        ("orders for Will", "SELECT SUM(total) FROM orders", "must use.*Will Harker"),
        ("orders over 50", "SELECT COUNT(*) FROM orders", "must use 50"),
        ("clients in March", "SELECT COUNT(*) FROM clients", "has dates"),
        ("plates sold", "SELECT COUNT(*) FROM orders WHERE item = 'Plate'", "No row has 'Plate'"),
        ("all sales", "SELECT SUM(total) FROM orders WHERE item = 'Mug'", "does not ask for 'Mug'"),
        (
            "top 3 items",
            "SELECT item FROM orders WHERE quantity >= 3 ORDER BY total",
            "not a filter",
        ),
        ("how many orders", "SELECT SUM(order_no) FROM orders", "is an id"),
        ("how many items", "SELECT SUM(item) FROM orders", "holds text"),
        *(
            ("what share are mugs", f"SELECT {share} FROM orders WHERE item = 'Mug'", "by itself")
            for share in (
                "100.0 * SUM(total) / SUM(total)",
                "CAST(COUNT(*) AS REAL) * 100 / NULLIF(COUNT(*), 0)",
                "ROUND((SUM(total) / SUM(total)) * 100, 1)",
            )
        ),
        ("what is the rent", "SELECT SUM(rent) FROM orders", "no column rent"),
        ("what is the rent", "SELECT 900", "from the tables"),
        ("empty it", "DELETE FROM orders", "one SQLite SELECT"),
    ],
)
def test_the_rest_is_sent_back(answer, question, sql, reason):
    with pytest.raises(Flaw, match=reason):
        answer(question, sql)


def test_two_readings_are_asked_about_only_if_they_differ(asking, answer):
    assert asking("orders for April").doubt and not asking("orders in April").doubt
    with pytest.raises(Doubt):
        answer("loans in April", "SELECT COUNT(*) FROM loans")
    assert answer("loans returned in April", "SELECT COUNT(*) FROM loans").startswith("Count: 2")
    assert answer("loans this year", "SELECT COUNT(*) FROM loans").startswith("Count: 2")


@pytest.mark.parametrize(
    ("table", "question", "sql", "first"),
    [
        (
            "Plant,Units,Cost\nFern,2,10\nFern,3,15\nFern,4,20\nFern,5,25\n",
            "what did we spend",
            "SELECT SUM(units * cost) FROM t",
            "Total Cost: 70",
        ),
        (
            "Plant,Units,Price\nFern,2,5\nFern,3,5\nBox,4,7\nBox,5,7\n",
            "what did we spend",
            "SELECT SUM(units * price) FROM t",
            "Result: 88",
        ),
        (
            "Singer,Country\nAna,France\nBo,Spain\n",
            "how many french singers",
            "SELECT COUNT(*) FROM t WHERE country = 'France'",
            "Count: 1",
        ),
    ],
)
def test_the_data_settles_what_a_query_means(tmp_path, table, question, sql, first):
    with Library([str(write(tmp_path / "one", {"t.csv": table}))]) as library:
        list(library.refresh())
        asked = Asked(library.tables, question, date(2025, 5, 6))
        assert Figure(check(sql, asked), asked, ENGLISH).text().split("\n\n")[0] == first


def test_those_with_no_match_are_found_though_the_join_was_inner(tmp_path):
    files = FILES | {"clients.csv": FILES["clients.csv"] + "4,Kim Roe,Bath\n"}
    with Library([str(write(tmp_path / "more", files))]) as library:
        list(library.refresh())
        asked = Asked(library.tables, "clients with no orders", date(2025, 5, 6))
        sql = "SELECT name FROM clients JOIN orders ON id = client_id WHERE client_id IS NULL"
        assert check(sql, asked).result.rows == [("Kim Roe",)]


def test_a_result_that_only_repeats_the_question_is_refused(answer):
    with pytest.raises(Flaw, match="only repeats"):
        answer("nadia osei's friends", "SELECT name FROM clients WHERE name = 'Nadia Osei'")


def test_a_count_of_nothing_says_what_was_sought(answer):
    text = answer("orders over 500", "SELECT COUNT(*) FROM orders WHERE total > 500")
    assert text == "Count: 0\n\nNo row of orders.csv has Total > 500."


def test_a_quantity_that_nobody_named_is_given_beside_the_money(answer):
    text = answer("sales for each item", "SELECT item, SUM(quantity) FROM orders GROUP BY item")
    assert "| Mug | 10 | £100 |" in text


def test_a_ranking_that_differs_by_quantity_and_by_money_is_asked_about(tmp_path):
    files = {"t.csv": "Day,Item,Units,Paid\n2025-01-02,Pen,9,18\n2025-01-03,Desk,1,300\n"}
    sql = "SELECT item FROM t GROUP BY item ORDER BY SUM(units) DESC LIMIT 1"
    with Library([str(write(tmp_path / "one", files))]) as library:
        list(library.refresh())
        with pytest.raises(Doubt) as doubt:
            check(sql, Asked(library.tables, "best seller", date(2025, 5, 6)))
        assert doubt.value.columns == ("Units", "Paid")
        for reply, best in (("paid", "Desk"), ("units", "Pen")):
            asked = Asked(library.tables, "best seller", date(2025, 5, 6), choice=reply)
            assert check(sql, asked).result.rows[0][0] == best


def test_a_rate_that_nobody_gave_is_refused(answer):
    with pytest.raises(Flaw, match=r"does not ask for 1\.5"):
        answer("what do we pay on orders", "SELECT SUM(quantity * 1.5) FROM orders")
