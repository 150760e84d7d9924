"""The one place where a contract and evidence become a verdict. It is pure: no browser, clock or file."""

import dataclasses
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec

from postcond.checks import Check
from postcond.checks.base import Cause, Finding, Scope, finding_of, findings_in_turn, needs_of
from postcond.checks.base.looking_back import onsets, when
from postcond.checks.base.references import captured_in
from postcond.contract import Contract
from postcond.effects.fates import Fate
from postcond.evidence import Evidence, Signal, Verdict
from postcond.evidence.screen import OUT_OF_VIEW
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, every, negate
from postcond.receipt import guards

_UNSEEN_WRITE = "guards.unseen_write"
_SHORTEST_MESSAGE_SECONDS = 2


class Judgement(NamedTuple):
    verdict: Verdict
    by_place: Mapping[str, Finding]
    """Every finding, under a name for its place that does not depend on the evidence."""

    @property
    def findings(self) -> list[Finding]:
        """One for each check that the contract expects, then each other rule that was broken."""
        unmet = {place for place, finding in self.by_place.items() if finding.verdict is not VERIFIED}
        # A write that could not be seen is worth a word only where all that could be seen is right.
        shown = unmet - {_UNSEEN_WRITE} or unmet
        return [finding for place, finding in self.by_place.items() if place.startswith("expect.") or place in shown]

    @property
    def aborts(self) -> set[str]:
        return {place for place, f in self.by_place.items() if f.kind == "abort_if" and f.verdict is FAILED}


def judge(contract: Contract, evidence: Evidence) -> Judgement:
    """Judge every check, then the guards, then whether the action made the difference and the page had settled."""
    scope = contract.scope(evidence)
    expected = findings_in_turn(contract.expect, scope)
    found = {
        f"expect.{index}": _with_its_past(one, contract.expect[index], scope) for index, one in enumerate(expected)
    }
    if captured := captured_in(expected):
        scope = dataclasses.replace(scope, captured=captured)
    found |= {f"abort_if.{index}": _abort_ever(check, scope) for index, check in enumerate(contract.abort_if or ())}
    for guard in (guards.error_page, guards.status, guards.failed_write, guards.unseen_write):
        found[f"guards.{guard.__name__}"] = guard(contract, scope)
    found["before"] = _before(contract, evidence)
    if evidence.sealed and evidence.asked_by == contract.sha256:
        standing = (place for place in evidence.sealed if place in found and _still_counts(place, contract, evidence))
        found |= {place: _sealed(found[place], evidence.sealed[place]) for place in list(standing)}
    # Having held before matters only to a contract that holds now.
    if any(finding.verdict is FAILED for finding in found.values()):
        del found["before"]
    verdict = every(finding.verdict for finding in found.values())
    timing = evidence.timing
    if timing and (why := timing.unsettled or (timing.arriving if contract.needs.rests_on_absence else None)):
        aborted = Judgement(verdict, found).aborts
        if verdict is not FAILED or (timing.in_flight and not aborted):
            fix = "allow a longer timeout"
            found["settled"] = Finding("settled", UNRESOLVED, "a settled page", why, fix=fix, cause=Cause.STILL_LOADING)
            verdict = UNRESOLVED
    return Judgement(verdict, found)


def _with_its_past(finding: Finding, check: Check, scope: Scope) -> Finding:
    """A failure on something that came and went says so."""
    if finding.verdict is not FAILED or scope.evidence.moments.is_absent or not check.needs().may_be_fleeting:
        return finding
    for onset in onsets(check, scope):
        if onset.finding.verdict is VERIFIED and not onset.is_before and not onset.is_in_popup:
            observed = f"{finding.observed}; it was there {when(onset.at, scope)}, and is not now"
            fix = "if it is meant to pass, as a toast is, put the check under `seen`"
            return msgspec.structs.replace(finding, observed=observed, fix=fix)
    return finding


def _abort(check: Check, scope: Scope) -> Finding:
    """`abort_if` is three-valued, just as `not` is."""
    inner = finding_of(check, scope.negation())
    verdict = negate(inner.verdict)
    more: dict[str, Any] = (
        {"fix": inner.fix, "cause": inner.cause, "blind": inner.blind} if verdict is UNRESOLVED else {}
    )
    more |= {"line": check.line, "box": inner.box, "is_final": inner.is_final}
    return Finding("abort_if", verdict, f"not {inner.expected}", inner.observed, **more)


