"""A request that a service worker passes on is one request, though the browser reports two legs.

The legs are matched by method, address and body, while the page's is still unanswered. Both are then reported under
the id of the one that was heard first. Of a write, the worker's leg is reported, since that is the one that a server
answers, whatever the worker tells the page. Of a read, the page's leg is, since that is what the page goes on to show.

A worker does not follow the redirect of a form or a link. It hands that back, and the page asks it for the next hop.
"""

from dataclasses import dataclass, field

from msgspec.structs import replace

from postcond.evidence.network import READ_METHODS
from postcond.live.backends.events import (
    BrowserEvent,
    Listener,
    RequestAnswered,
    RequestBegan,
    RequestEnded,
    RequestRedirected,
)

_PAIRS_KEPT = 10_000

_Progress = RequestRedirected | RequestAnswered | RequestEnded


@dataclass
class _Legs:
    id: str
    page: RequestBegan
    worker: str
    reported: str
    """The leg whose events count."""
    reached_a_server: bool = False
    redirects_ahead: int = 0
    """How many redirects the worker's legs have told of that the page's has yet to repeat."""
    held_back: list[_Progress] = field(default_factory=list)
    """What the page's leg told while the worker's was reported. The two are not heard in order."""


class OneLeg:
    """A listener that hands each request on once."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._unanswered: dict[tuple[str, str, bool], dict[str, RequestBegan]] = {}
        self._keys: dict[str, tuple[str, str, bool]] = {}
        self._pairs: dict[str, _Legs] = {}
        self._early: dict[str, list[_Progress]] = {}
        """What a form's leg has told since a worker redirected it, while that worker's leg has not been heard."""
        self._answered_alone: RequestBegan | None = None
        """A worker's last write that was answered with no leg of a page. On a busy machine that may be heard later."""

    def legs_of(self, request: str) -> list[str]:
        """The browser's ids for the legs to ask for this request's response, in order."""
        if (pair := self._pairs.get(request)) is None:
            return [request]
        # The browser does not keep a document that came from a worker.
        return [pair.reported, *([pair.worker] if pair.page.type == "document" else [])]

    def __call__(self, event: BrowserEvent) -> None:
        if isinstance(event, RequestBegan):
            self._began(event)
        elif isinstance(event, _Progress):
            self._went_on(event)
        else:
            self._listener(event)

    def _began(self, leg: RequestBegan) -> None:
        is_workers = leg.sender == "service_worker"
        other_side = self._unanswered.get((leg.method, leg.url, not is_workers), {})
        first = next((one for one in other_side.values() if _may_share_a_body(one, leg)), None)
        if first is None and (first := self._overtaken_by(leg)):
            self._answered_alone = None
        if first is None:
            self._await_other_leg(leg)
            self._listener(leg)
            return
        self._forget(first.id)
        page, worker = (first, leg) if is_workers else (leg, first)
        pair = self._pairs.get(first.id) or _Legs(first.id, page, worker.id, first.id)
        pair.worker = worker.id
        if is_workers and leg.method not in READ_METHODS:
            pair.reported = leg.id
        self._pairs[first.id] = self._pairs[leg.id] = pair
        pair.held_back += self._early.pop(page.id, ())
        while len(self._pairs) > _PAIRS_KEPT:
            del self._pairs[next(iter(self._pairs))]

    def _overtaken_by(self, leg: RequestBegan) -> RequestBegan | None:
        """The worker's leg that this page's leg set off, if that has been answered already."""
        early = self._answered_alone
        if early is None or leg.sender == "service_worker" or leg.type == "document":
            return None
        is_alike = (early.method, early.url) == (leg.method, leg.url) and _may_share_a_body(early, leg)
        return early if is_alike and leg.at <= early.at else None

    def _went_on(self, event: _Progress) -> None:
        if event.id in self._early or self._is_ahead_of_its_worker(event):
            self._early.setdefault(event.id, []).append(event)
            return
        pair = self._pairs.get(event.id)
        is_document_hop = pair is not None and isinstance(event, RequestRedirected) and pair.page.type == "document"
        if pair and is_document_hop and event.id == pair.page.id and pair.redirects_ahead:
            pair.redirects_ahead -= 1
            return
        if pair is None and isinstance(event, RequestAnswered) and (key := self._keys.get(event.id)):
            leg = self._unanswered[key][event.id]
            if leg.sender == "service_worker" and leg.method not in READ_METHODS:
                self._answered_alone = leg
        self._forget(event.id)
        if pair is None:
            self._listener(event)
        elif event.id != pair.reported:
            pair.reached_a_server |= isinstance(event, RequestAnswered) and event.by == "server"
            pair.held_back += [event] if event.id == pair.page.id else []
        elif isinstance(event, RequestAnswered) and pair.reached_a_server:
            self._listener(replace(event, id=pair.id, by="server"))
        else:
            self._listener(replace(event, id=pair.id))
            if isinstance(event, RequestRedirected) and is_document_hop:
                self._hand_back(pair, event)

    def _is_ahead_of_its_worker(self, event: _Progress) -> bool:
        key = self._keys.get(event.id)
        if key is None or not isinstance(event, RequestRedirected) or event.by != "service_worker":
            return False
        leg = self._unanswered[key][event.id]
        return leg.type == "document" and leg.method not in READ_METHODS and event.id not in self._pairs

    def _hand_back(self, pair: _Legs, hop: RequestRedirected) -> None:
        """The page's leg goes on to the next hop, and may be paired anew."""
        pair.redirects_ahead += hop.id != pair.page.id
        pair.reported, pair.reached_a_server = pair.page.id, False
        self._await_other_leg(replace(pair.page, method=hop.method, url=hop.url, body=hop.body))
        held_back, pair.held_back = pair.held_back, []
        for event in held_back:
            self._went_on(event)

    def _await_other_leg(self, leg: RequestBegan) -> None:
        self._forget(leg.id)
        key = self._keys[leg.id] = leg.method, leg.url, leg.sender == "service_worker"
        self._unanswered.setdefault(key, {})[leg.id] = leg

    def _forget(self, request: str) -> None:
        if key := self._keys.pop(request, None):
            del self._unanswered[key][request]
            if not self._unanswered[key]:
                del self._unanswered[key]


def _may_share_a_body(one: RequestBegan, other: RequestBegan) -> bool:
    return one.body == other.body or not one.body or not other.body
