from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from postcond.checks.base import CHECK, CHECKS, Cause, Check, Finding, Scope, negated
from postcond.evidence.verdict import FAILED, VERIFIED, Verdict, every, negate, some
from postcond.schema.declared import about


@dataclass(frozen=True)
class _Group(Check):
    short: ClassVar[str | None] = "checks"
    only_short: ClassVar[bool] = True

    checks: Sequence[Check] = field(metadata=about(CHECKS, "The checks to combine."))

    def _children(self) -> Sequence[Check]:
        return self.checks

    def _expected(self) -> str:
        return f"{self.kind} of {len(self.checks)} checks"

    def _of(self, parts: list[Finding], verdict: Verdict) -> Finding:
        held = sum(part.verdict is VERIFIED for part in parts)
        return self._finding(verdict, f"{held} held", parts=parts)


@dataclass(frozen=True)
class All(_Group):
    """Every one of these holds."""

    kind = "all"

    def _judge(self, scope: Scope) -> Finding:
        parts = [check._judge(scope) for check in self.checks]
        return self._of(parts, every(part.verdict for part in parts))


@dataclass(frozen=True)
class Any(_Group):
    """At least one of these holds."""

    kind = "any"

    def _judge(self, scope: Scope) -> Finding:
        parts = [check._judge(scope) for check in self.checks]
        return self._of(parts, some(part.verdict for part in parts))


@dataclass(frozen=True)
class Not(Check):
    """This check fails. What the evidence cannot tell stays unresolved."""

    kind = "not"
    short: ClassVar[str | None] = "check"
    only_short: ClassVar[bool] = True

    check: Check = field(metadata=about(CHECK, "The check that must fail."))

    def _children(self) -> Sequence[Check]:
        return (self.check,)

    def _rests_on_absence(self) -> bool:
        return True

    def _expected(self) -> str:
        return f"not {self.check._expected()}"

    def _judge(self, scope: Scope) -> Finding:
        inner = self.check._judge(negated(scope))
        cause: Cause | None = None if inner.verdict is FAILED else inner.cause
        more = {"fix": inner.fix, "cause": cause, "blind": inner.blind, "box": inner.box, "parts": inner.parts}
        return self._finding(negate(inner.verdict), inner.observed, **more)
