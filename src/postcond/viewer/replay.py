"""A run as it is shown: its steps, each with the page as it then was, and its findings with their marks."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import count, zip_longest
from math import inf
from typing import NamedTuple

from postcond.checks.base import Finding
from postcond.effects.changes import address_of
from postcond.effects.chronicle import Occurrence
from postcond.evidence import Evidence, Moment, Network
from postcond.evidence.model import NOT_CAPTURED
from postcond.evidence.screen import NOT_ON_A_SCREEN
from postcond.evidence.verdict import VERIFIED
from postcond.receipt import Receipt
from postcond.recorded.recording import NO_PAGE
from postcond.viewer.row import RunRow
from postcond.viewer.run_files import RunFiles
from postcond.viewer.sketches import sketch_of

_MOST_STEPS = 1_000
_MOST_PAGES = 80
_TITLES = {
    "network": "Requests",
    "journal": "Steps",
    "moments": "Earlier pages",
    "survey": "The last page",
    "console": "Console",
}
_ORIGIN = re.compile(r"\bhttps?://[^/\s']+")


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
        self.receipt = receipt if receipt is not None and _is_source_of(row, receipt) else None
        """If the row's verdict is this receipt's."""
        self.findings = list(_shown(row.findings, 0, count(1), is_unmet=True))
        self.held = (
            [one for one in self.receipt.findings if one.verdict is VERIFIED] if self.receipt is not None else []
        )

        self.gaps = dict(_gaps_in(evidence))
        """Why each part of what is shown may not be all."""
        network = evidence.network.so_far or Network()
        self.requests, self.socket_messages = network.requests, network.messages
        self.failed_requests = sum(bool(one.error) or (one.status or 0) >= 400 for one in self.requests)

        moments = evidence.moments.so_far or ()
        surveys = [(one.at, one.survey) for one in moments if one.survey and not one.is_in_popup]
        surveys += [(inf, survey)] if (survey := evidence.survey.so_far) else []
        self.is_phone = any(survey.platform for _, survey in surveys)
        later = dict(_too_early(moments, files.happenings))
        taken = [inf if one.at is None else later.get(one.at, one.at) for one in files.pictures]
        self._set_steps(taken, [later.get(when, when) for when, _ in surveys])

        shown = {step.picture for step in self.steps} | {self.last_picture}
        is_film = len(files.pictures) > _MOST_PAGES // 2 or any(one.rebuilt_size for one in files.pictures)
        self.pictures = {n: one for n, one in enumerate(files.pictures) if n in shown or not is_film}
        drawn = sorted(n for n in {self.last_sketch, *(step.sketch for step in self.steps)} if n is not None)
        width = (receipt.evidence.width if receipt is not None else None) or evidence.width
        self.sketches = {n: sketch_of(surveys[n][1], width) for n in drawn[-_MOST_PAGES:]}
        self.viewport = next((one.size(width) for one in files.pictures[-1:] if one.at is None), None)
        """The size in CSS pixels of the verdict's screenshot."""

    def _set_steps(self, taken: Sequence[float], surveyed: Sequence[float]) -> None:
        """Given the times of the pictures and of the surveys, with `inf` for the verdict's."""
        every = [one for one in self.files.happenings if (one.kind, one.text) != ("page", "about:blank")]
        self.left_out = max(0, len(every) - _MOST_STEPS)
        happenings = every[self.left_out :]
        self.began = next((one.at for one in every if one.at), None)
        self.site = next((found[0] for one in happenings if (found := _ORIGIN.match(one.text))), "")
        self.steps = [
            ReplayStep(
                one,
                self.short(one.text),
                one.at - self.began if one.at and self.began else None,
                _nearest(taken, happenings, place),
                _nearest(surveyed, happenings, place),
            )
            for place, one in enumerate(happenings)
        ]
        self.last_picture = _nearest(taken, happenings, len(happenings))
        self.last_sketch = len(surveyed) - 1 if surveyed and surveyed[-1] == inf else None

    def short(self, text: str) -> str:
        return text.replace(f"{self.site}/", "/") if self.site else text


class PairedSteps(NamedTuple):
    steps: tuple[ReplayStep | None, ReplayStep | None]
    is_same: bool
    reached: tuple[ReplayStep | None, ReplayStep | None]
    """Each run's latest step, whose page stays in view while only the other run moves."""


def side_by_side(left: Replay, right: Replay) -> Iterator[PairedSteps]:
    """The steps of two runs, with like ones in one row."""
    reached: tuple[ReplayStep | None, ReplayStep | None] = None, None
    ours, theirs = [[(step.happening.kind, step.text) for step in one.steps] for one in (left, right)]
    for how, start, end, other_start, other_end in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        for one, other in zip_longest(left.steps[start:end], right.steps[other_start:other_end]):
            reached = one or reached[0], other or reached[1]
            yield PairedSteps((one, other), how == "equal", reached)


def _gaps_in(evidence: Evidence) -> Iterator[tuple[str, str]]:
    """A signal that its source never has is not shown at all, and so misleads nobody."""
    for name, title in _TITLES.items():
        if (gap := getattr(evidence, name).gap) not in (None, NOT_CAPTURED[name].gap, NOT_ON_A_SCREEN, NO_PAGE):
            yield title, gap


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


def _too_early(moments: Sequence[Moment], happenings: Sequence[Occurrence]) -> Iterator[tuple[float, float]]:
    """A page may be surveyed, and its picture stamped, just before its step. Gives that time, and the step's."""
    pages = [(one.at, one.text) for one in happenings if one.kind == "page" and one.at]
    for moment in moments:
        when, address = next((page for page in pages if page[0] > moment.at), (0, None))
        if moment.url and address == address_of(moment.url):
            yield moment.at, when


def _nearest(times: Sequence[float], happenings: Sequence[Occurrence], place: int) -> int | None:
    """Which of the pictures taken at these times shows a step's result, or after the last step the end.

    One of another page would mislead, so there may be none.
    """
    opened = next((one.at or 0 for one in reversed(happenings[: place + 1]) if one.kind == "page"), 0)
    if place == len(happenings) or not (when := happenings[place].at):
        return len(times) - 1 if times and times[-1] >= opened else None
    later = [one for one in happenings[place + 1 :] if one.at]
    left = next((one.at for one in later if one.kind == "page"), None)
    until = next((one.at for one in later if one.at and one.at > when), inf)
    of_page = [n for n, time in enumerate(times) if time >= opened and (left is None or time < left)]
    after = [n for n in of_page if times[n] >= when]
    before_next = [n for n in after if times[n] < until or until == inf]
    return next(iter(before_next[-1:] or after[:1] or of_page[-1:]), None)
