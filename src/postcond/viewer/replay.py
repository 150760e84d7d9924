"""A run as it is shown: its steps, each with the page as it then was, and its findings with their marks."""

import re
import struct
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import count, zip_longest
from math import inf
from typing import NamedTuple

from postcond._util.errors import InputError
from postcond.checks.base import Finding
from postcond.effects.chronicle import Occurrence
from postcond.evidence import Box, SeenRequest, Survey
from postcond.evidence.verdict import VERIFIED
from postcond.receipt import Receipt
from postcond.viewer.row import RunRow
from postcond.viewer.run_files import RunFiles, RunPicture

_MOST_STEPS = 1_000
_MOST_PAGES = 80
_MOST_INSCRIPTIONS = 600
_ORIGIN = re.compile(r"\bhttps?://[^/\s']+")
_PNG = b"\x89PNG\r\n\x1a\n"


class Inscription(NamedTuple):
    """Words at their place on a page."""

    text: str
    box: Box
    size: float
    style: str


class Sketch(NamedTuple):
    """A page drawn from its survey, for the moments that have no screenshot."""

    area: Box
    inscriptions: list[Inscription]
    is_cut: bool


class ReplayStep(NamedTuple):
    happening: Occurrence
    text: str
    """Without the address of the site on which the run began."""
    seconds: float | None
    """Since the run's first step."""
    picture: int | None
    sketch: int | None


class ShownFinding(NamedTuple):
    finding: Finding
    depth: int
    mark: int | None


class Replay:
    """`pictures` and `sketches` are keyed by the numbers that steps give. Those of the verdict are the `last_` ones."""

    def __init__(self, row: RunRow, files: RunFiles) -> None:
        self.row, self.files = row, files
        receipt, evidence = files.receipt, files.evidence
        own = row.findings
        self.receipt = receipt if receipt is not None and _is_source_of(row, receipt) else None
        """If the row's verdict is this receipt's."""
        held = [one for one in self.receipt.findings if one.verdict is VERIFIED] if self.receipt is not None else []
        self.findings = list(_shown([*own, *held], 0, count(1), is_unmet=True))

        moments = [one for one in (evidence.moments.so_far or () if evidence else ()) if one.survey]
        surveys = [(one.at, one.survey) for one in moments if one.survey and not one.is_in_popup]
        surveys += [(inf, survey)] if evidence and (survey := evidence.survey.so_far) else []
        taken = [inf if one.at is None else one.at for one in files.pictures]
        self.left_out = max(0, len(files.happenings) - _MOST_STEPS)
        happenings = files.happenings[self.left_out :]
        self.began = next((one.at for one in files.happenings if one.at), None)
        self.site = next((found[0] for one in happenings if (found := _ORIGIN.match(one.text))), "")
        self.steps = [
            ReplayStep(
                one,
                self.short(one.text),
                one.at - self.began if one.at and self.began else None,
                _nearest(taken, happenings, place),
                _nearest([when for when, _ in surveys], happenings, place),
            )
            for place, one in enumerate(happenings)
        ]
        self.last_picture = len(taken) - 1 if taken else None
        self.last_sketch = len(surveys) - 1 if surveys and surveys[-1][0] == inf else None
        shown = {step.picture for step in self.steps} | {self.last_picture}
        is_film = len(taken) > _MOST_PAGES // 2
        self.pictures = {n: one for n, one in enumerate(files.pictures) if n in shown or not is_film}
        drawn = sorted(n for n in {self.last_sketch, *(step.sketch for step in self.steps)} if n is not None)
        width = (receipt.evidence.width if receipt is not None else None) or (evidence.width if evidence else None)
        self.sketches = {n: _sketch(surveys[n][1], width) for n in drawn[-_MOST_PAGES:]}
        self.viewport = _viewport(files.pictures[-1], width) if taken and taken[-1] == inf else None
        """The size in CSS pixels of the verdict's screenshot."""
        network = evidence.network.so_far if evidence else None
        self.requests: Sequence[SeenRequest] = network.requests if network else ()

    def short(self, text: str) -> str:
        return text.replace(f"{self.site}/", "/") if self.site else text


def side_by_side(left: Replay, right: Replay) -> Iterator[tuple[ReplayStep | None, ReplayStep | None, bool]]:
    """The steps of two runs, with like ones in one row, and whether a row's two are the same."""
    ours, theirs = [[(step.happening.kind, step.text) for step in one.steps] for one in (left, right)]
    for how, start, end, other_start, other_end in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        for one, other in zip_longest(left.steps[start:end], right.steps[other_start:other_end]):
            yield one, other, how == "equal"


def _is_source_of(row: RunRow, receipt: Receipt) -> bool:
    """A run may have been graded again since it was watched, with another contract."""
    if receipt.verdict != row.get("outcome"):
        return False
    if receipt.checked_at and row.get("checked_at") == receipt.checked_at.isoformat() and not row.get("stamp"):
        return True
    missed = [(one.kind, one.expected) for one in receipt.findings if one.verdict is not VERIFIED]
    return missed == [(one.kind, one.expected) for one in row.findings] and bool(missed or not row.get("stamp"))


def _shown(findings: Sequence[Finding], depth: int, marks: Iterator[int], is_unmet: bool) -> Iterator[ShownFinding]:
    """A part of what held is never marked."""
    for finding in findings:
        counts = is_unmet and finding.verdict is not VERIFIED
        yield ShownFinding(finding, depth, next(marks) if counts and finding.box else None)
        yield from _shown(finding.parts, depth + 1, marks, counts)


def _nearest(times: Sequence[float], happenings: Sequence[Occurrence], place: int) -> int | None:
    """Which of the pictures taken at these times shows a step's result. One of another page would mislead."""
    if not (when := happenings[place].at):
        return len(times) - 1 if times else None
    later = [one for one in happenings[place + 1 :] if one.at]
    opened = next((one.at or 0 for one in reversed(happenings[: place + 1]) if one.kind == "page"), 0)
    left = next((one.at for one in later if one.kind == "page"), None)
    until = next((one.at for one in later if one.at and one.at > when), inf)
    of_page = [n for n, time in enumerate(times) if time >= opened and (left is None or time < left)]
    after = [n for n in of_page if times[n] >= when]
    before_next = [n for n in after if times[n] < until or until == inf]
    return next(iter(before_next[-1:] or after[:1] or of_page[-1:]), None)


def _sketch(survey: Survey, width: float | None) -> Sketch:
    all_of_them = [
        Inscription(one.text, one.box, one.size or 15, "bold" if one.bold else "")
        for one in survey.passages
        if one.box and one.sight != "hidden"
    ]
    all_of_them += [
        Inscription(
            one.values[-1] if one.values and not one.secret else "✓" * (one.checked is True), one.box, 13, "control"
        )
        for one in survey.elements
        if one.box and one.sight != "hidden" and (one.tag in ("input", "select", "textarea") or one.role == "button")
    ]
    inscriptions = all_of_them[:_MOST_INSCRIPTIONS]
    top = min([0, *(one.box[1] for one in inscriptions)])
    right, bottom = (max([200, *(one.box[axis] + one.box[axis + 2] + 16 for one in inscriptions)]) for axis in (0, 1))
    return Sketch((0, top, width or right, bottom - top), inscriptions, len(all_of_them) > len(inscriptions))


def _viewport(picture: RunPicture, width: float | None) -> tuple[float, float] | None:
    try:
        png = picture.read() or b""
    except InputError:
        return None
    if not png.startswith(_PNG) or len(png) < 24:
        return None
    across, down = struct.unpack(">II", png[16:24])
    return width or across, down * (width or across) / max(across, 1)
