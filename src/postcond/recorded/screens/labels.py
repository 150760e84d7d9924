"""Which words go with which control or value. A phone's tree has no <label for>, so rows and lines decide."""

import re
from collections.abc import Iterator, Sequence

from postcond.recorded.screens.parts import CHECKABLE, CONTROLS, TYPED_IN, WITH_A_VALUE, Part

_TALLEST_ROW = 4
"""In heights of its control. Anything taller is a form or a whole screen, whose first words label nothing."""
_PRESSED = ("button", "tab", "link")
_MOST_NEIGHBOURS = 200
_LEVELS_TO_A_LINE = 3
_WIDEST_GAP_IN_A_COLUMN = 2
"""In heights of the upper text."""
_COLONS = (":", "：")
_AMOUNT = re.compile(r"\W{0,3}\d")


def texts_in(part: Part) -> list[Part]:
    """The parts inside it that paint words, apart from those of its controls."""
    found, waiting = [], part.children[::-1]
    while waiting:
        if (one := waiting.pop()).role not in CONTROLS:
            found += [one] if one.text else []
            waiting += reversed(one.children)
    return found


def label_of(control: Part, around: Sequence[Part]) -> str:
    """For a control with no name: the first words of its row, or the words on its line, or those right above it."""
    rows = (one for one in reversed(around) if one.is_row and _is_small(one) and (one.label or texts_in(one)))
    if (row := next(rows, None)) and _fits(control, row) and _controls_in(row, control) == [control]:
        return next((one.text for one in texts_in(row)), row.label)
    for outer in reversed(around[-_LEVELS_TO_A_LINE:]):
        if outer.role == "list" or not _is_small(outer):
            break
        if beside := [one for one in texts_in(outer) if share_a_line(one, control)]:
            rivals = [one for one in _controls_in(outer, control) if share_a_line(one, control)]
            return beside[0].text if rivals == [control] else ""
    if control.role in TYPED_IN and around and _is_small(around[-1]):
        earlier = around[-1].children[: around[-1].children.index(control)]
        # In a form of two columns, the words just before a field stand over its neighbour.
        earlier = [one for one in earlier if not one.box or not control.box or _share_a_column(one, control)]
        return earlier[-1].text if earlier and earlier[-1].role is None else ""
    return ""


def pairs_in(part: Part) -> Iterator[tuple[Part, Part]]:
    """Each label with its value: the only two texts of a view, or the only two of its children on one line."""
    if part.role in ("list", "toolbar", "tablist", "dialog") or not _is_small(part):
        return
    texts = texts_in(part)
    if len(texts) == 2:
        # Words that can be pressed by themselves, or that label an input, are no value.
        has_targets = any((one.is_row or one.role in _PRESSED) and (one.text or texts_in(one)) for one in _inside(part))
        has_input = any(one.role in TYPED_IN for one in _inside(part))
        if not has_targets and not has_input and _are_close(*texts) and not texts[1].text.endswith(_COLONS):
            yield texts[0], texts[1]
        return
    own = [one for one in part.children if one.text and one.role is None]
    others = [*texts, *(one for one in _inside(part) if one.role in WITH_A_VALUE)]
    for label in own:
        line = [one for one in own if share_a_line(one, label)]
        if len(line) == 2 and line[0] is label and _reads_across(label, line[1], others):
            yield label, line[1]


def _reads_across(label: Part, beside: Part, others: Sequence[Part]) -> bool:
    """`From | To` above `Alice | Bob` is laid out as `Name | Alice` above `City | Paris` is, so the words must tell."""
    if beside.text.endswith(_COLONS):
        return False
    below = [one for one in others if _is_right_above(label, one)]
    is_under_headers = all(any(_is_right_above(one, cell) for one in others) for cell in (label, beside))
    if label.text.endswith(_COLONS) or not (below or is_under_headers):
        return True
    # An amount is no header, and where it is the only one near, it is the value.
    return bool(_AMOUNT.match(beside.text)) and not any(_AMOUNT.match(one.text) for one in (label, *below))


def _is_right_above(upper: Part, lower: Part) -> bool:
    if not upper.box or not lower.box or not upper.is_seen_like(lower) or share_a_line(upper, lower):
        return False
    is_near = 0 < lower.box[1] - upper.box[1] <= (1 + _WIDEST_GAP_IN_A_COLUMN) * upper.box[3]
    return is_near and _share_a_column(upper, lower)


def _share_a_column(one: Part, other: Part) -> bool:
    if not one.box or not other.box:
        return False
    return min(one.box[0] + one.box[2], other.box[0] + other.box[2]) > max(one.box[0], other.box[0])


def _inside(part: Part) -> Iterator[Part]:
    return (one for child in part.children for one in child.walk())


def _is_small(part: Part) -> bool:
    """Keeps the search from taking quadratic time on a huge screen."""
    return len(part.children) <= _MOST_NEIGHBOURS and all(n < _MOST_NEIGHBOURS for n, _ in enumerate(part.walk()))


def _controls_in(part: Part, like: Part) -> list[Part]:
    """Those that the same words could label."""
    kinds = CHECKABLE if like.role in CHECKABLE else CONTROLS - CHECKABLE
    return [one for one in _inside(part) if one.role in kinds and (one is like or one not in set(like.walk()))]


def _fits(control: Part, row: Part) -> bool:
    return not control.box or not row.box or row.box[3] <= _TALLEST_ROW * control.box[3]


def share_a_line(one: Part, other: Part) -> bool:
    if not one.box or not other.box or not one.is_seen_like(other):
        return False
    overlap = min(one.box[1] + one.box[3], other.box[1] + other.box[3]) - max(one.box[1], other.box[1])
    return overlap > min(one.box[3], other.box[3]) / 2


def _are_close(label: Part, value: Part) -> bool:
    """The value is on the label's line, or begins less than a line below it."""
    if not label.box or not value.box:
        return False
    return share_a_line(label, value) or 0 <= value.box[1] - label.box[1] <= 2 * label.box[3]
