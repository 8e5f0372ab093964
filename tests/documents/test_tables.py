import datetime
import io

import pytest

from agent_cli.documents.readers import read_document
from agent_cli.documents.tables.date_cells import parse_date
from agent_cli.documents.tables.table import find_tables
from tests.documents.samples import workbook

CLEAN = [("2025-01-13", "tea", 1200.5), ("2025-02-03", "jam", 7), ("2025-03-04", "ham", -30.25)]


def tables(data, name="a.csv"):
    stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return [found for sheet in read_document(name, stream).sheets for found in find_tables(sheet)]


def only(data, name="a.csv"):
    (found,) = tables(data, name)
    return (
        [column.name for column in found.table.columns],
        rows_of(found),
        " ".join(found.table.notes),
    )


def rows_of(found):
    return [row for rows, _ in found.batches() for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        "day,item,cost\n2025-01-13,tea,1200.50\n2025-02-03,jam,7\n2025-03-04,ham,-30.25\n",
        "```\nday,item,cost\n2025-01-13,tea,1200.50\n-----\n2025-02-03,jam,7\n"
        "2025-03-04,ham,-30.25\n```",
        "Costs\nFrom:;May\n\nday;item;cost\n13.01.2025;tea;1.200,50 €\n\n03.02.2025;jam;7,00 €\n"
        "04.03.2025;ham;-30,25 €\nSumme;;1.177,25 €\n\nMade by Jo",
        'day,item,cost,\n1/13/25,tea,"$1,200.50",\n2/3/25,jam,$7,\n3/4/25,ham,($30.25),\n,,1177.25,',
        "day\titem\tcost\n13 Jan 2025\ttea\t1 200.5\nSubtotal\t\t1200.5\nday\titem\tcost\n"
        "February 3rd, 2025\t jam \t7\n04-Mar-25\tham\t30.25-\nSubtotal\t\t-23.25\nTotal\t\t999",
        'day,item,cost\n2025年1月13日(月),tea,"￥１，２００．５"\n令和7年2月3日,jam,7円\n'
        "2025/3/4,ham,▲30.25\n合　計,,1177.25\n",
    ],
)
def test_every_spelling_gives_the_clean_table(text):
    assert only(text) == (["day", "item", "cost"], CLEAN, "")


@pytest.mark.parametrize(
    ("text", "values", "note"),
    [
        ("a,b\nx,01/02/2024\ny,03/04/2024", ["01/02/2024", "03/04/2024"], "day or the month"),
        ("a,Date\nx,45663", [45663], "day numbers"),
        ("a;b\nx;1.234\ny;20", [1234, 20], "1.234, which is ambiguous and was read as 1234"),
        ("\ufeffa,b\nx,$5\ny,€6", ["$5", "€6"], "mixes $ and €"),
        ("a,b\nw,1\nx,TBC\ny,3\nz,9", [1, None, 3, 9], '"TBC", which is not a number'),
        ("a,b\nv,1\nw,5\nx,3\ny,2\nz,11", [1, 5, 3, 2, 11], "equals the sum"),
    ],
)
def test_a_doubt_is_named(text, values, note):
    _, rows, notes = only(text)
    assert [row[1] for row in rows] == values
    assert note in notes


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a,b\nx,1.234\ny,2.5", [1.234, 2.5]),
        ("a,b\nx,007\ny,120\nz,130\nw,140", ["007", "120", "130", "140"]),
        ("a,b\nx,12345678901234567890", ["12345678901234567890"]),
        ("a,b\nx,1\ny,2\nz,3", [1, 2, 3]),
        ("a,b\nShell,40\nTotal,55\nEsso,9", [40, 55, 9]),
        ("a,b\nGym,40\nTotal Fitness,55", [40, 55]),
        ("a,b\n時計,40\n体温計,55", [40, 55]),
        ("a,b\nx,n/a\ny,2\nz,", [None, 2, None]),
        ("x,1\ny,2", [1, 2]),
    ],
)
def test_data_that_only_looks_odd_is_kept(text, values):
    _, rows, notes = only(text)
    assert ([row[1] for row in rows], notes) == (values, "")


def test_a_comma_with_no_quotation_marks_is_named():
    assert "row 3 has more cells" in only("a,b\nx,5\ny,1,200\nz,7")[2]


def test_headers_of_years_of_two_lines_and_with_repeats():
    assert only("shop,2024,2025\nA,1,2")[0] == ["shop", "2024", "2025"]
    assert only("n,N,\n1,2,3")[0] == ["n", "N_2", "column_3"]
    names = only("shop,May,,June,\n,units,cash,units,cash\nA,1,2,3,4\nB,5,6,7,8")[0]
    assert names == ["shop", "May units", "May cash", "June units", "June cash"]


def test_a_second_table_below_is_its_own():
    first, second = tables("item,cost\ntea,1\njam,2\n\nStaff\nname,hours\nJo,30\n")
    assert (rows_of(first), rows_of(second)) == ([("tea", 1), ("jam", 2)], [("Jo", 30)])
    assert second.table.title == "Staff"


def test_a_merged_label_belongs_to_each_row():
    day = datetime.date(2025, 1, 2)
    rows = [["shop", "day", "cost"], ["A", day, 1], [None, day, 2.5]]
    data = workbook(lambda book: book["S"].merge_cells("A2:A3"), S=rows)
    assert only(data, "a.xlsx")[1] == [("A", "2025-01-02", 1), ("A", "2025-01-02", 2.5)]


def test_dates_with_times_and_things_that_are_not_dates():
    assert parse_date("Mon, 3 March 2025 1:05 pm").day_first == "2025-03-03 13:05:00"
    assert [parse_date(text) for text in ("1.2.10", "2025-13-45", "03-1234-5678")] == [None] * 3
