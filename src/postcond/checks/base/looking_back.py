"""When a check came to hold during a step, from the moments that the page reported."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from postcond.checks.base.check import Check, Scope
from postcond.checks.base.references import finding_of
from postcond.evidence import Evidence, Found, Moment, Signal, Verdict
from postcond.evidence.finding import Finding
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED

WATCH_THE_ACTION = "use postcond.watch, and act inside its block"

_PART_OF_THE_PAGE = "only a part of the page was read at that moment"


class Onset(NamedTuple):
    """A check began to hold at this time, or if the finding is unresolved, may have."""

    at: float
    finding: Finding
    is_before: bool = False
    """It held already when the action began."""
    is_in_popup: bool = False


def onsets(check: Check, scope: Scope) -> Iterator[Onset]:
    """Each time that the check came to hold, in order. What a document showed before the action has to go first."""
    states: dict[int, Verdict] = {}
    was_there: set[int] = set()
    for moment in scope.evidence.moments.so_far or ():
        finding, state = _at(moment, check, scope)
        if state is FAILED:
            was_there.discard(moment.document)
        elif moment.is_before:
            was_there.add(moment.document)
            yield Onset(moment.at, finding, True, moment.is_in_popup)
        elif moment.document not in was_there and states.get(moment.document, FAILED) not in (state, VERIFIED):
            yield Onset(moment.at, finding, False, moment.is_in_popup)
        states[moment.document] = state


def when(at: float, scope: Scope) -> str:
    """A time of the step, in words."""
    timing = scope.evidence.timing
    return f"{max(0, at - timing.began):.1f} s into the step" if timing and timing.began else "during the step"


def _at(moment: Moment, check: Check, scope: Scope) -> tuple[Finding, Verdict]:
    """The finding, and whether it held. It counts as in doubt only for something that the page showed."""

    def judged(moment: Moment) -> Finding:
        evidence = replace(_as_evidence(moment), before=scope.evidence.before).with_answer_of(scope.evidence)
        return finding_of(check, dataclasses.replace(scope, evidence=evidence))

    finding = judged(moment)
    if finding.verdict is not UNRESOLVED:
        return finding, finding.verdict
    whole = replace(moment, is_whole=True)
    if moment.survey:
        # What a survey cannot tell is in doubt, whatever the page showed.
        return finding, FAILED if judged(whole).verdict is FAILED else UNRESOLVED
    empty = replace(whole, found={key: Found(count=0) for key in moment.found})
    is_in_doubt = judged(whole).verdict is not FAILED and judged(empty).verdict is FAILED
    return finding, UNRESOLVED if is_in_doubt else FAILED


def _as_evidence(moment: Moment) -> Evidence:
    gap = None if moment.is_whole else _PART_OF_THE_PAGE
    evidence = Evidence(found={key: Signal(found, gap) for key, found in moment.found.items()})
    if moment.survey:
        gap = moment.gap or gap
        evidence = replace(evidence, survey=Signal(moment.survey, gap), signs=Signal(moment.signs, gap))
    if moment.url is None:
        return evidence
    return replace(evidence, url=Signal(moment.url), title=Signal(moment.title or ""))
