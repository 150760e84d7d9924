"""That the action changed nothing else."""

from dataclasses import dataclass, field
from typing import ClassVar

from postcond._util.text import counted, listing
from postcond.checks.base import Cause, Check, Finding, Needs, Scope
from postcond.checks.request import WATCH_FIRST
from postcond.effects.writes import show_request
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED
from postcond.schema.declared import about
from postcond.schema.shapes import choice


@dataclass(frozen=True)
class NoOtherWrites(Check):
    """Every same-site write is one that a `request` check of this contract asks for."""

    kind = "no_other_writes"
    short: ClassVar[str | None] = "is"
    only_short: ClassVar[bool] = True

    on: bool = field(default=True, metadata=about(choice("value", True), "Always true.", "is"))

    def write(self) -> bool:
        return True

    def needs(self) -> Needs:
        return Needs(frozenset({"network"}), rests_on_absence=True)

    def expected(self) -> str:
        return "no write beyond the requests asked for"

    def judge(self, scope: Scope) -> Finding:
        network, gap = scope.evidence.network.read()
        if network is None:
            return self._unseen(gap, scope, WATCH_FIRST)
        asked = [pattern for pattern in scope.asked.requests if pattern.count != 0]
        sent = [request for request in network.requests if scope.writes.is_write(request)]
        fits = [{pattern.is_about(request, scope.urls) for pattern in asked} for request in sent]
        if others := [request for request, fit in zip(sent, fits, strict=True) if fit <= {FAILED}]:
            return self._finding(FAILED, listing(map(show_request, others), 3))
        if doubts := [request for request, fit in zip(sent, fits, strict=True) if VERIFIED not in fit]:
            observed = f"{show_request(doubts[0])}, whose body was not recorded"
            return self._finding(UNRESOLVED, observed, cause=Cause.EVIDENCE_MISSING)
        if gap:
            return self._finding(UNRESOLVED, f"none seen, but {gap}", fix=WATCH_FIRST, cause=Cause.EVIDENCE_MISSING)
        return self._finding(VERIFIED, f"{counted(len(sent), 'write')}, all asked for" if sent else "no write")
