"""What a page showed at earlier times of the step. These are the only checks that need not hold at its end."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from postcond.checks.base import CHECK, CHECKS, Cause, Check, Finding, Needs, Scope, WrongState, finding_of, needs_of
from postcond.checks.base.looking_back import WATCH_THE_ACTION, Onset, onsets, when
from postcond.checks.base.nesting import OF_A_MOMENT, refuse_others
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED
from postcond.schema.declared import about


def _times_of(check: Check, scope: Scope) -> list[Onset]:
    """When it came to hold. What holds now, and was not seen to come, did so at the end."""
    found = list(onsets(check, scope))
    now = finding_of(check, scope)
    if now.verdict is VERIFIED and not any(onset.finding.verdict is VERIFIED for onset in found):
        then = scope.evidence.before
        was_there = scope.is_before or (then is not None and any(onset.is_before for onset in found))
        found.append(Onset(math.inf, now, was_there))
    elif now.verdict is UNRESOLVED and not found and not scope.is_before:
        found.append(Onset(math.inf, now))
    return found


def _told(onset: Onset, scope: Scope) -> str:
    return "from the start" if onset.is_before else "at the end" if onset.at == math.inf else when(onset.at, scope)


@dataclass(frozen=True)
class Seen(Check):
    """This held at some moment of the step, as a toast does. Says nothing about what came after."""

    kind = "seen"
    short: ClassVar[str | None] = "check"
    only_short: ClassVar[bool] = True

    check: Check = field(metadata=about(CHECK, "A check on what the page shows, its address or its title."))

    def _validate(self) -> None:
        refuse_others(self.kind, [self.check], OF_A_MOMENT)

    def needs(self) -> Needs:
        return Needs(earlier=(needs_of([self.check]),))

    def children(self) -> Iterator[tuple[Check, bool]]:
        yield self.check, False

    def expected(self) -> str:
        return f"{self.check.expected()} at some moment"

    def judge(self, scope: Scope) -> Finding:
        times, gap = _times_of(self.check, scope), scope.evidence.moments.gap
        is_old_enough = scope.is_before or scope.allows_already_held
        for onset in sorted(times, key=lambda onset: (onset.finding.verdict is not VERIFIED, onset.is_before)):
            then = onset.finding
            if onset.is_before and not is_old_enough:
                observed = f"{then.observed}, which was there before the action and did not come anew"
                return self._finding(UNRESOLVED, observed, cause=Cause.ALREADY_HELD, fix=None)
            observed = f"{then.observed}, {_told(onset, scope)}"
            if then.verdict is VERIFIED:
                return self._finding(VERIFIED, observed, captured=then.captured)
            return self._finding(UNRESOLVED, observed, cause=Cause.EVIDENCE_MISSING, fix=None)
        if gap and not scope.is_before:
            return self._finding(
                UNRESOLVED, f"not now, but {gap}", fix=WATCH_THE_ACTION, cause=Cause.EVIDENCE_MISSING, blind=True
            )
        return self._finding(
            FAILED, f"at no moment; now {finding_of(self.check, scope).observed}", cause=Cause.NOT_THERE
        )


@dataclass(frozen=True)
class Steps(Check):
    """Each of these came to hold in this order, in any of the run's tabs. The last need not hold still."""

    kind = "steps"
    short: ClassVar[str | None] = "checks"
    only_short: ClassVar[bool] = True

    checks: Sequence[Check] = field(metadata=about(CHECKS, "Checks on what a page shows, its address or its title."))

    def _validate(self) -> None:
        refuse_others(self.kind, self.checks, OF_A_MOMENT)

    def needs(self) -> Needs:
        return Needs(earlier=(needs_of(self.checks),))

    def children(self) -> Iterator[tuple[Check, bool]]:
        return ((check, False) for check in self.checks)

    def rules_out(self, scope: Scope) -> frozenset[WrongState]:
        return frozenset()

    def expected(self) -> str:
        return ", then ".join(check.expected() for check in self.checks)

    def judge(self, scope: Scope) -> Finding:
        times = [_times_of(check, scope) for check in self.checks]
        sure = [[onset for onset in step if onset.finding.verdict is VERIFIED] for step in times]
        path, gap = self._path(sure), scope.evidence.moments.gap
        # Where moments are missing, two steps that were first seen together may have come in either order.
        is_in_order = len({onset.at for onset in path}) == len(self.checks)
        is_unwatched = scope.evidence.moments.is_absent and len(self.checks) > 1
        if gap and not scope.is_before and (is_unwatched or not is_in_order):
            return self._unseen(gap, scope, WATCH_THE_ACTION)
        if len(path) == len(self.checks):
            if path[-1].is_before and not (scope.is_before or scope.allows_already_held):
                return self._finding(UNRESOLVED, "all held before the action", cause=Cause.ALREADY_HELD, fix=None)
            if sum(onset.at == math.inf and not onset.is_before for onset in path) > 1:
                return self._unseen("several hold now, and were not seen to come", scope)
            observed = ", then ".join(_told(onset, scope) for onset in path)
            return self._finding(VERIFIED, observed, parts=[onset.finding for onset in path])
        missed = len(path)
        if len(self._path(times)) == len(self.checks):
            observed = f"step {missed + 1} may have held: {times[missed][0].finding.observed}"
            return self._finding(UNRESOLVED, observed, cause=Cause.EVIDENCE_MISSING, fix=None)
        how = f"held {_told(sure[missed][-1], scope)}, but not after step {missed}" if sure[missed] else "never held"
        observed = f"step {missed + 1}, {self.checks[missed].expected()}, {how}"
        return self._finding(FAILED, observed, cause=Cause.NOT_THERE)

    def _path(self, times: Sequence[Sequence[Onset]]) -> list[Onset]:
        """The earliest time for each step in turn, as far as there is one. Two steps may come with one change."""
        path: list[Onset] = []
        for place, step in enumerate(times):
            # The same step twice needs two times.
            used = [onset.at for check, onset in zip(self.checks, path, strict=False) if check == self.checks[place]]
            after = (one for one in step if one.at not in used and (not path or _order(one) >= _order(path[-1])))
            if (onset := min(after, key=_order, default=None)) is None:
                break
            path.append(onset)
        # The last step has to be the action's doing, if it can be.
        if len(path) == len(times) and path[-1].is_before:
            path[-1] = next((onset for onset in times[-1] if not onset.is_before), path[-1])
        return path


def _order(onset: Onset) -> float:
    return -math.inf if onset.is_before else onset.at
