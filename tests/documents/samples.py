"""Small files of each format, as bytes."""

import io

import docx
import openpyxl


def pdf(*pages):
    """Each page is a list of lines. A page with none holds a drawing, as a scan would."""
    contents = []
    for lines in pages:
        shown = b"".join(b"<%s> Tj T* " % line.encode("cp1252").hex().encode() for line in lines)
        contents.append(
            b"BT /F 10 Tf 14 TL 50 780 Td %s ET" % shown if lines else b"9 9 99 99 re f"
        )
    return _pdf(contents)


def drawn_pdf(pieces, drawing=b""):
    """One page, on which each (x, y, text) is drawn in turn."""
    shown = (f"BT /F 10 Tf {x} {y} Td ({text}) Tj ET ".encode() for x, y, text in pieces)
    return _pdf([b"".join(shown) + drawing])


def _pdf(pages):
    font = (
        b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>"
    )
    kids = b" ".join(b"%d 0 R" % (3 + 2 * at) for at in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[%s]/Count %d>>" % (kids, len(pages)),
    ]
    for content in pages:
        page = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources%s/Contents %d 0 R>>"
        objects.append(page % (font, len(objects) + 2))
        objects.append(b"<</Length %d>>stream\n%s\nendstream" % (len(content), content))
    data, table = bytearray(b"%PDF-1.4\n"), [b"0000000000 65535 f \n"]
    for number, body in enumerate(objects, 1):
        table.append(b"%010d 00000 n \n" % len(data))
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    end = b"xref\n0 %d\n%strailer<</Root 1 0 R/Size %d>>\nstartxref\n%d\n%%%%EOF\n"
    return bytes(data + end % (len(table), b"".join(table), len(table), len(data)))


def word(*parts, edit=None):
    """A part is a paragraph, `# A heading`, or a table as a list of rows."""
    document = docx.Document()
    for part in parts:
        if isinstance(part, list):
            table = document.add_table(0, len(part[0]))
            for values in part:
                for cell, value in zip(table.add_row().cells, values, strict=True):
                    cell.text = value
        elif part.startswith("# "):
            document.add_heading(part[2:])
        else:
            document.add_paragraph(part)
    return _saved(document, edit)


def workbook(edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return _saved(book, edit)


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def _saved(document, edit):
    if edit:
        edit(document)
    document.save(stream := io.BytesIO())
    return stream.getvalue()
