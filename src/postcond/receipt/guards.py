"""What spoils a right-looking page although no check mentions it."""

from typing import Any

from postcond._util.text import listing, quote
from postcond.checks.base import Cause, Finding, Scope, cause_of_status
from postcond.contract import Contract
from postcond.effects.document import has_left_its_document
from postcond.effects.writes import show_request
from postcond.evidence import SeenRequest
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, every
from postcond.matching.urls import parse, query_of
from postcond.matching.values import match
from postcond.matching.vocabulary.requests import CHANGES_BETWEEN_TRIES

SIGNALS = frozenset({"url", "document", "network"})
"""What the guards read."""


def error_page(contract: Contract, scope: Scope) -> Finding:
    expected, document = "a page from the site", scope.evidence.document.whole
    if not (contract.active_guards.error_page and document and document.error) or _status_is_expected(scope):
        return Finding("guard", VERIFIED, expected, "")
    observed = f"the browser's own error page ({quote(document.error)[1:-1]})"
    return Finding("guard", FAILED, expected, observed, cause=cause_of_status(document.status) or Cause.SERVER_ERROR)


def status(contract: Contract, scope: Scope) -> Finding:
    expected, document = "a document status below 400", scope.evidence.document.whole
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
    expected = "no failed write"
    failed = failed_writes(scope) if contract.active_guards.failed_write else []
    if not failed:
        return Finding("guard", VERIFIED, expected, "")
    fix = "if it does not matter, add its URL to ignore_requests"
    cause = cause_of_status(failed[0].status) or Cause.SERVER_ERROR
    return Finding("guard", UNRESOLVED, expected, listing(map(show_request, failed), 3), fix=fix, cause=cause)


def failed_writes(scope: Scope) -> list[SeenRequest]:
    """Same-site writes that failed, were not asked for as failures, and were not retried with success."""
    network = scope.evidence.network.so_far
    requests = network.requests if network else []
    failed = []
    for place, request in enumerate(requests):
        if request.state == "failed" or (request.status or 0) >= 400:  # noqa: SIM102 - the cheap test first
            if scope.writes.is_write(request) and not _failure_is_expected(request, scope):
                later = (other for other in requests[place + 1 :] if other.has_succeeded)
                if not any(_is_retry(other, request) for other in later):
                    failed.append(request)
    return failed


def _status_is_expected(scope: Scope) -> bool:
    document = scope.evidence.document.whole
    if document is None or document.status is None or has_left_its_document(scope.evidence):
        return False
    return any(match(spec, document.status) is VERIFIED for spec in scope.asked.statuses)


def _failure_is_expected(request: SeenRequest, scope: Scope) -> bool:
    return any(
        every([pattern.is_about(request, scope.urls), *(v for _, v in pattern.as_answered(request, False))]) is VERIFIED
        for pattern in scope.asked.requests
        if pattern.status is not None
    )


def _is_retry(later: SeenRequest, failed: SeenRequest) -> bool:
    one, other = parse(later.url), parse(failed.url)
    if not (one and other and (later.method, one.origin, one.path) == (failed.method, other.origin, other.path)):
        return False
    if later.only_reads or _lasting(query_of(later.url)) != _lasting(query_of(failed.url)):
        return False
    # Input that was refused is corrected and sent again. After an outage the same thing is sent again, and a
    # different body is a different write.
    was_superseded = failed.error == "net::ERR_ABORTED"
    if failed.status in (400, 401, 403, 409, 412, 419, 422) or was_superseded or not (later.body and failed.body):
        return True
    return bool(_lasting(later.body.value) == _lasting(failed.body.value))


def _lasting(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _lasting(item) for key, item in value.items() if not CHANGES_BETWEEN_TRIES.search(key)}
    return value
