"""Cells, totals and headers that could give a wrong figure."""

import datetime
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from agent_cli.documents.content import Sheet
from agent_cli.documents.tables.table import find_tables
from tests.documents.samples import workbook
from tests.documents.test_tables import only, rows_of, tables


def column(heading, cells):
    lines = "".join(f'r{at},"{cell}"\n' for at, cell in enumerate(cells.split("|")))
    _, rows, notes = only(f"name,{heading}\n{lines}")
    return [row[1] for row in rows], notes


@pytest.mark.parametrize(
    ("heading", "cells", "values", "note"),
    [
        ("b", "3万|2k|500|1.5K", [30_000, 2000, 500, 1500], ""),
        ("b", "1億2千500万円|3万5000円|1,200千円", [125_000_000, 35_000, 1_200_000], ""),
        ("b", "$1.2M|$3bn|$2 million|$7", [1_200_000, 3 * 10**9, 2_000_000, 7], ""),
        ("b", "5m|7m", [5, 7], ""),
        ("b", "5 kg|7|9", [5, 7, 9], "among plain numbers"),
        ("b", "5%|0.07", ["5%", "0.07"], "kept as text"),
        ("b", "10⁵|3|4|5", [None, 3, 4, 5], "not a number"),
        ("b", "2345678901234.56|12345678901234.56", [2345678901234.56, 12345678901234.56], ""),
        ("b", "1.450 €|3.200 €", [1450, 3200], "ambiguous"),
        ("b", "1.450 €|3.25 €", [1.45, 3.25], ""),
        ("b", "2.10|2.5|3.75", [2.1, 2.5, 3.75], ""),
        ("b", "4|NULL|#DIV/0!|#N/A", [4, None, None, None], "#DIV/0!"),
        ("Hours", "7:30|8|26:15", [7.5, 8, 26.25], ""),
        ("b", "7時間30分|1h 15m", [7.5, 1.25], ""),
        ("Start", "9:00|10:30", ["09:00", "10:30"], ""),
        ("Born", "17/08/58|01/02/30|03/04/05", ["1958-08-17", "1930-02-01", "2005-04-03"], ""),
        ("b", "R2.10.15|H元.2.3|大15.1.8", ["2020-10-15", "1989-02-03", "1926-01-08"], ""),
        ("日付", "24.12.28|25.01.06|25.01.09", ["2024-12-28", "2025-01-06", "2025-01-09"], ""),
        (
            "b",
            "2025-06-01T22:00:00-07:00|2025-06-02T02:00:00Z",
            ["2025-06-02 05:00:00", "2025-06-02 02:00:00"],
            "UTC",
        ),
        ("b", "2025-06-01 02:00 +0900", ["2025-06-01 02:00:00"], ""),
    ],
)
def test_values(heading, cells, values, note):
    found, notes = column(heading, cells)
    assert found == values
    assert note in notes if note else not notes


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Flat", "7|7B|9|11"),
        ("Flat", "7a|9a"),
        ("b", "12|14|A12|16"),
        ("b", "+447700900456|+819012345678"),
        ("b", "2.9|2.10|3.0"),
        ("Version", "2.10|3.4"),
        ("b", "Nan|Null|Jo|NA"),
        ("b", "923456789012345.01|1|2|3"),
        ("b", "17/08/58|13/01/61"),
        ("b", "25/04/03|25/04/18|25/05/07"),
        ("日付", "07/04/03|07/04/18"),
    ],
)
def test_what_stays_as_typed(heading, cells):
    assert column(heading, cells)[0] == cells.split("|")


@pytest.mark.parametrize(
    ("rows", "left_out"),
    [
        ("a,b|鞄,10|靴,20|腕時計,30", 0),
        ("a,c,b|鞄,革,10|靴,布,25|腕時計,,30", 0),
        ("a,b|Shell,40|Esso,25|Total,55", 0),
        ("day,a,b|2025-01-02,Shell,40|2025-01-03,Esso,25|2025-01-04,Total,65", 0),
        ("a,b|v,1|w,5|x,3|y,2|z,11", 0),
        ("a,c,b|v,p,1|w,q,5|x,r,3|z,,9", 0),
        ("a,c,b|Jo,x,1|Al,y,5|Smith and Sons Building Contractors Ltd,,", 0),
        ("a,c,b|Jo,x,1|Al,y,5|Total,,6|Mia,,", 1),
        ("n,a,b|1,Korea,50|2,Japan,70|3,All England,40", 0),
        ("a,c,b|Shell,fuel,40|Esso,oil,25|Total,fuel,65", 0),
        ("a,c,b|東,合計,40|西,合計,25|南,合計,9", 0),
        ("a,Hours|Mon,7:30|Tue,8:00|Total,15:30", 1),
        ("r,a,b|N,x,10|,y,20|,,30|E,e,5|S,z,7|,w,8|,,15|,,50", 3),
        ("a,n,b|x,1,10|y,2,20|Subtotal,,30|VAT,,6|Total due,,36", 3),
        ("a,b|Good,10|Poor,4|Average,31", 0),
        ("a,b|Jo,10|Al,4|Total,14|Average,7|* before tax,", 3),
        ("a,b|Total,45|Jo,10|Al,35", 1),
        ("a,b|全国,45|東,10|西,35", 1),
        ("a,b,c|Japan,60,6|x,10,1|y,20,2|z,30,3", 1),
        ("a,b|All,100|North total,30|x,10|y,20|South total,70|z,30|w,40", 3),
        ("r,a,b|N,x,1|N,y,2|N,Total,3|E,e,7|S,z,4|S,w,5|S,Total,9|Total,,19", 3),
        ("a,b|x,10|y,20|北計,30|e,7|z,4|w,5|南計,9", 2),
        ("a,b|x,333|y,333|z,333|Total,1000", 1),
    ],
)
def test_only_totals_are_left_out_and_they_are_counted(rows, left_out):
    (found,) = tables(rows.replace("|", "\n"))
    assert (found.table.left_out, found.table.size) == (left_out, rows.count("|") - left_out)


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        ("a,2019,2021 (p),2024e|x,1,2,3|y,4,5,6", "a|2019|2021 (p)|2024e"),
        ("a,2024,Note|x,1,p|y,4,q", "a|2024|Note"),
        ("a,4月,5月|x,1,2|y,4,5", "a|4月|5月"),
        (",平成,,令和|館,29,30,元|x,1,2,3|y,4,5,6", "館|平成29|平成30|令和元"),
        ("a,Mass,Cost|,(kg),(£)|x,1,2|y,4,5", "a|Mass (kg)|Cost (£)"),
        (",2024,,2025,|a,H1,H2,H1,H2|x,1,2,3,4|y,4,5,6,7", "a|2024 H1|2024 H2|2025 H1|2025 H2"),
        (",N,,,|,a,,b,|k,x,y,x,y|r,1,2,3,4|s,5,6,7,9", "k|a x|a y|b x|b y"),
        ("What,,Sum|day,item,cost|2025-01-02,x,1|2025-01-03,y,2", "What day|What item|Sum cost"),
        ("a,令和元年,令和2年|b,2019,2020|x,1,2|y,4,5", "a b|令和元年 2019|令和2年 2020"),
        ("Name|Smith, Jo|Doe, Al", "Name"),
        ("a,b,c|x,TBC,TBC|y,1,2|z,3,4", "a|b|c"),
        ("a,,c|x,p,q|y,r,s|z,t,u", "a|column_2|c"),
        ("a,b,,c,d|x,1,,2,3|y,4,,5,6", "a|b|c|d"),
        ("Task|Buy tea, milk|Sweep|Call Jo, then Al|Lock up", "Task"),
    ],
)
def test_headers(rows, names):
    assert only(rows.replace("|", "\n"))[0] == names.split("|")


