"""What spoils a right-looking page although no check mentions it."""

from postcond._util.text import listing, quote
from postcond.checks.base import Cause, Finding, Scope, cause_of_status, cause_of_write
from postcond.contract import Contract
from postcond.effects.document import has_left_its_document
from postcond.effects.fates import Fate, Write
from postcond.evidence import SeenMessage
from postcond.evidence.screen import NOT_ON_A_SCREEN
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED
from postcond.matching.values import match
from postcond.matching.vocabulary.replies import BLOCKED

SIGNALS = frozenset({"url", "document", "network"})
"""What the guards read."""

_SERVER_SIDE = frozenset({"replies", "supplied", "events", "reloads"})
"""The signals that show an effect without the page."""
_NO_FAILED_WRITE = "no failed write"
_IGNORE_IT = "if it does not matter, add its URL to ignore_requests"


def error_page(contract: Contract, scope: Scope) -> Finding:
    expected, document = "a page from the site", scope.evidence.document.so_far
    if not (contract.active_guards.error_page and document and document.error) or _status_is_expected(scope):
        return Finding("guard", VERIFIED, expected, "")
    observed = f"the browser's own error page ({quote(document.error)[1:-1]})"
    return Finding("guard", FAILED, expected, observed, cause=cause_of_status(document.status) or Cause.SERVER_ERROR)


def status(contract: Contract, scope: Scope) -> Finding:
    expected, document = "a document status below 400", scope.evidence.document.so_far
    if (
        not (contract.active_guards.status and document and document.status and document.status >= 400)
        or (document.error and contract.active_guards.error_page)
        or has_left_its_document(scope.evidence)
        or _status_is_expected(scope)
    ):
        return Finding("guard", VERIFIED, expected, "")
    observed = f"{document.status} from {quote(document.url, 300)}"
    fix = f"if that is intended, expect `status: {document.status}`"
    return Finding("guard", FAILED, expected, observed, fix=fix, cause=cause_of_status(document.status))


def failed_write(contract: Contract, scope: Scope) -> Finding:
    """A page may show a success whatever became of its writes."""
    failed = failed_writes(scope) if contract.active_guards.failed_write else []
    if not failed:
        return Finding("guard", VERIFIED, _NO_FAILED_WRITE, "")
    observed = listing(map(str, failed), 3)
    return Finding("guard", UNRESOLVED, _NO_FAILED_WRITE, observed, fix=_IGNORE_IT, cause=cause_of_write(failed[0]))


def unseen_write(contract: Contract, scope: Scope) -> Finding:
    """The other half of that guard: a write whose end, or whose very sending, could not be seen."""
    (network, gap), timing = scope.evidence.network.read(), scope.evidence.timing
    # A check after the fact does not claim to have seen the action, and says so in a note.
    was_watched = timing.watched if timing else bool(network and network.requests)
    # Nor does a watch of a phone, whose requests nobody can see.
    if contract.active_guards.failed_write and gap != NOT_ON_A_SCREEN:
        # Messages that were not recorded are in doubt as any without an answer: if they may be all that was done.
        if network and not scope.writes.accepted and _rests_on_writes(contract):
            # Live, a socket that may be missing is one that a script was seen to name. A recording only has a worker.
            gap = scope.evidence.all_messages.gap or (network.sockets_gap if timing else None)
        if gap and was_watched:
            observed = f"none seen, but {gap}"
            return Finding("guard", UNRESOLVED, _NO_FAILED_WRITE, observed, cause=Cause.EVIDENCE_MISSING, blind=True)
        if (unseen := _writes_in_doubt(scope)) and _rests_on_writes(contract):
            observed = listing(map(str, unseen), 3)
            fix = f"check what the site stored, as with `http`; or {_IGNORE_IT}"
            return Finding("guard", UNRESOLVED, _NO_FAILED_WRITE, observed, fix=fix, cause=Cause.EVIDENCE_MISSING)
    return Finding("guard", VERIFIED, _NO_FAILED_WRITE, "")


def failed_writes(scope: Scope) -> list[Write]:
    """The run's writes that went wrong, were not expected to, and were not made good."""
    writes = scope.writes
    own = writes.to("site", "tab")
    # With nothing of the site's own accepted, a third party at which a write fails may be where the data is kept.
    others = [] if writes.accepted else [write for write in writes.to("other") if not _was_blocked(write)]
    return [write for write in (*own, *others) if write.ending.is_alarming and _still_stands(write, scope)]


def _was_blocked(write: Write) -> bool:
    """The browser itself kept it back, as it does with trackers."""
    return bool(write.hops) and bool(BLOCKED.search(write.hops[-1].error or ""))


def _rests_on_writes(contract: Contract) -> bool:
    """It does not if it asks only for an answer, or if a check that has to hold shows the effect without the page."""
    read = [check.needs().signals for check in contract.expect]
    of_the_server = (signals & _SERVER_SIDE and signals <= _SERVER_SIDE | {"url"} for signals in read)
    shows_the_effect = any(of_the_server) or any("reloads" in signals for signals in read)
    return not shows_the_effect and contract.needs.signals != {"answer"}


def _writes_in_doubt(scope: Scope) -> list[Write]:
    """Writes of unknown fate, where nothing else shows that the action had its effect."""
    writes = scope.writes
    # A frame of another site may be a payment form. Once the site has accepted a write, it is taken for an advert.
    framed = (
        [] if writes.accepted else [write for write in writes.to("other") if write.hops and write.hops[0].from_frame]
    )
    own = [write for write in writes.to("site", "tab") if not _is_awaited(write, scope)]
    unseen = (write for write in (*own, *framed) if write.fate is Fate.UNKNOWN and not write.ending.is_alarming)
    doubts = [write for write in unseen if _still_stands(write, scope)]
    ended_as_asked = (
        write
        for write in writes.counted
        if write.fate is Fate.ACCEPTED or writes.is_expected(write, scope.asked.requests)
    )
    if not doubts or any(writes.rule.asks_for(write) is VERIFIED for write in ended_as_asked):
        return []
    # A message that carries no id asks for no answer, and is in doubt only if it may be all that the action did.
    return [write for write in doubts if not (writes.accepted and _is_unasked_notice(write, scope))]


def _is_unasked_notice(write: Write, scope: Scope) -> bool:
    sent = write.sent
    if not isinstance(sent, SeenMessage) or sent.ref is not None:
        return False
    # If the page went on over a new socket, this one's was lost, and an answer may have been lost with it.
    others = (other.sent for other in scope.writes.accepted if isinstance(other.sent, SeenMessage))
    has_reconnected = any(one.socket != sent.socket and sent.url in ("", one.url) for one in others)
    return not has_reconnected and scope.writes.rule.asks_for(write) is FAILED


def _is_awaited(write: Write, scope: Scope) -> bool:
    """A request in flight on a live page is reported by settling, not here. With no hold, nothing is waited for."""
    timing = scope.evidence.timing
    is_pending = not write.hops or write.hops[-1].state == "pending"
    return timing is not None and is_pending and (bool(write.hops) or not timing.hold)


def _still_stands(write: Write, scope: Scope) -> bool:
    return not (scope.writes.is_made_good(write) or scope.writes.is_expected(write, scope.asked.requests))


def _status_is_expected(scope: Scope) -> bool:
    document = scope.evidence.document.whole
    if document is None or document.status is None or has_left_its_document(scope.evidence):
        return False
    return any(match(spec, document.status) is VERIFIED for spec in scope.asked.statuses)
