"""Excel and OpenDocument workbooks."""

import io
import re

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from agent_cli.documents.content import Document, Sheet, UnreadableError
from agent_cli.documents.readers.limits import LOCKED, MAX_CELLS
from agent_cli.documents.readers.office import Package, refuse_if_locked
from agent_cli.documents.readers.other_details import OdsDetails, XlsDetails
from agent_cli.documents.readers.sheet_details import Details
from agent_cli.documents.readers.xlsx_details import XlsxDetails

_STATED_CORNER = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d+)"')
_FILLED_CELL = re.compile(rb'[<:]c r="([A-Z]{1,3})(\d+)"[^<>/]*>')
_VALUES_ONLY = "currencies, per cent signs, hidden rows and errors are not read; save it as .xlsx"


def read_workbook(data: bytes) -> Document:
    try:
        if not data.startswith(b"PK"):
            refuse_if_locked(data)
            return _read(data, None)
        with Package(data) as package:
            _check_areas(package)
            return _read(data, package)
    except PasswordError as error:
        raise UnreadableError(LOCKED) from error


def _read(data: bytes, package: Package | None) -> Document:
    found = Document()
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
        source = _source_of_details(data, package)
        for about in workbook.sheets_metadata:
            if about.typ != SheetTypeEnum.WorkSheet:
                continue
            if about.visible != SheetVisibleEnum.Visible:
                found.gaps.append(f'the sheet "{about.name}" is hidden, so it was skipped.')
                continue
            # Calamine refuses to give the merged cells of an .ods file, so its details do.
            is_ods = isinstance(source, OdsDetails)
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=not is_ods)
            _check_cells(sheet.total_height * sheet.total_width)
            details = Details(sheet.to_python(skip_empty_area=False))  # type: ignore[arg-type]
            if source:
                source.fill(about.name, details)
            merged = sheet.merged_cell_ranges or details.merged
            notes = details.notes() if source else [_VALUES_ONLY]
            found.sheets.append(Sheet(about.name, details.rows, merged, notes=notes))
            found.blocks.extend(details.comment_blocks(about.name))
    return found


def _source_of_details(
    data: bytes, package: Package | None
) -> XlsxDetails | OdsDetails | XlsDetails | None:
    if package is None:
        try:
            return XlsDetails(data)
        except Exception:  # xlrd is stricter than calamine, which has the values.
            return None
    names = package.namelist()
    if "content.xml" in names:
        return OdsDetails(package)
    return XlsxDetails(package) if "xl/workbook.xml" in names else None


def _check_areas(package: Package) -> None:
    """Calamine allocates the rectangle around all cells, and aborts the process if it cannot."""
    for name in package.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            with package.open(name) as part:
                stated = _area(_STATED_CORNER.findall(part.read(2000)))
            if not 0 < stated <= MAX_CELLS:
                _check_cells(_area(_FILLED_CELL.findall(package.read(name))))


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
