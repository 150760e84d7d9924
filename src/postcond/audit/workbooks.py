"""XLSX workbooks as tables."""

import io
import warnings
from collections.abc import Iterator
from typing import Any
from zipfile import BadZipFile, ZipFile

from postcond._util.errors import InputError
from postcond._util.text import listing, quote
from postcond.audit import tables
from postcond.audit.columns import Columns

MAX_UNPACKED_BYTES = 128 << 20
"""openpyxl holds a workbook in many times this. Read as a stream, it would not tell which cells are merged."""
_MOST_MERGED = 100_000


def is_workbook(content: bytes) -> bool:
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (BadZipFile, ValueError, NotImplementedError):
        return False


def read_sheets(
    content: bytes, file: str, columns: Columns, notes: list[str]
) -> list[tuple[str, list[str], Iterator[tables.Row]]]:
    """Each sheet of runs, with its name for messages, its header and its rows. A row has its sheet as a label."""
    found, faults = {}, []
    worksheets = _load(content, file).worksheets
    for sheet in (sheet for sheet in worksheets if sheet.sheet_state == "visible"):
        name = f"{file} ({sheet.title})" if len(worksheets) > 1 else file
        rows = _texts(sheet)
        start = [(number - 1, "", cells) for number, cells in rows if number <= tables.LINES_ABOVE_THE_HEADER]
        try:
            above, _, header = tables.best_header(start, columns, name)
        except InputError as error:
            if any(columns.known(cells) for _, _, cells in start):
                raise
            faults.append(error)
            continue
        below = tables.data_rows((row for row in rows if row[0] > above + 1), header, above, name, notes)
        found[sheet.title] = (name, header, _labelled(below, sheet.title))
    if not found:
        raise faults[0] if faults else InputError(f"{file}: it has no sheet that is shown")

    def rank(header: list[str]) -> int:
        # A sheet of counts beside a sheet of runs sums those up.
        header = list(columns.widened(dict.fromkeys(header)))
        return 2 if columns.find("outcome", header) or columns.find("claim", header) else columns.are_counts(header)

    best = max(rank(header) for _, header, _ in found.values())
    found = {title: table for title, table in found.items() if rank(table[1]) == best}
    if others := [quote(sheet.title) for sheet in worksheets if sheet.title not in found]:
        notes.append(f"{file}: passed over, as hidden or holding no runs: the sheets {listing(others)}")
    if len(found) > 1:
        notes.append(f"{file}: the runs of these sheets are counted together: {listing(map(quote, found))}")
    return list(found.values())


def _load(content: bytes, file: str) -> Any:
    with ZipFile(io.BytesIO(content)) as archive:
        if sum(one.file_size for one in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{file}: it unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB; save it as CSV")
    try:
        from openpyxl import load_workbook
    except ModuleNotFoundError:
        raise InputError(f"{file}: a workbook needs openpyxl: pip install 'postcond[files]'") from None
    try:
        with warnings.catch_warnings(action="ignore"):
            return load_workbook(io.BytesIO(content), data_only=True, keep_links=False)
    except Exception as error:  # noqa: BLE001 - openpyxl has no one error for a damaged file
        raise InputError(f"{file}: this workbook cannot be read: {error}") from None


def _texts(sheet: Any) -> list[tuple[int, list[str]]]:
    """The rows that have anything, by number. A cell that is merged downwards stands in each of its rows."""
    # Not iter_rows, which fills in every cell up to the last one that was ever formatted.
    filled = {place: cell for place, cell in sheet._cells.items() if cell.value is not None}  # noqa: SLF001 - no public way to the filled cells
    for merged in sheet.merged_cells.ranges:
        if first := filled.get((merged.min_row, merged.min_col)):
            filled |= {(row, merged.min_col): first for row in range(merged.min_row, merged.max_row + 1)[:_MOST_MERGED]}
    rows: dict[int, list[str]] = {}
    for (row, column), cell in sorted(filled.items(), key=lambda item: item[0]):
        cells = rows.setdefault(row, [])
        cells += [*[""] * (column - 1 - len(cells)), _text(cell.value)]
    # Cells under no name are the user's own notes, and a short row is not cut off as it would be in a CSV file.
    width = max(map(len, rows.values()), default=0)
    return [(number, cells + [""] * (width - len(cells))) for number, cells in rows.items()]


def _text(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value)
    return str(value)


def _labelled(rows: Iterator[tables.Row], title: str) -> Iterator[tables.Row]:
    return ((number, {"sheet": title} | row) for number, row in rows)
