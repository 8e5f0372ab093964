"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from agent_cli.documents.content import Document, Sheet, UnreadableError
from agent_cli.documents.readers.limits import LOCKED, MAX_CELLS, open_package

_STATED_CORNER = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d+)"')
_FILLED_CELL = re.compile(rb'[<:]c r="([A-Z]{1,3})(\d+)"[^<>/]*>')
_UNCOMPUTED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")


def read_workbook(data: bytes) -> Document:
    gaps = []
    if data.startswith(b"PK"):
        with open_package(data) as package:
            gaps = _inspect(package)
    sheets = []
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            for about in workbook.sheets_metadata:
                if about.typ != SheetTypeEnum.WorkSheet:
                    continue
                if about.visible != SheetVisibleEnum.Visible:
                    gaps.append(f'the sheet "{about.name}" is hidden, so it was skipped.')
                else:
                    sheet = workbook.get_sheet_by_name(about.name)
                    _check_cells(sheet.total_height * sheet.total_width)
                    rows = sheet.to_python(skip_empty_area=False)
                    sheets.append(Sheet(about.name, rows, sheet.merged_cell_ranges or ()))
    except PasswordError as error:
        raise UnreadableError(LOCKED) from error
    except Exception:
        if not data.startswith(b"PK"):
            open_package(data)  # It knows a locked .xlsx.
        raise
    return Document(sheets=sheets, gaps=gaps)


def _inspect(package: zipfile.ZipFile) -> list[str]:
    """Calamine allocates the rectangle around all cells, and aborts the process if it cannot."""
    uncomputed = False
    for name in package.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            xml = package.read(name)
            if not 0 < _area(_STATED_CORNER.findall(xml, 0, 2000)) <= MAX_CELLS:
                _check_cells(_area(_FILLED_CELL.findall(xml)))
            uncomputed = uncomputed or _has_uncomputed_formula(xml)
    return ["formulas that were saved with no result. Open the file and save it."] * uncomputed


def _has_uncomputed_formula(xml: bytes) -> bool:
    # A formula whose result is empty text has the type `str`.
    openings = (
        xml[xml.rfind(b"<c ", 0, at.start()) : at.start()] for at in _UNCOMPUTED.finditer(xml)
    )
    return any(b't="str"' not in opening for opening in openings)


def _area(corners: list[tuple[bytes, bytes]]) -> int:
    columns = {letters for letters, _ in corners}
    width = max(
        (sum((c - 64) * 26**i for i, c in enumerate(reversed(x))) for x in columns), default=0
    )
    return int(width * max((int(row) for _, row in corners), default=0))


def _check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise UnreadableError(
            f"a sheet spans {count:,} cells, and the limit is {MAX_CELLS:,}. "
            "Split it, or delete stray cells far from the data."
        )