def _abort_ever(check: Check, scope: Scope) -> Finding:
    """Nor may it have held during the action, unless a write was sent after that and accepted."""
    now = _abort(check, scope)
    if now.verdict is not VERIFIED or scope.evidence.moments.is_absent:
        return now
    writes = scope.writes.to("site", "tab")
    accepted, rule = scope.writes.accepted, scope.writes.rule
    # Where the contract names its write, a report of the error that was accepted makes nothing good.
    named = [write for write in accepted if rule.asks_for(write) is VERIFIED]
    made_good = max((write.at or 0 for write in named or accepted), default=0)
    own = (onset for onset in onsets(check, scope.negation()) if not onset.is_before and not onset.is_in_popup)
    standing = [onset for onset in own if onset.at >= made_good]
    if not standing:
        gap = None if _is_sampled_closely(scope.evidence, made_good) else scope.evidence.moments.gap
        doubt: dict[str, Any] = {"verdict": UNRESOLVED, "cause": Cause.EVIDENCE_MISSING}
        return msgspec.structs.replace(now, observed=f"not now, but {gap}", **doubt) if gap else now
    at, then, *_ = max(standing, key=lambda onset: (onset.finding.verdict is VERIFIED, onset.at))
    may_be_made_good = any(write.fate is Fate.UNKNOWN and (write.at or at) >= at for write in writes)
    is_sure = then.verdict is VERIFIED and not may_be_made_good and not scope.evidence.network.gap
    observed = f"{then.observed} during the action, and no write is known to have been accepted after that"
    return Finding("abort_if", FAILED if is_sure else UNRESOLVED, now.expected, observed, line=check.line)


def _is_sampled_closely(evidence: Evidence, since: float) -> bool:
    """Whether a recording's snapshots lie too close together for a message to have come and gone between two."""
    times = [moment.at for moment in evidence.moments.so_far or () if moment.url is not None]
    pauses = (later - earlier for earlier, later in pairwise(times) if later > since)
    is_whole = all(moment.is_whole for moment in evidence.moments.so_far or () if moment.at > since)
    return evidence.timing is None and is_whole and max(pauses, default=0) < _SHORTEST_MESSAGE_SECONDS


def could_not_look(finding: Finding) -> bool:
    """Unresolved for a gap in its signal, rather than because what it showed was in doubt."""
    is_gap = finding.cause is Cause.EVIDENCE_MISSING or any(map(could_not_look, finding.parts))
    return finding.verdict is UNRESOLVED and is_gap


def findings_before(contract: Contract, before: Evidence) -> list[Finding]:
    """One for each check that the contract expects, on the look before the action."""
    return findings_in_turn(contract.expect, _scope_before(contract, before))


def _scope_before(contract: Contract, before: Evidence) -> Scope:
    # What the page had not rendered was not shown, so showing it now is a change.
    rendered = {key: Signal(found) for key, one in before.found.items() if (found := one.so_far) and found.unrendered}
    before = msgspec.structs.replace(before, found=before.found | rendered)
    if before.survey.gap in OUT_OF_VIEW:
        before = msgspec.structs.replace(before, survey=Signal(before.survey.so_far))
    # Nothing had changed yet, so it is its own look before.
    return dataclasses.replace(contract.scope(msgspec.structs.replace(before, before=before)), is_before=True)


def _before(contract: Contract, evidence: Evidence) -> Finding:
    expected = "a change brought about by the action"
    if evidence.before is None or contract.allow_already_held:
        return Finding("before", VERIFIED, expected, "")
    scope = _scope_before(contract, evidence.before)
    findings = findings_in_turn(contract.expect, scope)
    spoiled = [guard(contract, scope) for guard in (guards.error_page, guards.status)]
    spoiled += [_abort(check, scope) for check in contract.abort_if or ()]
    verdict = every(finding.verdict for finding in findings + spoiled)
    if verdict is VERIFIED:
        observed = "the whole contract already held before the action"
        fix = "add a check that only the action can meet, or set allow_already_held: true"
        return Finding("before", UNRESOLVED, expected, observed, fix=fix, cause=Cause.ALREADY_HELD)
    # What was covered before and is gone now did change. What could not be looked at may have held all along.
    covered = any(finding.cause is Cause.COVERED for finding in findings)
    if (
        verdict is UNRESOLVED
        and not covered
        and (unseen := [finding for finding in findings + spoiled if could_not_look(finding)])
    ):
        observed = f"it may have held before the action, when {unseen[0].kind} saw {unseen[0].observed}"
        return Finding("before", UNRESOLVED, expected, observed, cause=Cause.EVIDENCE_MISSING)
    return Finding("before", VERIFIED, expected, "")


def _still_counts(place: str, contract: Contract, evidence: Evidence) -> bool:
    """A sealed verdict says nothing about a signal that has come from elsewhere since, such as another answer."""
    if not evidence.replaced or place == "before":
        return True
    group, _, index = place.partition(".")
    checks = {"expect": contract.expect, "abort_if": contract.abort_if}.get(group)
    signals = needs_of([checks[int(index)]]).signals if checks else guards.SIGNALS
    return not signals & evidence.replaced


def _sealed(finding: Finding, verdict: Verdict) -> Finding:
    if finding.verdict is verdict:
        return finding
    outcome = {VERIFIED: "it held", FAILED: "it did not hold", UNRESOLVED: "it was in doubt"}[verdict]
    seen = f"{finding.observed}; " if finding.observed else ""
    observed = f"{seen}{outcome} before values were masked or cut"
    return msgspec.structs.replace(finding, verdict=verdict, observed=observed, fix=None, cause=None, parts=[])
