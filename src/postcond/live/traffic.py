"""The requests and socket messages of one step, from a recorder's events."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from postcond.checks.base import Needs, Scope
from postcond.effects.writes import show_request
from postcond.evidence import Body, Network, SeenRequest, Signal
from postcond.evidence.bodies import graphql_operation, parse_body
from postcond.evidence.verdict import FAILED
from postcond.live import polling
from postcond.live.backends import events
from postcond.live.backends.base import Recorder
from postcond.live.settling import Transit
from postcond.live.tasks import soon

MOST_REQUESTS = 5_000

_AWAITED_READS = frozenset({"document", "fetch", "xhr", "script"})
_STREAMS = ("text/event-stream", "application/x-ndjson", "application/stream+json", "multipart/x-mixed-replace")
_ABORT_BEFORE_NAVIGATION = 0.5


@dataclass
class Exchange:
    """One hop of a request. `started` and `ended` are when we heard of it, by the monotonic clock."""

    request: SeenRequest
    id: str
    started: float
    wall_time: float
    ended: float | None = None
    content_type: str = ""
    answered_by: events.Answerer | None = None
    is_aborted: bool = False

    @property
    def signature(self) -> tuple[Any, ...]:
        value = self.request.body.value if self.request.body else None
        return self.request.method, *(sorted(value) if isinstance(value, dict) else ())


class Traffic:
    """Collects the `network` signal, and tells settling which requests may be awaited."""

    def __init__(self, recorder: Recorder, scope: Scope, needs: Needs, wake: Callable[[], object]) -> None:
        self.exchanges: list[Exchange] = []
        self._recorder = recorder
        self._scope = scope
        self._needs = needs
        self._wake = wake
        self._gap: str | None = None
        self._pages: dict[str, str] = {}
        self._earlier: Mapping[str, Sequence[float]] = {}
        self._open: dict[str, Exchange] = {}
        self._socket_messages = 0
        self._reads_responses = any(pattern.response is not None for pattern in needs.requests)

    def note_start(self, tab: str, url: str, earlier: Mapping[str, Sequence[float]]) -> None:
        """Take in what the first look found: the tab's address, and when each endpoint was fetched before."""
        self._pages.setdefault(tab, url)
        self._earlier = earlier

    def note(self, event: events.BrowserEvent) -> None:
        match event:
            case events.RequestBegan():
                self._begin(event, event.type, self._pages.get(event.tab))
            case events.RequestRedirected() if hop := self._open.get(event.id):
                hop.request = replace(hop.request, state="answered", status=event.status, response=Body("none"))
                self._end(hop)
                self._begin(event, hop.request.type, hop.request.page)
            case events.RequestAnswered() if exchange := self._open.get(event.id):
                self._answered(exchange, event)
            case events.RequestEnded() if exchange := self._open.get(event.id):
                self._ended(exchange, event)
            case events.SocketMessage(direction="sent"):
                self._socket_messages += 1
            case events.NavigationBegan():
                self._blame_navigation()
            case events.Navigated(frame=events.TOP):
                self._pages[event.tab] = event.url

    def signal(self) -> Signal[Network]:
        polls = polling.polls(self._earlier, (self._beat(exchange) for exchange in self.exchanges))
        for exchange in self.exchanges if self._earlier else ():
            is_poll = (polling.endpoint_of(exchange.request.url), exchange.signature) in polls
            is_poll = is_poll and graphql_operation(exchange.request.body) != "mutation"
            is_poll = is_poll and not self._is_named(exchange.request)
            if is_poll != exchange.request.polling:
                exchange.request = replace(exchange.request, polling=is_poll)
        return Signal(Network([exchange.request for exchange in self.exchanges], self._socket_messages), self._gap)

    def transits(self, scope: Scope) -> list[Transit]:
        """The writes, and the reads that could change the page. Call `signal` first, which marks the polls."""
        found = []
        for exchange in self.exchanges:
            request = exchange.request
            is_write = scope.writes.is_write(request)
            if is_write or (self._needs.rests_on_absence and _may_change_the_page(request, scope)):
                shown = show_request(request) if exchange.ended is None else ""
                key = None if is_write else (request.url, str(request.body))
                is_answered = request.status is not None
                found.append(Transit(shown, is_write, exchange.started, exchange.ended, is_answered, key))
        return found

    async def read_responses(self) -> None:
        """Fetch the bodies that the contract needs, and that were not to be had when their requests ended."""
        for exchange in self.exchanges if self._reads_responses else ():
            await self._read_response(exchange)

    def _is_named(self, request: SeenRequest) -> bool:
        naming = (pattern for pattern in self._scope.asked.requests if pattern.url is not None)
        return any(pattern.is_about(request, self._scope.urls) is not FAILED for pattern in naming)

    def _beat(self, exchange: Exchange) -> polling.Beat:
        request = exchange.request
        return polling.Beat(
            polling.endpoint_of(request.url), exchange.signature, not request.writes, exchange.wall_time
        )

    def _begin(self, hop: events.RequestBegan | events.RequestRedirected, kind: str, page: str | None) -> None:
        if len(self.exchanges) >= MOST_REQUESTS:
            self._gap = f"only the first {MOST_REQUESTS} requests were recorded"
            return
        request = SeenRequest(hop.method, hop.url, "pending", type=kind, page=page)
        exchange = self._open[hop.id] = Exchange(request, hop.id, time.monotonic(), hop.at)
        self.exchanges.append(exchange)
        content_type = hop.headers.get("content-type", "")
        if hop.body == b"":
            exchange.request = replace(request, body=Body("none"))
        elif "content-encoding" in hop.headers:
            pass
        elif hop.body is None:
            soon(self._read_body(exchange, content_type))
        else:
            self._set_body(exchange, hop.body, content_type)

    def _set_body(self, exchange: Exchange, content: bytes | str, content_type: str) -> None:
        body = parse_body(content, content_type)
        exchange.request = replace(exchange.request, body=body, only_reads=graphql_operation(body) == "query")

    async def _read_body(self, exchange: Exchange, content_type: str) -> None:
        if content := await self._recorder.request_body(exchange.id):
            self._set_body(exchange, content, content_type)
            self._wake()

    async def _read_response(self, exchange: Exchange) -> None:
        request = exchange.request
        is_unread = request.response is None and request.status is not None and exchange.ended is not None
        if is_unread and self._needs.keeps_response(request, self._scope.urls):
            content = "" if request.status == 204 else await self._recorder.response_body(exchange.id)
            if content is not None:
                exchange.request = replace(exchange.request, response=parse_body(content, exchange.content_type))
                self._wake()

    def _answered(self, exchange: Exchange, event: events.RequestAnswered) -> None:
        exchange.request = replace(exchange.request, state="answered", status=event.status)
        exchange.content_type, exchange.answered_by = event.content_type, event.by
        if event.content_type.startswith(_STREAMS) or event.length == 0:
            exchange.ended = time.monotonic()
        self._wake_for(exchange)

    def _ended(self, exchange: Exchange, event: events.RequestEnded) -> None:
        if exchange.request.status is None and event.how != "finished":
            state = "cancelled" if event.how == "cut_off" else "failed"
            exchange.request = replace(exchange.request, state=state, error=event.error)
            exchange.is_aborted = event.how == "aborted"
        self._end(exchange)
        if event.how == "finished" and self._reads_responses:
            # Now, since a navigation would discard it.
            soon(self._read_response(exchange))

    def _blame_navigation(self) -> None:
        """A page that is about to leave may abort its requests just before the browser says so."""
        recent = time.monotonic() - _ABORT_BEFORE_NAVIGATION
        for exchange in self.exchanges:
            if exchange.is_aborted and (exchange.ended or 0) > recent:
                exchange.request = replace(exchange.request, state="cancelled")

    def _end(self, exchange: Exchange) -> None:
        del self._open[exchange.id]
        exchange.ended = exchange.ended or time.monotonic()
        self._wake_for(exchange)

    def _wake_for(self, exchange: Exchange) -> None:
        if exchange.request.type in _AWAITED_READS or exchange.request.writes:
            self._wake()


def _may_change_the_page(request: SeenRequest, scope: Scope) -> bool:
    if request.type not in _AWAITED_READS or request.writes or request.polling:
        return False
    return scope.writes.is_same_site(request) and not scope.writes.is_ignored(request)
