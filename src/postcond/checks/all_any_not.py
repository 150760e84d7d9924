"""Checks made of other checks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from postcond.checks.base import (
    CHECK,
    CHECKS,
    Cause,
    Check,
    Finding,
    Needs,
    Scope,
    WrongState,
    finding_of,
    findings_in_turn,
)
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, every, negate, some
from postcond.schema.declared import about


@dataclass(frozen=True)
class _Group(Check):
    short: ClassVar[str | None] = "checks"
    only_short: ClassVar[bool] = True

    checks: Sequence[Check] = field(metadata=about(CHECKS, "The checks to combine."))

    def needs(self) -> Needs:
        return Needs()

    def children(self) -> Iterator[tuple[Check, bool]]:
        return ((check, False) for check in self.checks)

    def expected(self) -> str:
        return f"{self.kind} of {len(self.checks)} checks"

    def _ruled_out(self, scope: Scope, needs_every_part: bool) -> frozenset[WrongState]:
        """Where every part has to hold, any one of them catches a wrong page. Otherwise each of them must."""
        first, *others = (check.rules_out(scope) for check in self.checks)
        return first.union(*others) if needs_every_part else first.intersection(*others)

    def _of(self, parts: list[Finding], verdict: Verdict) -> Finding:
        held = sum(part.verdict is VERIFIED for part in parts)
        is_blind = verdict is UNRESOLVED and all(part.blind for part in parts if part.verdict is UNRESOLVED)
        # One part decides a failed `all` and a verified `any`. Otherwise it takes them all.
        final = [part.is_final for part in parts if part.verdict is verdict]
        is_final = any(final) if (verdict is FAILED) == (self.kind == "all") else all(final)
        return self._finding(verdict, f"{held} held", parts=parts, blind=is_blind, is_final=is_final)


@dataclass(frozen=True)
class All(_Group):
    """Every one of these holds."""

    kind = "all"

    def rules_out(self, scope: Scope) -> frozenset[WrongState]:
        return self._ruled_out(scope, needs_every_part=not scope.negated)

    def judge(self, scope: Scope) -> Finding:
        parts = findings_in_turn(self.checks, scope)
        return self._of(parts, every(part.verdict for part in parts))


@dataclass(frozen=True)
class Any(_Group):
    """At least one of these holds."""

    kind = "any"

    def rules_out(self, scope: Scope) -> frozenset[WrongState]:
        return self._ruled_out(scope, needs_every_part=scope.negated)

    def judge(self, scope: Scope) -> Finding:
        parts = findings_in_turn(self.checks, scope)
        return self._of(parts, some(part.verdict for part in parts))


@dataclass(frozen=True)
class Not(Check):
    """This check fails. What the evidence cannot tell stays unresolved."""

    kind = "not"
    short: ClassVar[str | None] = "check"
    only_short: ClassVar[bool] = True

    check: Check = field(metadata=about(CHECK, "The check that must fail."))

    def needs(self) -> Needs:
        return Needs(rests_on_absence=True)

    def children(self) -> Iterator[tuple[Check, bool]]:
        yield self.check, True

    def rules_out(self, scope: Scope) -> frozenset[WrongState]:
        return self.check.rules_out(scope.negation())

    def expected(self) -> str:
        return f"not {self.check.expected()}"

    def judge(self, scope: Scope) -> Finding:
        inner = finding_of(self.check, scope.negation())
        cause: Cause | None = None if inner.verdict is FAILED else inner.cause
        more = {"fix": inner.fix, "cause": cause, "blind": inner.blind, "box": inner.box, "parts": inner.parts}
        return self._finding(negate(inner.verdict), inner.observed, is_final=inner.is_final, **more)
