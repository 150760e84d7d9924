"""A receipt as one HTML file, with the elements that its findings are about marked on the screenshot."""

import struct
from base64 import b64encode
from collections.abc import Iterator, Sequence
from itertools import count

from postcond._util.text import to_json
from postcond.checks.base import Finding
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED
from postcond.receipt import Receipt
from postcond.report.pages import render_page

_PNG = b"\x89PNG\r\n\x1a\n"


def receipt_page(receipt: Receipt) -> str:
    """The page's HTML. Failed findings come first."""
    findings = sorted(receipt.findings, key=lambda finding: (FAILED, UNRESOLVED, VERIFIED).index(finding.verdict))
    numbers = count(1)
    rows = [(one, depth, has_place and next(numbers)) for one, depth, has_place in _rows(findings, 0, is_unmet=True)]
    png = receipt.screenshot or b""
    has_picture = png.startswith(_PNG) and len(png) > 24
    across, down = struct.unpack(">II", png[16:24]) if has_picture else (1, 1)
    width = receipt.evidence.width or across
    return render_page(
        "receipt.html",
        styles=("receipt.css",),
        receipt=receipt,
        rows=rows,
        marks=[(number, finding) for finding, _, number in rows if number],
        picture=b64encode(png).decode() if has_picture else None,
        size=(width, down * width / max(across, 1)),
        contract=to_json(receipt.contract.document),
    )


def _rows(findings: Sequence[Finding], depth: int, is_unmet: bool) -> Iterator[tuple[Finding, int, bool]]:
    """Each finding with its depth, and whether it has a place to mark. A part of what held is never marked."""
    for finding in findings:
        counts = is_unmet and finding.verdict is not VERIFIED
        yield finding, depth, counts and finding.box is not None
        yield from _rows(finding.parts, depth + 1, counts)
