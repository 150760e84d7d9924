"""A request that a service worker passes on is one request, though the browser reports two legs.

The legs are matched by method, address and body, while the page's is still unanswered. Both are then reported under
the id of the one that was heard first. Of a write, the worker's leg is reported, since that is the one that a server
answers, whatever the worker tells the page. Of a read, the page's leg is, since that is what the page goes on to show.
"""

from dataclasses import dataclass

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


@dataclass
class _Legs:
    id: str
    reported: str
    """The leg whose events count."""
    reached_a_server: bool = False


class OneLeg:
    """A listener that hands each request on once."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._unanswered: dict[tuple[str, str, bool], dict[str, RequestBegan]] = {}
        self._keys: dict[str, tuple[str, str, bool]] = {}
        self._pairs: dict[str, _Legs] = {}

    def leg_of(self, request: str) -> str:
        """The browser's id for the leg that is reported under this one."""
        return self._pairs[request].reported if request in self._pairs else request

    def __call__(self, event: BrowserEvent) -> None:
        if isinstance(event, RequestBegan):
            self._began(event)
        elif isinstance(event, RequestRedirected | RequestAnswered | RequestEnded):
            self._went_on(event)
        else:
            self._listener(event)

    def _began(self, leg: RequestBegan) -> None:
        is_workers = leg.sender == "service_worker"
        key = leg.method, leg.url, is_workers
        other_side = self._unanswered.get((leg.method, leg.url, not is_workers), {})
        first = next((one for one in other_side.values() if _may_share_a_body(one, leg)), None)
        if first is None:
            self._keys[leg.id] = key
            self._unanswered.setdefault(key, {})[leg.id] = leg
            self._listener(leg)
            return
        self._forget(first.id)
        is_second_reported = is_workers and leg.method not in READ_METHODS
        self._pairs[first.id] = self._pairs[leg.id] = _Legs(first.id, leg.id if is_second_reported else first.id)
        while len(self._pairs) > _PAIRS_KEPT:
            del self._pairs[next(iter(self._pairs))]

    def _went_on(self, event: RequestRedirected | RequestAnswered | RequestEnded) -> None:
        self._forget(event.id)
        if (pair := self._pairs.get(event.id)) is None:
            self._listener(event)
        elif event.id != pair.reported:
            pair.reached_a_server |= isinstance(event, RequestAnswered) and event.by == "server"
        elif isinstance(event, RequestAnswered) and pair.reached_a_server:
            self._listener(replace(event, id=pair.id, by="server"))
        else:
            self._listener(replace(event, id=pair.id))

    def _forget(self, request: str) -> None:
        if key := self._keys.pop(request, None):
            del self._unanswered[key][request]
            if not self._unanswered[key]:
                del self._unanswered[key]


def _may_share_a_body(one: RequestBegan, other: RequestBegan) -> bool:
    return one.body == other.body or not one.body or not other.body
