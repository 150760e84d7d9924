"""Where boxes put in doubt what the tree calls visible.

Android calls a view displayed whatever lies over it, and neither tree says what is opaque. Most containers are not, so
one counts as a cover only on evidence: it is a window or a drawer, it takes taps, or its words lie on other words.
"""

from collections.abc import Iterator
from heapq import nlargest
from typing import NamedTuple

from postcond.evidence import Box
from postcond.recorded.screens.parts import Part

_SHARE_THAT_HIDES = 1 / 3
"""A floating button takes less than this of a row or of a line of text."""
_SHARE_OF_A_SCRIM = 0.75
_MOST_COVERS = 100
"""The largest are kept, so that a huge screen does not take quadratic time."""
_BARS = ("toolbar", "tablist")


class _Placed(NamedTuple):
    part: Part
    box: Box
    start: int
    end: int
    """With `start`, the span of it and all inside it, in the order of painting."""
    is_in_a_bar: bool
    is_scrolled: bool
    has_content: bool


def doubt_unseen(root: Part, screen: Box | None) -> None:
    """Makes the sight unknown of what has no size, lies off the screen or may be covered."""
    for one in root.walk():
        # A toast is given no true box.
        if one.sight == "shown" and one.box and one.role != "status":
            if min(one.box[2:]) <= 1:
                one.sight, one.why = "unknown", "the tree calls it visible, but it has no size"
            elif screen and min(screen[2:]) > 0 and not _shared_area(one.box, screen):
                one.sight, one.why = "unknown", "the tree calls it visible, but it lies off the screen"
    placed: list[_Placed] = []
    _place(root, 0, placed, is_in_a_bar=False, is_scrolled=False)
    covers = list(_covers(placed, screen))
    for below in placed:
        if any(_lies_over(cover, below) for cover in covers):
            below.part.sight, below.part.why = "unknown", "another layer lies over it, and may hide it"


def _place(part: Part, start: int, placed: list[_Placed], *, is_in_a_bar: bool, is_scrolled: bool) -> tuple[int, bool]:
    """Returns where its span ends, and whether it shows anything."""
    is_shown = part.sight == "shown"
    end, has_content = start + 1, is_shown and bool(part.text or part.label or part.role == "progressbar")
    is_in_a_bar = is_in_a_bar or part.role in _BARS
    scrolls = is_scrolled or part.role == "list" or part.kind.endswith("ScrollView")
    for child in sorted(part.children, key=lambda one: one.layer):
        end, shows = _place(child, end, placed, is_in_a_bar=is_in_a_bar, is_scrolled=scrolls)
        has_content = has_content or shows
    if is_shown and part.box and part.role != "status":
        placed.append(_Placed(part, part.box, start, end, is_in_a_bar, is_scrolled, has_content))
    return end, has_content


def _covers(placed: list[_Placed], screen: Box | None) -> Iterator[_Placed]:
    def is_solid(one: _Placed) -> bool:
        takes_taps = one.part.is_row or one.part.role == "button"
        # An empty view that takes taps is a clear target over a card, unless it is as large as a scrim.
        is_scrim = screen is not None and _area(one.box) >= _SHARE_OF_A_SCRIM * _area(screen)
        return (takes_taps and is_scrim) or (one.has_content and (takes_taps or one.part.is_opaque))

    yield from nlargest(_MOST_COVERS, filter(is_solid, placed), key=lambda one: _area(one.box))
    texts = [one for one in placed if one.part.text]
    plain = {one.part: one for one in texts if one.part.role in (None, "heading")}
    holders = (one for one in placed if not is_solid(one) and any(child in plain for child in one.part.children))
    for holder in nlargest(_MOST_COVERS, holders, key=lambda one: _area(one.box)):
        own = [plain[child] for child in holder.part.children if child in plain][:_MOST_COVERS]
        under = [one for one in texts if _lies_over(holder, one)][:_MOST_COVERS]
        if any(_hides(one.box, other.box) and one.part.text != other.part.text for one in own for other in under):
            yield holder


def _lies_over(cover: _Placed, below: _Placed) -> bool:
    # A list slides under a bar, whichever comes first. Two views with one box are two sides of one control.
    if below.end > cover.start or (below.is_in_a_bar and cover.is_scrolled) or cover.box == below.box:
        return False
    return _hides(cover.box, below.box)


def _hides(cover: Box, below: Box) -> bool:
    return _shared_area(cover, below) > _SHARE_THAT_HIDES * _area(below)


def _area(box: Box) -> float:
    return box[2] * box[3]


def _shared_area(one: Box, other: Box) -> float:
    width = min(one[0] + one[2], other[0] + other[2]) - max(one[0], other[0])
    height = min(one[1] + one[3], other[1] + other[3]) - max(one[1], other[1])
    return max(width, 0) * max(height, 0)
