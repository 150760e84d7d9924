"""Tables as people and spreadsheets save them."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from postcond._util.decoding import opened, table_encoding
from postcond._util.errors import InputError
from postcond._util.text import listing, normalise, quote
from postcond.audit.columns import AMOUNTS, Columns, plain
from postcond.matching.vocabulary.logs import TOTAL_ROW

LINES_ABOVE_THE_HEADER = 50
_FORMULA = re.compile(r'="(.*)"|\'([=+@-].*)', re.DOTALL)
_UNIT = re.compile(r"\(.*\)|\[.*\]|[-–=]+")
"""What stands under a header in place of a value: a unit in brackets, or a rule of dashes."""

Row = tuple[int, dict[str, str]]


def read_table(path: Path, columns: Columns, given: str | None, notes: list[str]) -> tuple[list[str], Iterator[Row]]:
    """The header of a CSV file, and each row with the line that it starts on. `given` is the user's --encoding."""
    with opened(path, whole=True) as file:
        content = file.read()
    encoding = table_encoding(content, given)
    if encoding != codecs.lookup(given or "utf-8").name and not encoding.startswith("utf"):
        cause = f"{path} is not {given or 'UTF-8'}, and was read as Windows-1252"
        notes.append(f"{cause}; if its letters look wrong, pass --encoding")
    csv.field_size_limit(64 << 20)

    def lines() -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(content), encoding, "replace", newline="")

    start = [line.replace("\0", "").lstrip("\ufeff") for line in islice(lines(), LINES_ABOVE_THE_HEADER)]
    tries = [
        (number, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
        for delimiter in "|;,\t"
        for number, line in enumerate(start)
    ]
    above, delimiter, header = best_header(tries, columns, str(path))
    rows = _csv_rows(islice(lines(), above + 1, None), delimiter, above, header, str(path))
    return header, data_rows(rows, header, above, str(path), notes)


def best_header(
    tries: Iterable[tuple[int, str, Sequence[str]]], columns: Columns, file: str
) -> tuple[int, str, list[str]]:
    """Titles may stand above a header, so each line is tried, with each delimiter. The most known names win."""
    choices = [(number, delimiter, list(map(normalise, cells))) for number, delimiter, cells in tries]
    above, delimiter, header = max(
        choices, key=lambda one: (columns.known(one[2]), -one[0], len(one[2])), default=(0, "", [])
    )
    if not columns.known(header):
        first = max((cells for _, _, cells in choices), key=len, default=[])
        seen = f"it has {listing(map(quote, first), 8)}" if first else "it is empty"
        raise InputError(
            f"{file}: no column such as claim or outcome was found; {seen}. Name yours with --map FIELD=COLUMN"
        )
    names = [plain(name) for name in header if name]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"{file}, row {above + 1}: the column {quote(twice)} is there twice")
    return above, delimiter, header


def _width(header: Sequence[str]) -> int:
    return max(place for place, name in enumerate(header, 1) if name)


def _csv_rows(
    lines: Iterable[str], delimiter: str, above: int, header: Sequence[str], file: str
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")
    end, width = 0, _width(header)
    try:
        for written in reader:
            number, end = above + 2 + end, reader.line_num
            # An unclosed quote shows as a short row whose last cell holds whole further rows.
            last = written[-1] if 0 < len(written) < width else ""
            if last.count(delimiter) >= max(width - 1, 2) and "\n" in last:
                raise InputError(f"{file}, row {number}: a quote opens here and swallows the rows after it")
            yield number, written
    except csv.Error as error:
        raise InputError(f"{file}, row {above + 2 + end}: {error}") from None


def data_rows(
    rows: Iterable[tuple[int, Sequence[str]]], header: Sequence[str], above: int, file: str, notes: list[str]
) -> Iterator[Row]:
    """The rows under a header that are runs, or counts of them."""
    width, names = _width(header), list(map(plain, header))
    for number, written in rows:
        cells = list(map(_cell, written))
        filled = [cell for cell in cells if cell]
        if any(cells[len(header) :]):
            raise InputError(f"{file}, row {number}: it has {len(cells)} cells, and the header has {len(header)}")
        is_remark = len(filled) == 1 and cells[0] and (len(cells) < width - 1 or " " in cells[0]) and width > 2
        is_total = filled and plain(filled[0]).rstrip(":") in TOTAL_ROW
        is_units = filled and number == above + 2 and all(map(_is_unit, names, cells))
        is_header = filled and plain(cells[0]) == names[0] and list(map(plain, cells)) == names
        if is_remark or is_total or is_units or is_header:
            notes.append(f"{file}, row {number} was passed over as a remark, total or header: {quote(filled[0], 60)}")
        elif filled and filled != ["\x1a"]:
            yield number, {name: cell for name, cell in zip(header, cells, strict=False) if name}


def _is_unit(column: str, cell: str) -> bool:
    is_a_word_for_a_number = column.startswith((*AMOUNTS, "seconds", "steps")) and not any(map(str.isdigit, cell))
    return not cell or is_a_word_for_a_number or bool(_UNIT.fullmatch(cell))


def _cell(text: str) -> str:
    """Without what keeps a spreadsheet from taking it for a number or a formula."""
    text = text.strip() if text.isascii() else normalise(text)
    found = _FORMULA.fullmatch(text) if text[:1] in ("=", "'") else None
    return found[1] or found[2] or "" if found else text
