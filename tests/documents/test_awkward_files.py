"""Files as people save them. The data is made up and model-labelled."""

from pathlib import Path

import pytest

from agent_cli.documents.library import Library
from agent_cli.documents.terms import Query

FOLDER = Path(__file__).parent / "awkward"


def indexed(name):
    """The passages, each column's values by its name, and the warnings."""
    with Library([str(FOLDER / name)]) as library:
        list(library.refresh())
        (index,) = library.indexes
        columns = {
            column.name: [row[at] for row in index.rows(sheet)]
            for sheet, table in index.tables().items()
            for at, column in enumerate(table.columns)
        }
        text = "\n".join(hit.text for hit in index.passages(name))
        return text, columns, " ".join(map(str, index.problems()))


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("percentages.xlsx", "Supplier: Alder Mill; Discount: 7.5%"),
        ("zero-padded-codes.xlsx", "Code: 00417"),
        ("cell-notes.xlsx", "(Signboard, 145): Delivery is charged separately."),
        ("section-rows.xlsx", "Item: Mower; Count: 1; Cost: 210; Section: Garden"),
        ("numbered-clauses.docx", "第2条 退会は一か月前までに届け出る。\n第3条"),
        ("merged-down.docx", "Zone: Islands; Parcel: Large; Fee: 15.40"),
        ("rowspan.html", "Zone: Islands; Parcel: Large; Fee: 15.40"),
        ("struck-out.docx", "The locker fee is 55 pounds a year."),
        ("struck-out.html", "The locker fee is 55 pounds a year."),
        ("superscript.docx", "above 10^5 cells"),
        ("hidden-text.docx", "Returns are accepted for 14 days. Keep the receipt."),
        ("escaped-pipe.md", "Plan: Basic; Days: Mon | Wed; Fee: 18"),
        ("filled-form.pdf", "Event: Chess evening\nDeposit: 175.00"),
        ("table-drawn-by-column.pdf", "Brook Glass | Rye | 128"),
        ("two-columns-by-line.pdf", "canoe for three days at a time and must rinse it before"),
        ("radicals.pdf", "市民会館の西口で会長が受付をする。"),
        ("mail.eml", "ご注文の作業台は六月十二日に納品します。"),
        ("iso-2022-jp.txt", "倉庫の棚卸は三月二十日に行います。"),
        ("slides.pptx", "The kiosk opens on 14 April."),
    ],
)
def test_passages(name, right):
    text, _, warnings = indexed(name)
    assert right in text and not warnings


@pytest.mark.parametrize(
    ("name", "right", "warning"),
    [
        ("percentages.xlsx", {"Discount": [7.5, 12, 3.5]}, ""),
        ("currency-formats.xlsx", {"Cost": ["€240", "£85", "¥9800"]}, "cannot be added up"),
        ("zero-padded-codes.xlsx", {"Code": ["00417", "02290", "00058"]}, ""),
        ("hours-as-h-mm.xlsx", {"実働時間": 23}, ""),
        ("hidden-sheet.xlsx", {"Price": [64, 6]}, "is hidden"),
        ("hidden-rows.xlsx", {"Cost": 2070}, "row 3 is hidden"),
        ("error-cells.xlsx", {"Cost": [420, None, 130, 95]}, "#REF!"),
        ("formulas-saved-as-zero.xlsx", {"Amount": [None] * 3}, "never calculated"),
        ("side-by-side.xlsx", {"Received": 1000, "Paid": 480}, ""),
        ("year-header-with-a-mark.xlsx", {"2021": 475, "2023 *": 576, "2024": 626}, ""),
        ("era-over-year-header.xlsx", {"平成29年": 626, "令和元年": 710, "令和2年": 470}, ""),
        ("three-row-header.xlsx", {"York Spring Actual": [16, 31, 7]}, ""),
        ("total-on-top.xlsx", {"世帯数": 3105, "人口": 7430}, ""),
        ("subtotals-after-a-lone-row.xlsx", {"件数": 1715}, ""),
        ("html-named-xls.xls", {"Amount": 970}, ""),
        ("short-era-dates.csv", {"取得日": ["2018-04-01", "2020-10-15", "1988-01-08"]}, ""),
        (
            "year-first-short-dates.csv",
            {"利用日": ["2025-04-03", "2025-04-18", "2025-05-07", "2025-05-26"]},
            "",
        ),
        (
            "one-column-semicolons.csv",
            {"Task": ["Sweep the yard", "Order flour; chase invoice", "Clean the oven"]},
            "",
        ),
    ],
)
def test_columns_or_their_sums(name, right, warning):
    _, columns, warnings = indexed(name)
    for column, value in right.items():
        assert (columns[column] if isinstance(value, list) else sum(columns[column])) == value
    assert warning in warnings if warning else not warnings


@pytest.mark.parametrize(("words", "name"), [("棚卸", "iso-2022-jp.txt"), ("納品日", "mail.eml")])
def test_search(words, name):
    with Library([str(FOLDER)]) as library:
        list(library.refresh())
        assert library.search(Query.of(words), 1)[0].path == name
