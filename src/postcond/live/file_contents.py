"""Reading from a downloaded file what the checks ask about. The file is a stranger's, so every reader has limits."""

import csv
import io
import logging
import re
import time
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from postcond._util.decoding import table_encoding, value_of
from postcond._util.text import normalise
from postcond.evidence import Body, Found, Passage, SeenTable, SeenValue
from postcond.evidence.browser import FileContent, FileType
from postcond.evidence.verdict import FAILED, VERIFIED
from postcond.matching.phrases import options
from postcond.matching.queries import FileQuery, TableQuery
from postcond.matching.values import Spec
from postcond.matching.words import literal_spans, pattern_spans, plain, sides, wholeness

MAX_FILE_BYTES = 32 << 20
MAX_UNPACKED_BYTES = 128 << 20
MAX_ROWS = 20_000
"""Of those that a check may mean."""
READING_SECONDS = 20

_HEADER_ROWS = 10
_MOST_HTML = 2 << 20
_HTML = re.compile(r"<(!doctype html|html|head|body|div|p|script|title)\b", re.IGNORECASE)
_MOST_PASSAGES = 5
_EXTRA = "install postcond[files] to read it"
_STARTS: Sequence[tuple[bytes, FileType]] = (
    (b"%PDF-", "pdf"),
    (b"PK\x03\x04", "zip"),
    *((start, "image") for start in (b"\x89PNG", b"\xff\xd8\xff", b"GIF8")),
)
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


class _Read(NamedTuple):
    type: FileType | None
    text: str = ""
    sheets: Sequence[Sequence[Sequence[str]]] = ()
    body: Body | None = None
    gap: str | None = None
    is_guessed: bool = False
    """It is not Unicode, and was read as Western European."""


