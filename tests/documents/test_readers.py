import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from docx.oxml.parser import parse_xml

from agent_cli.documents.content import Block, UnreadableError
from agent_cli.documents.readers import limits, packed_text, read_document
from agent_cli.documents.readers.wrapping import unwrapped
from tests.documents.samples import pdf, word, workbook

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
LOCKED_OFFICE = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")


def read(name, data):
    return read_document(name, io.BytesIO(data.encode() if isinstance(data, str) else data))


def texts(name, data):
    return [block.text for block in read(name, data).blocks]


def test_a_pdf_keeps_pages_and_loses_its_running_head():
    document = read("a.PDF", pdf(["Deed 1/3", "One."], ["Deed 2/3", "Two."], []))
    assert document.blocks == [Block("Deed", 1), Block("One.", 1), Block("Two.", 2)]
    assert "page 3: a picture" in document.gaps[0]


def test_a_word_broken_at_the_margin_is_whole_and_so_is_its_sentence():
    lines = [
        "The tenant shall keep the inside of the premises in re-",
        "pair and shall give the landlord access on any working",
        "day, so long as he has given a week of notice before he",
        "comes.",
    ]
    assert texts("a.pdf", pdf(lines)) == [" ".join(lines).replace("- ", "")]


def test_pdfs_can_be_read_from_many_threads():
    data = pdf(*[[f"Line {number}"] for number in range(20)])
    with ThreadPoolExecutor(4) as pool:
        assert {len(found) for found in pool.map(lambda _: texts("a.pdf", data), range(16))} == {20}


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        (["The deposit is repaid within six weeks of the", "keys coming back.", "Next"], 2),
        (["保証の対象外と判断された場合は検査料を請求しま", "す。", "次の項目"], 2),
        (["Widget, large, in blue and green    4    12.50", "Gadget, small    1    3.00"], 2),
        (["milk", "eggs", "flour"], 3),
    ],
)
def test_only_wrapped_lines_are_joined(lines, joined):
    assert len(unwrapped(lines)) == joined


def test_word_headings_tables_tracked_changes_and_footers():
    def edit(document):
        document.sections[0].footer.paragraphs[0].text = "Reg. 771"
        document.styles["Heading 1"].style_id = "1"
        document.paragraphs[0]._p.style = "1"
        document.add_comment(document.paragraphs[1].runs, "Ask Jo")
        changed = document.paragraphs[1]._p
        changed.append(parse_xml(f"<w:del {W}><w:r><w:delText>ten</w:delText></w:r></w:del>"))
        changed.append(parse_xml(f"<w:ins {W}><w:r><w:t>twelve</w:t></w:r></w:ins>"))

    table = [["Job", "Price", "Time"], ["Oil", "£9", "1 h"]]
    assert read("a.docx", word("# Prices", "Days: ", table, edit=edit)).blocks == [
        Block("Prices", level=1),
        Block("Days: twelve"),
        Block("Job: Oil; Price: £9; Time: 1 h"),
        Block("Reg. 771"),
        Block("Ask Jo"),
    ]


def test_a_page_gives_what_it_shows():
    page = """<meta charset="shift_jis"><title>店</title><script>var x</script><h2>Rates</h2>
        <p>A <b>tandem</b><!-- old --> is
        &pound;46<br>a day</p>after<table><tr><td>Open</td><td>9 am</td></tr></table>end"""
    assert texts("a.html", page) == [
        "店",
        "Rates",
        "A tandem is £46\na day",
        "after",
        "Open | 9 am",
        "end",
    ]
    assert texts("a.html", " ") == texts("a.html", "<!-- x -->") == []


def test_markdown():
    text = "# Shop\r\n```\r\n# code\r\n```\r\n\r\n|a|b|c|\n|-|-|-|\n|1|2|3|\n"
    assert read("a.md", text).blocks == [
        Block("Shop", level=1),
        Block("```\n# code\n```"),
        Block("a: 1; b: 2; c: 3"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        'item,cost\r\ntea,"1,5"\r\n',
        "item;cost\rtea;1,5",
        "sep=|\nitem|cost\ntea|1,5\n",
        "Costs, 2025\nitem\tcost\ntea\t1,5\n",
    ],
)
def test_delimiters(text):
    assert read("a.csv", text).sheets[0].rows[-2:] == [["item", "cost"], ["tea", "1,5"]]


def test_a_workbook_as_text_says_what_is_missing():
    data = workbook(Costs=[["item", "cost"], [], ["tea", 0.1 + 0.2], ["all", "=SUM(B3)"]])
    lines = packed_text("a.xlsx", io.BytesIO(data)).splitlines()
    assert lines[:4] == ["[Sheet Costs]", "item,cost", "tea,0.3", "all,"]
    assert lines[4].startswith("[Warning: formula B4 is empty")


def stray_cell(book):
    book["A"]["XFD1048576"] = 1


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.pdf", pdf([]), "probably a scan"),
        ("a.pdf", b"%PDF-1.4 cut", "damaged"),
        ("a.docx", word("text")[:900], "damaged"),
        ("a.xlsx", b"", "empty"),
        ("a.xls", b"<table>", "damaged"),
        ("a.docx", LOCKED_OFFICE, "locked"),
        ("a.xlsx", LOCKED_OFFICE, "locked"),
        ("a.xlsx", workbook(stray_cell, A=[[1]]), "stray cells"),
        ("a.doc", b"", r"Save it as \.docx"),
        ("a.jpg", b"\xff\xd8\0\0\0", "not text"),
        ("a.csv", 'a,b\n1,"2\n3,4\n', "row 2 is never closed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_gives_its_reason(name, data, reason):
    with pytest.raises(UnreadableError, match=reason):
        read(name, data)


def test_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    monkeypatch.setattr("agent_cli.documents.readers.pdf.MAX_PAGES", 1)
    monkeypatch.setattr("agent_cli.documents.readers.MAX_TEXT_BYTES", 3)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("content.xml", " " * 2000)
    for name, data in [("a.ods", packed.getvalue()), ("a.pdf", pdf(["a"], ["b"])), ("a", "long")]:
        with pytest.raises(UnreadableError, match="the limit is"):
            read(name, data)
