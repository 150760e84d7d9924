"""A page or a phone's screen drawn from its survey, for the moments that have no picture."""

from typing import NamedTuple

from postcond.evidence import Box, SeenElement, Survey

_MOST_TEXTS = 600
_USUAL_SIZE = 15
_USUAL_PHONE_WIDTH = 390
_CONTROLS = ("textbox", "searchbox", "combobox", "spinbutton", "slider", "button", "switch", "checkbox", "radio")


class PlacedText(NamedTuple):
    """Words at their place on a page."""

    text: str
    box: Box
    size: float
    style: str


class Sketch(NamedTuple):
    area: Box
    texts: list[PlacedText]
    is_cut: bool


def sketch_of(survey: Survey, width: float | None) -> Sketch:
    """`width` is the viewport's."""
    # A phone's tree has no font sizes, and Android's is in the device's own pixels.
    usual = _USUAL_SIZE * (width / _USUAL_PHONE_WIDTH if survey.platform and width else 1)
    every = [
        PlacedText(one.text, one.box, one.size or usual, "bold" if one.bold else "")
        for one in survey.passages
        if one.box and one.sight != "hidden"
    ]
    every += [
        PlacedText(_state_of(one), one.box, usual, "control")
        for one in survey.elements
        if one.box and one.sight != "hidden" and (one.tag in ("input", "select", "textarea") or one.role in _CONTROLS)
    ]
    texts = every[:_MOST_TEXTS]
    top = min([0, *(one.box[1] for one in texts)])
    right, bottom = (max([200, *(one.box[axis] + one.box[axis + 2] + 16 for one in texts)]) for axis in (0, 1))
    return Sketch((0, top, width or right, bottom - top), texts, len(every) > len(texts))


def _state_of(control: SeenElement) -> str:
    if control.checked is not None:
        words = ("on", "off") if control.role == "switch" else ("✓", "")
        return "–" if control.checked == "mixed" else words[not control.checked]
    if control.secret:
        return "•••" * any(control.values)
    return control.values[-1] if control.values and control.role != "button" else ""
