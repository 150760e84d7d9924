"""Labels that touch, and that a person reads as one: a sign and its amount, or an amount and its cents.

The boxes of two cells touch as well, however far apart their words are. So the words must look like pieces too.
"""

import re
import unicodedata

from postcond.evidence import Box
from postcond.recorded.screens.labels import share_a_line
from postcond.recorded.screens.parts import Part

_SIGNS = frozenset("-−–+()%.,:")
_INSIDE_A_NUMBER = re.compile(r"\d(?:[.,]\0|\0[.,])\d")
_WIDEST_GAP = 0.25
"""In heights of the line, like the next two."""
_WIDEST_GAP_IN_A_WORD = 0.05
_WIDEST_LETTER = 0.8


def join_fragments(root: Part) -> None:
    """The first piece takes the words and the box of the next. Where it is unclear how they read, both are unknown."""
    last: Part | None = None
    for part in (one for one in root.walk() if one.text.strip() and one.sight == "shown"):
        if not last or not _join(last, part):
            last = part if part.role is None else None


def _join(first: Part, second: Part) -> bool:
    if not first.box or not second.box or second.role or not share_a_line(first, second):
        return False
    (left, a), (right, b) = sorted([(first, first.box), (second, second.box)], key=lambda one: one[1][0])
    gap = abs(b[0] - a[0] - a[2]) / max(a[3], b[3])
    if gap > _WIDEST_GAP:
        return False
    end, start = left.text[-1], right.text[0]
    is_flush = gap <= _WIDEST_GAP_IN_A_WORD and _is_tight(left.text, a) and _is_tight(right.text, b)
    is_in_digits = is_flush and end.isdigit() and start.isdigit()
    if (
        (_is_signs(left.text) and _is_tight(left.text, a) and (start.isdigit() or _is_signs(start)))
        or (_is_signs(right.text) and _is_tight(right.text, b) and end.isdigit())
        or _INSIDE_A_NUMBER.search(f"{left.text[-2:]}\0{right.text[:2]}")
        or (is_in_digits and a[3] == b[3])
    ):
        top, bottom = min(a[1], b[1]), max(a[1] + a[3], b[1] + b[3])
        first.text, second.text = left.text + right.text, ""
        first.box = (a[0], top, b[0] + b[2] - a[0], bottom - top)
        return True
    # Smaller digits may be cents, with no point before them.
    if is_in_digits or (is_flush and end.isalpha() and start.islower()):
        for one in (first, second):
            one.sight, one.why = "unknown", "it touches another label, and the two may read as one"
    return False


def _is_signs(text: str) -> bool:
    return all(one in _SIGNS or unicodedata.category(one) == "Sc" for one in text)


def _is_tight(text: str, box: Box) -> bool:
    """Whether the words fill their box, as a dash in an empty cell does not."""
    return box[2] <= _WIDEST_LETTER * box[3] * len(text)