def content_of_file(path: Path, name: str, queries: Sequence[FileQuery]) -> FileContent:
    """`name` is the one that the site gave it."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        return FileContent(gap=f"the file cannot be read: {error.strerror}")
    read = _read(content, name.lower(), any(query.text is not None or query.table for query in queries))
    found, gap = {}, read.gap
    asked = repr([(query.text, query.table, query.values) for query in queries])
    if read.is_guessed and asked != asked.encode("cp1252", "replace").decode("cp1252"):
        gap = "the file is not in Unicode, and what is looked for cannot be written in Windows-1252"
    for query in queries:
        try:
            passages = [] if query.text is None else _passages(query.text, read.text)
        except TimeoutError:
            passages, gap = [], "the pattern ran too long"
        tables = [_table(sheet, query.table, read.type) for sheet in read.sheets if sheet and query.table]
        if any(len(table.rows) > MAX_ROWS for table in tables):
            gap = f"only the first {MAX_ROWS:,} rows that may match were read"
        found[query.key] = Found(passages=passages, tables=tables)
    return FileContent(read.type, gap, found, read.body if any(query.reads_json for query in queries) else None)


def _read(content: bytes, name: str, wants_inside: bool) -> _Read:
    kind = next((kind for start, kind in _STARTS if content.startswith(start)), None)
    if len(content) > MAX_FILE_BYTES:
        return _Read(None if kind == "zip" else kind, gap=f"the file is larger than {MAX_FILE_BYTES >> 20} MiB")
    if content.startswith(_OLD_OFFICE):
        return _Read(None, gap="the file is encrypted, or in an old format of Office")
    if kind == "image":
        return _Read(kind, gap="a picture is not read")
    try:
        if kind == "pdf":
            return _of_pdf(content) if wants_inside else _Read(kind)
        return _of_zip(content, wants_inside) if kind == "zip" else _of_text(content, name)
    except ImportError:
        return _Read("pdf" if kind == "pdf" else "xlsx", gap=_EXTRA)
    except Exception as error:  # noqa: BLE001 - the libraries raise all kinds for a damaged file
        return _Read(None, gap=f"the file is broken: {type(error).__name__}")


def _of_text(content: bytes, name: str) -> _Read:
    if not content.strip():
        return _Read("text")
    encoding = table_encoding(content, None)
    text = content.decode(encoding, "replace").removeprefix("\ufeff")
    if "\0" in text:
        return _Read("binary", gap="the file is not text")
    return _of_decoded(text, name)._replace(is_guessed=not encoding.startswith("utf") and not text.isascii())


def _of_decoded(text: str, name: str) -> _Read:
    if text.lstrip().startswith("<") and _HTML.search(text[:5000]):
        from bs4 import BeautifulSoup

        gap = "only the start of the page was read" if len(text) > _MOST_HTML else None
        return _Read("html", BeautifulSoup(text[:_MOST_HTML], "html.parser").get_text(" "), gap=gap)
    lines = " | ".join(text.splitlines())
    if name.endswith(".json") or text.lstrip()[:1] in ("{", "["):
        try:
            return _Read("json", lines, body=Body("json", value_of(text)))
        except ValueError:
            if name.endswith(".json"):
                return _Read(None, lines, gap="the file is broken: it is not JSON")
    try:
        rows = _rows(text)
    except csv.Error as error:
        return (
            _Read(None, lines, gap=f"the file is broken: {error}")
            if name.endswith((".csv", ".tsv"))
            else _Read("text", lines)
        )
    is_table = name.endswith((".csv", ".tsv")) or (
        len(rows) > 1 and len({len(row) for row in rows}) == 1 < len(rows[0])
    )
    return _Read("csv", lines, [rows]) if is_table else _Read("text", lines)


def _rows(text: str) -> list[list[str]]:
    text = re.sub(r"\Asep=.\r?\n", "", text)  # Excel's note of the delimiter
    start = text[:10_000].splitlines()[:_HEADER_ROWS]

    # A decimal comma stands in some lines, and a delimiter as often in each.
    def likelihood(delimiter: str) -> tuple[int, int]:
        widths = [len(row) for row in csv.reader(start, delimiter=delimiter) if len(row) > 1]
        return max(((widths.count(width), width) for width in widths), default=(0, 0))

    reader = csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t|", key=likelihood), strict=True)
    return [row for row in reader if any(map(str.strip, row))]


def _of_pdf(content: bytes) -> _Read:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    reader, until = PdfReader(io.BytesIO(content)), time.monotonic() + READING_SECONDS
    if reader.is_encrypted and not reader.decrypt(""):
        return _Read("pdf", gap="the file is encrypted")
    texts, gap = [], None
    for number, page in enumerate(reader.pages, 1):
        if time.monotonic() > until:
            gap = f"only {number - 1} pages were read in {READING_SECONDS} s"
            break
        texts.append(page.extract_text())
        gap = gap if texts[-1].strip() else f"page {number} has no text, and may be a scan"
    return _Read("pdf", " ".join(texts), gap=gap)


def _of_zip(content: bytes, wants_inside: bool) -> _Read:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return _Read("zip", gap="an archive is not unpacked")
        if sum(one.file_size for one in archive.infolist()) > MAX_UNPACKED_BYTES:
            return _Read("xlsx", gap=f"the file unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB")
    if not wants_inside:
        return _Read("xlsx")
    from openpyxl import load_workbook

    until, sheets = time.monotonic() + READING_SECONDS, list[list[list[str]]]()
    with warnings.catch_warnings(action="ignore"):
        for sheet in load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            # Some writers state a sheet's size wrongly.
            sheet.reset_dimensions()
            sheets.append([])
            for row in sheet.iter_rows(values_only=True):
                if time.monotonic() > until:
                    return _Read("xlsx", _joined(sheets), sheets, gap=f"not all was read in {READING_SECONDS} s")
                sheets[-1] += [list(map(_cell_text, row))] if any(cell is not None for cell in row) else []
    return _Read("xlsx", _joined(sheets), sheets)


def _joined(sheets: Iterable[Iterable[Iterable[str]]]) -> str:
    return " | ".join(cell for sheet in sheets for row in sheet for cell in row)


def _cell_text(cell: object) -> str:
    if isinstance(cell, datetime) and cell.time() == datetime.min.time():
        cell = cell.date()
    return "" if cell is None else cell.isoformat() if isinstance(cell, date) else str(cell)


def _passages(phrase: Spec, text: str) -> list[Passage]:
    text = normalise(text).replace("…", "...")

    def places() -> Iterator[tuple[str, str, str]]:
        for option in options(phrase):
            find = pattern_spans if option.is_pattern else literal_spans
            words = option.text if option.is_pattern else normalise(option.text)
            yield from (sides(text, *span) for span in find(text, words, option.ignore_case))

    found: list[Passage] = []
    for reading in places():
        if (verdict := wholeness(*reading)) is VERIFIED:
            return [Passage([reading])]
        found += [Passage([reading])] if verdict is not FAILED and len(found) < _MOST_PASSAGES else []
    return found


def _table(rows: Sequence[Sequence[str]], query: TableQuery | None, kind: FileType | None) -> SeenTable:
    """Its header is the first row that has the columns, since a title may stand above that."""
    assert query

    def places_in(header: Sequence[str], name: str) -> list[int]:
        exact = [place for place, cell in enumerate(header) if normalise(cell) == normalise(name)]
        return exact or [place for place, cell in enumerate(header) if _header_key(cell) == _header_key(name)]

    def likeness(row: Sequence[str]) -> int:
        named = sum(bool(places_in(row, name)) for name in query.columns)
        return named if query.columns else min(2, sum(bool(cell.strip()) for cell in row))

    top = max(range(min(len(rows), _HEADER_ROWS)), key=lambda place: likeness(rows[place]))
    places = {name: places_in(rows[top], name) for name in query.columns}
    missing = [name for name, found in places.items() if not found]
    ambiguous = [name for name, found in places.items() if len(found) > 1]
    words = query.words and [_folded(word) for word in query.words]
    meant = (row for row in rows[top + 1 :] if not words or any(word in _folded(" ".join(row)) for word in words))
    columns = [found[0] for found in places.values() if found] or [0]
    cells = [
        [SeenValue([row[place] if place < len(row) else ""]) for place in columns]
        for row in (() if missing or ambiguous else islice(meant, MAX_ROWS + 1))
    ]
    # A sheet's numbers were written out here, with a decimal point.
    return SeenTable(list(rows[top]), missing, ambiguous, cells, "en" if kind == "xlsx" else "")


def _header_key(text: str) -> str:
    """As `keyOf` in the probe: without case, spaces and punctuation."""
    return re.sub(r"[^\w#%$€£¥]|_", "", _folded(text)) or text


def _folded(text: str) -> str:
    return plain(normalise(text)).casefold()
