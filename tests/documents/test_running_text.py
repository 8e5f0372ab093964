"""What a page shows, where the file stores it otherwise."""

from email.message import EmailMessage
from types import SimpleNamespace

import pytest
from docx.oxml.parser import parse_xml

from agent_cli.documents.readers import ocr
from tests.documents.samples import drawn_pdf, pdf, word
from tests.documents.test_readers import W, read, texts


@pytest.mark.parametrize("amounts", [(100, 200, 300), (1, 2, 3), (50, 50, 50)])
def test_last_lines_that_look_alike_are_kept(amounts):
    pages = [[f"Invoice {n}", "Tea", f"Amount due: {due}"] for n, due in enumerate(amounts, 1)]
    assert texts("a.pdf", pdf(*pages)) == [line for page in pages for line in page]


@pytest.mark.parametrize("label", ["{}/4", "Page {} of 4", "- {} -", "p. {}"])
def test_page_labels_go(label):
    pages = [[label.format(n), "Terms.", "Due 1/4"] for n in range(1, 5)]
    assert texts("a.pdf", pdf(*pages)) == ["Terms.", "Due 1/4"] * 4


def test_an_empty_cell_in_a_pdf_leaves_a_trace():
    head = [(50, 700, "Item"), (200, 700, "In"), (300, 700, "Out")]
    data = drawn_pdf([*head, (50, 680, "Rent"), (300, 680, "90")])
    assert texts("a.pdf", data) == ["Item | In | Out", "Rent | – | 90"]


def test_columns_of_text_that_are_drawn_in_order_stay_so():
    left = ["The hall may be hired by", "any member who has paid", "the fee for this year."]
    right = ["Guests must sign the book", "at the door and leave by", "ten in the evening."]
    pieces = [(x, 700 - 14 * n, t) for x, c in ((50, left), (300, right)) for n, t in enumerate(c)]
    assert " ".join(texts("a.pdf", drawn_pdf(pieces))) == " ".join(left + right)


def test_a_pdf_marks_what_is_struck_out_or_raised():
    pieces = [(50, 700, "Fee"), (70, 700, "40"), (81, 700, "55"), (50, 680, "10"), (61, 684, "5")]
    data = drawn_pdf(pieces, b"70 703 11 0.5 re f")
    assert texts("a.pdf", data) == ["Fee ~~40~~55", "10^5"]


def test_a_scanned_page_is_read_by_ocr_and_marked(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    assert "[ocr]" in read("a.pdf", pdf(["One."], [])).gaps[0]
    boxes = [[(x, 9), (x + 40, 9), (x + 40, 20), (x, 20)] for x in (9, 90)]
    found = SimpleNamespace(txts=("Fee:", "55"), boxes=boxes)
    monkeypatch.setattr(ocr, "is_installed", lambda: True)
    monkeypatch.setattr(ocr, "_engine", lambda: lambda pixels: found)
    assert texts("a.pdf", pdf(["One."], [])) == ["One.", "[OCR] Fee: 55"]


def test_word_numbers_by_style_and_level_and_hides_by_style():
    def edit(document):
        levels = "".join(
            f'<w:lvl w:ilvl="{at}"><w:start w:val="{start}"/><w:numFmt w:val="{style}"/>'
            f'<w:lvlText w:val="{text}"/></w:lvl>'
            for at, start, style, text in [
                (0, 11, "japaneseCounting", "第%1条"),
                (1, 1, "lowerRoman", "(%2)"),
            ]
        )
        root = document.part.numbering_part.element
        root.append(parse_xml(f'<w:abstractNum {W} w:abstractNumId="70">{levels}</w:abstractNum>'))
        root.append(parse_xml(f'<w:num {W} w:numId="70"><w:abstractNumId w:val="70"/></w:num>'))
        for depth in (0, 1):
            link = f'<w:numPr {W}><w:ilvl w:val="{depth}"/><w:numId w:val="70"/></w:numPr>'
            document.styles[f"Heading {depth + 1}"].element.pPr.append(parse_xml(link))
        for depth in (1, 2, 2, 1, 2):
            document.add_heading("x", depth)
        document.styles["Quote"].font.hidden = True
        document.add_paragraph("old", "Quote")

    assert texts("a.docx", word(edit=edit)) == [
        "第十一条 x",
        "(i) x",
        "(ii) x",
        "第十二条 x",
        "(i) x",
    ]


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ('a<s>1</s><i style="text-decoration: line-through">2</i><b hidden>3</b>4', ["a4"]),
        ("<style>.o{display:none}@media print{.p{display:none}}</style>"
         "<p class=o>1<p class=p>2", ["2"]),
        ("10<sup>-</sup><sup>3</sup> of H<sub>2</sub>O, 1<sup>st</sup>", ["10^-3 of H2O, 1st"]),
        ("<ol start=4><li>a<li><p>b</ol>", ["4. a", "5. b"]),
        ("<table><tr><th rowspan=2>Item<th colspan=2>York<tr><th>Plan<th>Actual"
         "<tr><td>Tea<td>1<td>2</table>", ["Item: Tea; York Plan: 1; York Actual: 2"]),
    ],
)  # fmt: skip
def test_web_pages(page, shown):
    assert texts("a.html", page) == shown


def test_mail_with_attachments():
    mail = EmailMessage()
    mail["Subject"] = "見積"
    mail.set_content("plain")
    mail.add_alternative("<p>料金は<del>40</del>55円</p>", subtype="html", charset="iso-2022-jp")
    for name in ("costs.csv", "passwords.txt"):
        mail.add_attachment(b"a,b\nx,1\n", "application", "octet-stream", filename=name)
    document = read("a.eml", mail.as_bytes())
    assert [block.text for block in document.blocks] == ["見積", "料金は55円", "costs.csv"]
    assert document.sheets[0].rows[1] == ["x", "1"]
    assert document.gaps == ["the attachment passwords.txt: it may hold secrets."]
