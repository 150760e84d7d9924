"""How far a run got, counting only what the agent brought about.

`checks_met` flatters an agent that does nothing, since most of a careful contract says what must *not* happen. Here a
check earns credit only if it holds now, did not hold at the start, and is not under a `not`. The share is of those
that earned, and of all that is still wrong, which includes a broken guard. So only a verified run reaches 1.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from postcond.checks.base import Check, Finding, walk
from postcond.contract import Contract
from postcond.evidence import EventLog, Evidence, Network, Signal, Verdict
from postcond.evidence.journal import Journal
from postcond.evidence.verdict import UNRESOLVED, VERIFIED
from postcond.receipt.judge import could_not_look, findings_before

_EMPTY_LOGS = {
    "events": EventLog(),
    "network": Network(),
    "journal": Journal(),
    "downloads": [],
    "console": [],
    "interventions": [],
}
"""What a log of the run holds before the run. No look is needed to know that, as it is for the page."""


def progress_of(
    contract: Contract, verdict: Verdict, findings: Sequence[Finding], start: Evidence | None
) -> float | None:
    """From 0 to 1, or None where it cannot be told. `start` is the look before the run, if there was one."""
    if verdict is VERIFIED:
        return 1.0
    goals = {place: findings[place].verdict for place, check in enumerate(contract.expect) if _is_a_goal(check)}
    if verdict is UNRESOLVED and UNRESOLVED in goals.values():
        return None
    met = [place for place, now in goals.items() if now is VERIFIED]
    then = findings_before(contract, _with_empty_logs(start or Evidence())) if met else []
    if any(could_not_look(then[place]) and not _asks_for_an_answer(contract.expect[place]) for place in met):
        return None
    earned = sum(then[place].verdict is not VERIFIED for place in met)
    wrong = sum(finding.verdict is not VERIFIED for finding in findings)
    return round(earned / (earned + wrong), 4) if earned else 0.0


def _is_a_goal(check: Check) -> bool:
    return any(not is_negated and not list(one.children()) for one, is_negated in walk([check]))


def _asks_for_an_answer(check: Check) -> bool:
    return "answer" in check.needs().signals


def _with_empty_logs(start: Evidence) -> Evidence:
    return replace(start, **{name: Signal(log) for name, log in _EMPTY_LOGS.items() if getattr(start, name).is_absent})
