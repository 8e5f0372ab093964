"""The formats, hidden rows, errors and notes of .xls and .ods files."""

import io
import re
from itertools import pairwise, product
from typing import Any

from agent_cli.documents.content import Formatted
from agent_cli.documents.readers.office import Package, attribute, kind_of
from agent_cli.documents.readers.sheet_details import Details, Place

_AROUND_DIGITS = re.compile(r"[-−(]*(\D*?)[-−]?\d(?:[\d.,'\s]*\d)?(\D*?)\)?")


class XlsDetails:
    def __init__(self, data: bytes) -> None:
        import xlrd  # type: ignore[import-untyped]

        self._xlrd = xlrd
        self._book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )

    def fill(self, name: str, details: Details) -> None:
        book, sheet = self._book, self._book.sheet_by_name(name)
        details.hidden_rows += (at for at, row in sheet.rowinfo_map.items() if row.hidden)
        details.hidden_columns += (at for at, each in sheet.colinfo_map.items() if each.hidden)
        details.comments += ((place, note.text) for place, note in sheet.cell_note_map.items())
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                place, style = (row, column), book.xf_list[cell.xf_index]
                if cell.ctype == self._xlrd.XL_CELL_ERROR:
                    details.put(place, self._xlrd.error_text_from_code.get(cell.value, "#N/A"))
                elif style.format_key in book.format_map:
                    details.format(place, book.format_map[style.format_key].format_str or "")
                if runs := sheet.rich_text_runlist_map.get(place):
                    starts = [(0, style.font_index), *runs, (len(cell.value), 0)]
                    parts = (
                        cell.value[start:end]
                        for (start, font), (end, _) in pairwise(starts)
                        if not book.font_list[font].struck_out
                    )
                    details.put(place, "".join(parts))
                elif book.font_list[style.font_index].struck_out:
                    details.struck.append(place)


class OdsDetails:
    """Each cell is saved with the text that it shows, so no format needs to be read."""

    def __init__(self, package: Package) -> None:
        root = package.xml("content.xml")
        self._tables = {attribute(table, "name"): table for table in root.iter("{*}table")}
        self._struck = {
            attribute(look.getparent(), "name")
            for look in root.iter("{*}text-properties")
            if attribute(look, "text-line-through-style") not in ("", "none")
        }

    def fill(self, name: str, details: Details) -> None:
        table = self._tables[name]
        height, width = len(details.rows) + 1, max(map(len, details.rows), default=0) + 1
        for columns, element in _repeated(table.iter("{*}table-column"), "columns", width):
            details.hidden_columns += columns if _is_hidden(element) else ()
        for rows, row in _repeated(table.iter("{*}table-row"), "rows", height):
            details.hidden_rows += rows if _is_hidden(row) else ()
            for columns, cell in _repeated(row, "columns", width):
                for place in product(rows, columns) if len(cell) else ():
                    self._read_cell(cell, place, details)

    def _read_cell(self, cell: Any, place: Place, details: Details) -> None:
        for note in cell.iterchildren("{*}annotation"):
            lines = ("".join(line.itertext()) for line in note.iter("{*}p"))
            details.comments.append((place, " ".join(lines)))
        down, across = (
            int(attribute(cell, f"number-{x}-spanned") or 1) for x in ("rows", "columns")
        )
        if down * across > 1:
            details.merged.append((place, (place[0] + down - 1, place[1] + across - 1)))
        if attribute(cell, "style-name") in self._struck:
            details.struck.append(place)
        value = details.get(place)
        shown = "\n".join(self._text(line) for line in cell.iterchildren("{*}p"))
        if isinstance(value, str):
            details.put(place, shown)
        elif isinstance(value, int | float) and not isinstance(value, bool):
            details.put(place, _formatted(value, shown, attribute(cell, "value-type")))

    def _text(self, element: Any) -> str:
        if attribute(element, "style-name") in self._struck:
            return ""
        own = element.text or " " * (kind_of(element) in ("s", "tab", "line-break"))
        return own + "".join(self._text(each) + (each.tail or "") for each in element)


def _repeated(elements: Any, what: str, limit: int) -> list[tuple[range, Any]]:
    """Each with the places that it stands for. An empty one may stand for a million."""
    found, start = [], 0
    for element in elements:
        count = int(attribute(element, f"number-{what}-repeated") or 1)
        found.append((range(start, max(min(start + count, limit), start + 1)), element))
        start += count
    return found


def _is_hidden(element: Any) -> bool:
    return attribute(element, "visibility") in ("collapse", "filter")


def _formatted(value: float, shown: str, kind: str) -> Formatted | float | str:
    if kind == "percentage":
        return Formatted(float(f"{value * 100:.15g}"), "", "%")
    if re.fullmatch(r"0\d[\d-]*|\d+-[\d-]+", shown):
        return shown
    found = _AROUND_DIGITS.fullmatch(shown.strip())
    if not found or not (found[1].strip() or found[2].strip()):
        return value
    # A format that shows thousands has their unit, and the value does not.
    figure = float(re.sub(r"\D", "", shown) or 0)
    is_scaled = kind != "currency" and abs(value) > 2 * figure + 1
    return value if is_scaled else Formatted(value, found[1].strip(" ▲△"), found[2])
