"""Things that happen at a place in a log, and the order between them."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from postcond.checks.base import CHECKS, Check, Finding, Scope
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, every
from postcond.schema.declared import about
from postcond.schema.errors import ContractError


class Occurrences(NamedTuple):
    """Where in its log a check matched, in rising order."""

    certain: list[int]
    possible: list[int]
    """The certain ones, and those that the evidence cannot rule out."""
    complete: bool


@dataclass(frozen=True)
class Happening(Check):
    """A check on entries of a log, which `in_order` can arrange."""

    def _occurrences(self, scope: Scope) -> Occurrences:
        raise NotImplementedError


@dataclass(frozen=True)
class InOrder(Check):
    """These happened one after the other. Other things may have happened in between."""

    kind = "in_order"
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

    def _children(self) -> Sequence[Check]:
        return self.checks

    def _expected(self) -> str:
        return f"{len(self.checks)} {self.checks[0].kind}s in order"

    def _judge(self, scope: Scope) -> Finding:
        parts = [check._judge(scope) for check in self.checks]
        each = every(part.verdict for part in parts)
        if each is FAILED:
            return self._finding(FAILED, "not all of them happened", parts=parts)
        places = [check._occurrences(scope) for check in self.checks]
        reached = _steps_in_order([place.certain for place in places])
        if reached == len(places):
            return self._finding(each, "in that order" if each is VERIFIED else "in that order so far", parts=parts)
        complete = all(place.complete for place in places)
        if complete and _steps_in_order([place.possible for place in places]) < len(places):
            return self._finding(FAILED, f"number {reached + 1} did not follow number {reached}", parts=parts)
        return self._finding(UNRESOLVED, "the evidence does not show their order", parts=parts)


def _steps_in_order(places: Sequence[Sequence[int]]) -> int:
    last = -1
    for step, positions in enumerate(places):
        following = bisect_right(positions, last)
        if following == len(positions):
            return step
        last = positions[following]
    return len(places)
