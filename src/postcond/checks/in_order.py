"""The order between requests, or between events."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from postcond.checks.base import CHECKS, Check, Finding, Needs, Scope
from postcond.checks.base.happening import Happening
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, every
from postcond.schema.declared import about
from postcond.schema.errors import ContractError


@dataclass(frozen=True)
class InOrder(Check):
    """These happened one after the other. Other things may have happened in between."""

    kind = "in_order"
    catches = frozenset({"failed write"})
    short: ClassVar[str | None] = "checks"
    only_short: ClassVar[bool] = True

    checks: Sequence[Happening] = field(metadata=about(CHECKS, "What must happen, first to last."))

    def _validate(self) -> None:
        for index, check in enumerate(self.checks):
            if not isinstance(check, Happening):
                raise ContractError(f"{check.kind!r} has no place in time, so it cannot be in order", ("checks", index))
            if check.kind != self.checks[0].kind:
                cause = f"{self.checks[0].kind!r} and {check.kind!r} come from logs that share no clock"
                raise ContractError(cause, ("checks", index))

    def needs(self) -> Needs:
        return Needs()

    def children(self) -> Iterator[tuple[Check, bool]]:
        return ((check, False) for check in self.checks)

    def expected(self) -> str:
        return f"{len(self.checks)} {self.checks[0].kind}s in order"

    def judge(self, scope: Scope) -> Finding:
        parts = [check.judge(scope) for check in self.checks]
        each = every(part.verdict for part in parts)
        if each is FAILED:
            return self._finding(FAILED, "not all of them happened", parts=parts)
        places = [check.occurrences(scope) for check in self.checks]
        reached = _steps_in_order([place.certain for place in places])
        if reached == len(places):
            return self._finding(each, "in that order" if each is VERIFIED else "in that order so far", parts=parts)
        complete = all(place.complete for place in places)
        if complete and _steps_in_order([place.possible for place in places]) < len(places):
            return self._finding(FAILED, f"number {reached + 1} did not follow number {reached}", parts=parts)
        return self._finding(UNRESOLVED, "the evidence does not show their order", parts=parts)


def _steps_in_order(places: Sequence[Sequence[int]]) -> int:
    """How many steps can be taken in order, by giving each the earliest of its places after the step before."""
    last = -1
    for step, positions in enumerate(places):
        following = bisect_right(positions, last)
        if following == len(positions):
            return step
        last = positions[following]
    return len(places)