def test_sections_in_a_file_with_no_merged_cells():
    _, rows, _ = only("item,cost\nKitchen\nkettle,30\npan,9\nGarden\nmower,210\n")
    assert rows == [("kettle", 30, "Kitchen"), ("pan", 9, "Kitchen"), ("mower", 210, "Garden")]


def test_tables_side_by_side_under_their_own_titles():
    left, right = tables("In,,,Out,\nwho,sum,,who,sum\nJo,1,,Al,2\nMo,3,,Ed,4\n")
    assert (right.table.title, rows_of(right)) == ("Out", [("Al", 2), ("Ed", 4)])
    assert rows_of(left) == [("Jo", 1), ("Mo", 3)]


@pytest.mark.parametrize(
    ("value", "code", "shown", "stored"),
    [
        (0.07, "0%", "7%", 7),
        (1.234, "#,##0.00\\ [$€-407]", "1.234 €", 1.234),
        (-5, '_-"£"* #,##0.00_-;\\-"£"* #,##0.00_-', "-£5", -5),
        (5, '_("$"* #,##0_);_("$"* \\(#,##0\\)', "$5", 5),
        (120, '#,##0"万円"', "120万円", 1_200_000),
        (120_000, '#,##0,"千円"', "120000¥", 120_000),
        (2.5, '0.0" kg"', "2.5 kg", 2.5),
        (600042, "000\\-0000", "060-0042", "060-0042"),
        (7, '"INV-"0000', "INV-0007", "INV-0007"),
        (1234.5, "#,##0_);[Red](#,##0)", "1234.5", 1234.5),
        (datetime.timedelta(hours=37.5), "[h]:mm", "37:30", 37.5),
        (45663, '[$-411]ggge"年"m"月"d"日"', "2025-01-06", "2025-01-06"),
    ],
)
def test_what_is_only_in_a_format(value, code, shown, stored):
    def edit(book):
        book["S"]["B2"].number_format = code

    (found,) = tables(workbook(edit, S=[["a", "b"], ["x", value]]), "a.xlsx")
    assert list(found.batches()) == [([("x", stored)], [f"a: x; b: {shown}"])]


def test_struck_cells_and_hidden_columns():
    def edit(book):
        book["S"]["B2"] = CellRichText(TextBlock(InlineFont(strike=True), "40"), "55")
        book["S"]["B3"].font = Font(strike=True)
        book["S"].column_dimensions["A"].hidden = True

    _, rows, notes = only(workbook(edit, S=[["a", "b"], ["x", 0], ["y", 9]]), "a.xlsx")
    assert rows == [("x", 55), ("y", 9)]
    assert "column A is hidden" in notes and "cell B3 is struck out" in notes


CELLS = "||||a|b|Total|計|平成|元年|All x|1|2|3|2024|2025|"
CELLS += "1.234|1,5|5%|£2|3万|7B|7:30|25/04/03|#REF!|NULL|-|(kg)"


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from(CELLS.split("|")), max_size=6), max_size=12))
def test_any_sheet_gives_whole_tables(rows):
    for found in find_tables(Sheet("", rows, [((0, 0), (1, 1))])):
        widths = [len(row) for row in rows_of(found)]
        assert widths == [len(found.table.columns)] * found.table.size


def test_a_long_cell_is_read():
    assert only(f"a,b\n{'x' * 150_000},1\n")[1] == [("x" * 150_000, 1)]


@pytest.mark.parametrize("end", ["", "x"])
def test_a_wide_row_costs_memory_in_line_with_its_size(end):
    text = "a,b\n" + "tea,1\n" * 3000 + f"jam,2{',' * 20_000}{end}\n"
    tracemalloc.start()
    try:
        assert len(only(text)[1]) == 3001
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
