"""What a verdict does not cover, and what was excused to reach it."""

from collections import defaultdict
from collections.abc import Iterator

from postcond._util.text import listing, quote
from postcond.checks.base import Scope
from postcond.checks.hands_off import show_intervention
from postcond.contract import Contract
from postcond.effects.fates import Fate, Write
from postcond.effects.report import warnings_on
from postcond.effects.timeline import Timeline
from postcond.evidence import SeenRequest, Verdict
from postcond.evidence.model import NOT_CAPTURED
from postcond.evidence.verdict import VERIFIED
from postcond.matching.urls import is_relative


def notes_on(contract: Contract, scope: Scope, verdict: Verdict) -> Iterator[str]:
    """The notes of a receipt."""
    evidence = scope.evidence
    if contract.site is None and any(is_relative(url) for url, _ in contract.needs.addresses):
        yield "the contract has no site, so the origin is unchecked"
    yield from evidence.remarks
    if interventions := evidence.interventions.so_far:
        yield f"the driver {listing(map(show_intervention, interventions), 3)}"
    if (timing := evidence.timing) and not evidence.outage:
        if not timing.hold:
            yield "judged at once, without waiting for the page to settle"
        elif not timing.watched:
            yield f"attached after the action, so settled means only loaded and holding for {timing.hold:g} s"
    if (network := evidence.network.so_far) and network.socket_messages:
        yield "the page used a WebSocket whose messages were not recorded"
    if evidence.condensed_for is not None:
        yield from warnings_on(Timeline(evidence, scope.writes))
    yield from _excused(scope)
    tabs = evidence.tabs.so_far or ()
    others = [tab for tab in tabs if not tab.own and tab.new is not False and tab.url != "about:blank"]
    if others and verdict is not VERIFIED:
        yield f"another tab is open: {listing((quote(tab.url) for tab in others), 3)}"
    if evidence.screenshot.gap not in (None, NOT_CAPTURED["screenshot"].gap):
        yield f"no screenshot: {evidence.screenshot.gap}"


def _excused(scope: Scope) -> Iterator[str]:
    writes = scope.writes
    by_reason: defaultdict[str, list[str]] = defaultdict(list)
    for write, excuse in writes.excused.items():
        by_reason[excuse if excuse.startswith("ignored") else f"taken for {excuse}"].append(_endpoint(write))
    for write, owner in writes.counted.items():
        if write.fate is Fate.ACCEPTED and owner != "other":
            continue
        if writes.is_made_good(write):
            by_reason["made good by a later write"].append(str(write))
        elif owner == "other":
            by_reason["sent to another site"].append(_endpoint(write))
    for reason, excused in by_reason.items():
        yield f"not counted, as {reason}: {listing(excused, 3)}"


def _endpoint(write: Write) -> str:
    method = write.sent.method if isinstance(write.sent, SeenRequest) else "a message to"
    return f"{quote(method)[1:-1]} {quote(write.sent.url.partition('?')[0], 200)}"
