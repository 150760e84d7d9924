"""A run's writes: which requests and messages count, whose they are, and which were excused.

A write is a request with a method that may change something, or a socket message. Only positive evidence excuses one:
the contract ignores it, the browser calls it a beacon, or it was seen beating before the action.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from postcond.effects.fates import Fate, Write, chains, of_message, of_request
from postcond.effects.operations import is_mutation
from postcond.effects.retries import LaterWrite, later_writes
from postcond.evidence import Network, SeenMessage, SeenRequest
from postcond.evidence.verdict import FAILED, VERIFIED, Verdict, some
from postcond.matching.requests import MessagePattern, RequestPattern
from postcond.matching.urls import Comparer, addresses, site_of
from postcond.matching.values import Spec, match

Excuse = Literal["ignored by the contract", "a beacon", "a heartbeat"]
Owner = Literal["site", "tab", "other"]
"""Where a write went: to the application under test; to another site that one of the run's tabs was on, such as a
payment provider; or to a third party."""

_BEACONS = frozenset({"ping", "beacon", "cspviolationreport"})


@dataclass(frozen=True)
class WriteRule:
    """What a contract says about writes."""

    urls: Comparer = field(default_factory=Comparer)
    ignored: Sequence[Spec] = ()
    requests: Sequence[RequestPattern] = ()
    """The requests that it asks for."""
    messages: Sequence[MessagePattern] = ()
    landings: Sequence[Spec] = ()
    """The addresses at which it wants the tab to be."""

    def is_ignored(self, url: str) -> bool:
        return any(self._any_query.match(spec, url) is VERIFIED for spec in self.ignored)

    def excuse_for(self, sent: SeenRequest | SeenMessage) -> Excuse | None:
        if sent.url and self.is_ignored(sent.url):
            return "ignored by the contract"
        if isinstance(sent, SeenMessage):
            return None
        return "a beacon" if sent.type in _BEACONS else "a heartbeat" if sent.polling else None

    def names(self, request: SeenRequest) -> bool:
        """Whether a `request` check could be about this, by its URL."""
        return any(p.url is not None and p.is_about(request, self.urls) is not FAILED for p in self.requests)

    def asks_for(self, write: Write) -> Verdict:
        """Whether a check wants this write to be sent."""
        if isinstance(write.sent, SeenMessage):
            sending = (p for p in self.messages if p.count != 0 and p.direction != "received")
            return some(pattern.matches(write.sent, self.urls) for pattern in sending)
        hops = [hop for hop in write.hops if hop.writes]
        return some(p.is_about(hop, self.urls) for p in self.requests if p.count != 0 for hop in hops)

    @cached_property
    def _any_query(self) -> Comparer:
        return replace(self.urls, any_query=True, any_origin=True)


class _Sorted(NamedTuple):
    counted: dict[Write, Owner]
    excused: dict[Write, Excuse]


@dataclass(frozen=True)
class Writes:
    """The writes that were seen, in order. Whether that is all of them is for the network's gap to say."""

    network: Network
    rule: WriteRule
    address: str | None = None
    """Where the tab is, which stands for the site if the contract names none."""

    @property
    def counted(self) -> dict[Write, Owner]:
        """Each write that nothing excuses."""
        return self._sorted.counted

    @property
    def excused(self) -> dict[Write, Excuse]:
        return self._sorted.excused

    def to(self, *owners: Owner) -> list[Write]:
        return [write for write, owner in self.counted.items() if owner in owners]

    @property
    def accepted(self) -> list[Write]:
        """The run's own writes that a server accepted."""
        return [write for write in self.to("site", "tab") if write.fate is Fate.ACCEPTED]

    def is_made_good(self, write: Write) -> bool:
        """A later write was accepted in its place: it sent the same, corrected it, or is what the contract asks for."""
        later = self._later_writes.get(write)
        if later is None or later.is_retry:
            return later is not None
        return write.was_turned_down and self.rule.asks_for(later.write) is VERIFIED

    def is_expected(self, write: Write, patterns: Sequence[RequestPattern]) -> bool:
        """It was not accepted, but ended just as one of these patterns, or the contract's own address, asks."""
        if page := write.ending.login_page:
            return any(self.rule.urls.match(url, page) is VERIFIED for url in self.rule.landings)
        hops, urls = [hop for hop in write.hops if hop.writes], self.rule.urls
        about = (one for one in patterns if any(one.is_about(hop, urls) is VERIFIED for hop in hops))
        # Naming the status says that it is enough, where nothing more was recorded.
        return not any(hop.answered_by for hop in hops) and any(
            one.expects_the_answer(hops)
            or (write.ending.is_unread and one.status is not None and match(one.status, hops[-1].status) is VERIFIED)
            for one in about
        )

    def changed_nothing(self, write: Write) -> bool:
        """It never went out, or was a refused attempt at a write that was then accepted."""
        return write.fate is Fate.NEVER_SENT or (write.was_turned_down and self.is_made_good(write))

    @cached_property
    def of_hop(self) -> dict[int, Write]:
        """The write that each request belongs to, by the request's `id`."""
        return {id(hop): write for write in (*self.counted, *self.excused) for hop in write.hops if hop.writes}

    def owner_of(self, sent: SeenRequest | SeenMessage) -> Owner:
        site, page = site_of(sent.url), site_of(sent.page or "") if isinstance(sent, SeenRequest) else None
        own = self._sites | ({page} if page and not self.rule.urls.site else set())
        # An unknown site rules nothing out.
        if site is None or site in own or not (own - self._named_sites):
            return "site"
        # Nobody counts visitors with a DELETE or a mutation, so this is the application's API on a site of its own.
        if isinstance(sent, SeenRequest) and sent.writes and (sent.method != "POST" or is_mutation(sent)):
            return "site"
        return "tab" if site == page or (isinstance(sent, SeenRequest) and sent.type == "document") else "other"

    @cached_property
    def _sites(self) -> set[str]:
        return set(filter(None, [site_of(self.rule.urls.site or self.address or "")])) | self._named_sites

    @cached_property
    def _named_sites(self) -> set[str]:
        """Those of the requests that the contract names."""
        named = [*(one.url for one in self.rule.requests), *(one.url for one in self.rule.messages)]
        specs = [url for url in named if url is not None]
        urls = addresses(specs)
        if any(isinstance(spec, dict) for spec in specs):
            urls += [request.url for request in self.network.requests if request.writes and self.rule.names(request)]
        return set(filter(None, map(site_of, urls)))

    @cached_property
    def _sorted(self) -> _Sorted:
        writes = [of_request(hops) for hops in chains(self.network.requests) if hops[0].writes]
        writes += [of_message(one) for one in self.network.messages if one.direction == "sent" and not one.only_reads]
        if self.network.messages:
            writes.sort(key=lambda write: write.at or 0)
        found = _Sorted({}, {})
        for write in writes:
            excuse = self.rule.excuse_for(write.sent)
            # A beacon that the contract asks for is the write that it is about.
            if excuse and (excuse != "a beacon" or self.rule.asks_for(write) is not VERIFIED):
                found.excused[write] = excuse
            else:
                found.counted[write] = self.owner_of(write.sent)
        return found

    @cached_property
    def _later_writes(self) -> dict[Write, LaterWrite]:
        return later_writes(list(self.counted))
