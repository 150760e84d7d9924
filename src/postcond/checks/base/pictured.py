"""What the checks on a screenshot share. They are for what the DOM cannot tell."""

from dataclasses import dataclass
from functools import cached_property

from postcond.checks.base import Cause, Check, Finding, Scope
from postcond.checks.base.dom import NAMED_PAGE, SightCheck, key_of
from postcond.evidence import Pixels
from postcond.evidence.verdict import UNRESOLVED, VERIFIED


@dataclass(frozen=True)
class Pictured(Check):
    """Finds its subject in the DOM first, and then judges the pixels there."""

    catches = NAMED_PAGE | {"empty shell"}

    @cached_property
    def _key(self) -> str:
        return key_of(self)

    def _subject(self) -> SightCheck | None:
        raise NotImplementedError

    def _measure(self, pixels: Pixels) -> Finding:
        raise NotImplementedError

    def judge(self, scope: Scope) -> Finding:
        subject, evidence = self._subject(), scope.evidence
        if subject and (found := subject.judge(scope)).verdict is not VERIFIED:
            return self._finding(found.verdict, found.observed, nearest=found.nearest, cause=found.cause, box=found.box)
        pixels, gap = evidence.among(evidence.pixels, self._key, "the screen was not measured for this check").read()
        if self._key not in evidence.pixels:
            return self._unseen(gap, scope)
        if pixels is None or gap:
            # The screen was seen, and the agent may yet put this right, as by scrolling.
            return self._finding(UNRESOLVED, f"nothing: {gap}", cause=Cause.EVIDENCE_MISSING)
        return self._measure(pixels)
