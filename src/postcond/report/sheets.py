"""Titled tables and sentences, and how they are written for a terminal, as Markdown and as CSV."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from postcond._util.text import escape

_NUMERIC = re.compile(r"[-+−$]?[\d,.]+%?( .*)?|–.*|unknown")
_MOST_LISTED = 40


class Figure(str):
    """A text that knows which runs it counts, so that the viewer can lead to them. Elsewhere it is only the text."""

    __slots__ = ("pieces",)
    pieces: list[tuple[str, Mapping[str, str | None] | None]]
    """Each part of the text with its filter: fields and their values, and under "is" the name of a measure."""

    @classmethod
    def of(cls, text: str, where: Mapping[str, str | None]) -> Self:
        figure = cls(text)
        figure.pieces = [(text, where)]
        return figure

    @classmethod
    def joined(cls, *texts: str) -> Self:
        figure = cls("".join(texts))
        figure.pieces = [one for text in texts for one in (text.pieces if isinstance(text, Figure) else [(text, None)])]
        return figure


class Sheet(NamedTuple):
    """A title over a table, remarks or both."""

    title: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    remarks: Sequence[str] = ()

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds figures. The first names the row."""
        columns = enumerate(zip(*self.rows, strict=True))
        return [place > 0 and all(map(_NUMERIC.fullmatch, filter(None, cells))) for place, cells in columns]


def percent(share: float | None) -> str:
    """0.123 as "12.3%", and None as a dash."""
    return "–" if share is None else f"{share:.1%}"


def points(share: float | None) -> str:
    """A difference of shares, 0.123 as "+12.3", and None as a dash."""
    return "–" if share is None else f"{100 * share:+.1f}".replace("-0.0", "+0.0")


def span(ends: tuple[float, float], in_points: bool = False) -> str:
    """Two shares as "1.0% to 2.0%", or two differences as "-1.0 to +2.0"."""
    return " to ".join(map(points if in_points else percent, ends))


def dollars(amount: float | None) -> str:
    """With more places for a small amount."""
    return "–" if amount is None else f"${amount:,.{2 if amount >= 1 or not amount else 4}f}"


def shortened(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> Sheet:
    """The first rows of a list that may be long."""
    more = [f"and {len(rows) - _MOST_LISTED:,} more, which --json lists"] * (len(rows) > _MOST_LISTED)
    return Sheet(title, header, rows[:_MOST_LISTED], more)


def warnings(flags: Sequence[str], notes: Sequence[str]) -> list[Sheet]:
    """Impossible figures and other warnings, and notes on how the files were read."""
    return [Sheet(title, remarks=lines) for title, lines in (("Flagged", flags), ("Notes", notes)) if lines]


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def as_text(sheets: Iterable[Sheet]) -> str:
    """For a terminal. Columns line up with wide characters too."""
    blocks = []
    for sheet in sheets:
        rows = [list(map(escape, row)) for row in (sheet.header, *sheet.rows)] if sheet.rows else []
        columns = list(zip((max(map(_width, cells)) for cells in zip(*rows, strict=True)), sheet.numeric, strict=True))
        lines = [escape(sheet.title)]
        for row in rows:
            padded = (
                (" " * (width - _width(cell)), cell, right) for cell, (width, right) in zip(row, columns, strict=True)
            )
            lines.append("  " + "  ".join(pad + cell if right else cell + pad for pad, cell, right in padded).rstrip())
        blocks.append("\n".join([*lines, *(f"  {escape(remark)}" for remark in sheet.remarks)]))
    return "\n\n".join(blocks) + "\n"


def _literal(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|#&~$!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", escape(text))


def as_markdown(sheets: Iterable[Sheet]) -> str:
    """With every cell escaped, so that none is taken for markup."""
    blocks = []
    for sheet in sheets:
        rule = ["---:" if is_numeric else "---" for is_numeric in sheet.numeric]
        rows = [list(map(_literal, sheet.header)), rule, *(list(map(_literal, row)) for row in sheet.rows)]
        table = "\n".join(f"| {' | '.join(row)} |" for row in rows) if sheet.rows else ""
        blocks += [f"## {_literal(sheet.title)}", table, "\n".join(f"- {_literal(remark)}" for remark in sheet.remarks)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """A text that a spreadsheet would run as a formula gets an apostrophe."""
    output = io.StringIO()
    for row in rows:
        texts = (escape(cell) if isinstance(cell, str) else cell for cell in row)
        csv.writer(output, lineterminator="\n").writerow(
            f"'{c}" if isinstance(c, str) and re.match(r"\s*[=+@-]", c) else c for c in texts
        )
    return output.getvalue()
