"""CSV as people and spreadsheets save it."""

import codecs
import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from postcond._util.decoding import open_table, table_encoding
from postcond._util.errors import InputError
from postcond._util.text import listing, normalise, quote
from postcond.audit.columns import Columns, plain
from postcond.matching.vocabulary.logs import TOTAL_ROW

_LINES_ABOVE_THE_HEADER = 50
_FORMULA = re.compile(r'="(.*)"|\'([=+@-].*)', re.DOTALL)
_UNIT = re.compile(r"\(.*\)|\[.*\]|[-–=]+")
"""What stands under a header in place of a value: a unit in brackets, or a rule of dashes."""

Row = tuple[int, dict[str, str]]


def read_table(path: Path, columns: Columns, given: str | None, notes: list[str]) -> tuple[list[str], Iterator[Row]]:
    """The header, and each row with the line that it starts on. `given` is the user's --encoding."""
    encoding = table_encoding(path.read_bytes(), given)
    if encoding != codecs.lookup(given or "utf-8").name and not encoding.startswith("utf"):
        cause = f"{path} is not {given or 'UTF-8'}, and was read as Windows-1252"
        notes.append(f"{cause}; if its letters look wrong, pass --encoding")
    csv.field_size_limit(64 << 20)
    with open_table(path, encoding) as file:
        start = list(islice(file, _LINES_ABOVE_THE_HEADER))
    # Titles may stand above the header, so try each delimiter on each line. The most known column names win.
    choices = [
        (columns.known(cells), -number, len(cells), delimiter, cells)
        for delimiter in ",;\t|"
        for number, line in enumerate(start)
        if (
            cells := [
                normalise(cell)
                for cell in next(
                    csv.reader([line.replace("\0", "").lstrip("\ufeff")], delimiter=delimiter, skipinitialspace=True),
                    [],
                )
            ]
        )
    ]
    known, above, _, delimiter, header = max(choices, default=(0, 0, 0, "", []))
    if not known:
        first = max((one[4] for one in choices), key=len, default=[])
        seen = f"it has {listing(map(quote, first), 8)}" if first else "it is empty"
        raise InputError(
            f"{path}: no column such as claim or outcome was found; {seen}. Name yours with --map FIELD=COLUMN"
        )
    names = [plain(name) for name in header if name]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"{path}, row {1 - above}: the column {quote(twice)} is there twice")
    return header, _rows(path, encoding, delimiter, -above, header, notes)


def _rows(path: Path, encoding: str, delimiter: str, above: int, header: list[str], notes: list[str]) -> Iterator[Row]:
    with open_table(path, encoding) as file:
        reader = csv.reader(islice(file, above + 1, None), delimiter=delimiter, skipinitialspace=delimiter != "\t")
        end, width = 0, max(place for place, name in enumerate(header, 1) if name)
        try:
            for written in reader:
                number, end = above + 2 + end, reader.line_num
                cells = list(map(_cell, written))
                filled = [cell for cell in cells if cell]
                # An unclosed quote shows as a short row whose last cell holds whole further rows.
                if (
                    any(cell.count(delimiter) >= max(width - 1, 2) and "\n" in cell for cell in written[-1:])
                    and len(written) < width
                ):
                    raise InputError(f"{path}, row {number}: a quote opens here and swallows the rows after it")
                if any(cells[len(header) :]):
                    raise InputError(
                        f"{path}, row {number}: it has {len(cells)} cells, and the header has {len(header)}"
                    )
                is_remark = len(filled) == 1 and cells[0] and (len(cells) < width - 1 or " " in cells[0]) and width > 2
                is_total = filled and plain(filled[0]).rstrip(":") in TOTAL_ROW
                is_units = filled and number == above + 2 and all(map(_UNIT.fullmatch, filled))
                is_header = filled and list(map(plain, cells)) == list(map(plain, header))
                if is_remark or is_total or is_units or is_header:
                    notes.append(
                        f"{path}, row {number} was passed over as a remark, total or header: {quote(filled[0], 60)}"
                    )
                elif filled and filled != ["\x1a"]:
                    yield number, {name: cell for name, cell in zip(header, cells, strict=False) if name}
        except csv.Error as error:
            raise InputError(f"{path}, row {above + 2 + end}: {error}") from None


def _cell(text: str) -> str:
    """Without what keeps a spreadsheet from taking it for a number or a formula."""
    text = text.strip() if text.isascii() else normalise(text)
    found = _FORMULA.fullmatch(text) if text[:1] in ("=", "'") else None
    return found[1] or found[2] or "" if found else text
