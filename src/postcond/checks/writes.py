"""Which requests count as writes: those by which the action may have changed something on the site."""

from dataclasses import replace

from postcond._util.text import quote
from postcond.checks.base import Scope
from postcond.evidence import SeenRequest
from postcond.evidence.verdict import VERIFIED
from postcond.matching.urls import site_of

_BEACONS = frozenset({"ping", "beacon", "cspviolationreport", "preflight"})


def is_same_site(request: SeenRequest, scope: Scope) -> bool:
    pages = [scope.urls.site] if scope.urls.site else [request.page, scope.evidence.url]
    sites = {site_of(page) for page in pages if page} - {None}
    # An unknown site rules nothing out.
    return not sites or site_of(request.url) in sites


def is_ignored(request: SeenRequest, scope: Scope) -> bool:
    urls = replace(scope.urls, any_query=True)
    return request.type in _BEACONS or any(urls.match(url, request.url) is VERIFIED for url in scope.ignore_requests)


def may_change_something(request: SeenRequest, scope: Scope) -> bool:
    """Sent by the action with a method that writes, to any site and whatever became of it."""
    return request.writes and not request.polling and not is_ignored(request, scope)


def is_write(request: SeenRequest, scope: Scope) -> bool:
    return may_change_something(request, scope) and request.state != "cancelled" and is_same_site(request, scope)


def has_succeeded(request: SeenRequest) -> bool:
    return request.status is not None and 200 <= request.status < 400


def show(request: SeenRequest) -> str:
    if request.status is not None:
        outcome = f"answered {request.status}"
    elif request.state == "failed":
        outcome = f"failed ({quote(request.error or 'no answer')[1:-1]})"
    else:
        outcome = "not answered yet" if request.state == "pending" else "cancelled"
    return f"{quote(request.method)[1:-1]} {quote(request.url, 200)} {outcome}"
