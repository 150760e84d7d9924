"""Which requests count as writes: those by which the action may have changed something on the site."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from postcond._util.text import quote
from postcond.evidence import SeenRequest
from postcond.evidence.verdict import VERIFIED
from postcond.matching.urls import Comparer, site_of
from postcond.matching.values import Spec

_BEACONS = frozenset({"ping", "beacon", "cspviolationreport", "preflight"})


@dataclass(frozen=True)
class WriteRule:
    """Tells writes from other requests, by a contract's site and the URLs that it ignores."""

    urls: Comparer = field(default_factory=Comparer)
    ignored: Sequence[Spec] = ()
    address: str | None = None
    """Where the tab is, which stands for the site if the contract names none."""

    def is_same_site(self, request: SeenRequest) -> bool:
        pages = [self.urls.site] if self.urls.site else [request.page, self.address]
        sites = {site_of(page) for page in pages if page} - {None}
        # An unknown site rules nothing out.
        return not sites or site_of(request.url) in sites

    def is_ignored(self, request: SeenRequest) -> bool:
        urls = replace(self.urls, any_query=True, any_origin=True)
        return request.type in _BEACONS or any(urls.match(url, request.url) is VERIFIED for url in self.ignored)

    def may_change_something(self, request: SeenRequest) -> bool:
        """Sent by the action with a method that writes, to any site and whatever became of it."""
        return request.writes and not request.polling and not self.is_ignored(request)

    def is_write(self, request: SeenRequest) -> bool:
        return self.may_change_something(request) and request.state != "cancelled" and self.is_same_site(request)


def show_request(request: SeenRequest) -> str:
    """One line for a finding: the method, the URL and what became of it."""
    if request.status is not None:
        outcome = f"answered {request.status}"
    elif request.state == "failed":
        outcome = f"failed ({quote(request.error or 'no answer')[1:-1]})"
    else:
        outcome = "not answered yet" if request.state == "pending" else "cancelled"
    return f"{quote(request.method)[1:-1]} {quote(request.url, 200)} {outcome}"
