"""The requests and socket messages of one step, from a recorder's events.

Memory is bounded, and writes come first: a long run forgets its oldest reads, and then the bodies of writes that were
accepted, long before it would lose a write.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Literal

from msgspec.structs import replace

from postcond._util.decoding import text_of
from postcond.checks.base import Needs, Scope
from postcond.effects.operations import is_mutation, with_body
from postcond.effects.polled_sockets import carries_messages, frames_in
from postcond.effects.replies import is_worth_reading, objection_to, objection_to_onward, onward_address
from postcond.evidence import Body, Network, SeenRequest, Signal
from postcond.evidence.bodies import parse_body
from postcond.live import heartbeats
from postcond.live.backends import events
from postcond.live.backends.base import Recorder
from postcond.live.concurrency import soon
from postcond.live.errors import BrowserError
from postcond.live.messages import SocketLog

MOST_READS = 5_000
MOST_WRITES = 100_000
BODY_BYTES = 32 << 20
"""How much of the bodies of accepted writes is kept. As much again is kept of those that the contract asks about, and
of the replies that it asks about."""
REPLY_SECONDS = 2.0

MAY_CHANGE_THE_PAGE = frozenset({"document", "fetch", "xhr", "script"})
"""The types of read that the page's content may wait for."""

_STREAMS = ("text/event-stream", "application/x-ndjson", "application/stream+json", "multipart/x-mixed-replace")
_ABORT_BEFORE_NAVIGATION = 0.5
_SMALL_REPLY_BYTES = 1_000
_MOST_REPLY_TEXTS = 200
_LONGEST_REPLY_TEXT = 200_000


@dataclass(slots=True, eq=False)
class Exchange:
    """One hop of a request. `started` and `ended` are when we heard of it, by the monotonic clock."""

    request: SeenRequest
    id: str
    tab: str
    started: float
    write: "Exchange | None" = None
    """The first hop, if that had a method that writes."""
    ended: float | None = None
    content_type: str = ""
    answered_by: events.Answerer | None = None
    body_bytes: int = 0
    is_reply_awaited: bool = False
    reply_text: str | None = None
    """Kept only for a journal."""


class Traffic:
    """Collects the `network` signal."""

    def __init__(self, recorder: Recorder, scope: Scope, needs: Needs, wake: Callable[[], object]) -> None:
        self.exchanges: list[Exchange] = []
        self.sockets = SocketLog(wake)
        self.tab: str | None = None
        """The id of the watched tab."""
        self._recorder = recorder
        self._rule = scope.writes.rule
        self._needs = needs
        self._wake = wake
        self._gap: str | None = None
        self._reads_gap: str | None = None
        self._pages: dict[str, str] = {}
        self._rhythms: Mapping[str, heartbeats.Rhythm] = {}
        self._open: dict[str, Exchange] = {}
        self._aborted: list[Exchange] = []
        self._reading: set[asyncio.Task[None]] = set()
        self._unread: list[Exchange] = []
        self._chains = count()
        self._reads = self._writes = self._response_bytes = 0
        self._body_bytes = {True: 0, False: 0}
        """Of the bodies kept so far, by whether the contract asks about them."""

    def note_start(self, tab: str, url: str, rhythms: Mapping[str, heartbeats.Rhythm]) -> None:
        """Take in what the first look found: the tab's address, and what was beating before the action."""
        self.tab, self._rhythms = tab, rhythms
        self._pages.setdefault(tab, url)

    def note(self, event: events.BrowserEvent) -> None:
        match event:
            case events.RequestBegan():
                self._begin(event, event.type, event.tab, None)
            case events.RequestRedirected() if hop := self._open.get(event.id):
                self._take_status(hop, event.status, event.by)
                hop.request = replace(hop.request, response=Body("none"))
                self._end(hop)
                self._begin(event, hop.request.type, hop.tab, hop.write)
            case events.RequestAnswered() if exchange := self._open.get(event.id):
                self._answered(exchange, event)
            case events.RequestEnded() if exchange := self._open.get(event.id):
                self._ended(exchange, event)
            case events.SocketMessage():
                self.sockets.note(event)
            case events.NavigationBegan():
                self._blame_navigation(event.tab)
            case events.Navigated(frame=events.TOP):
                self._pages[event.tab] = event.url

    def signal(self) -> Signal[Network]:
        self._mark_heartbeats()
        requests, sockets = [exchange.request for exchange in self.exchanges], self.sockets
        network = Network(requests, 0, sockets.messages, self._reads_gap or sockets.reads_gap)
        return Signal(network, self._gap or sockets.gap)

    async def read_responses(self) -> None:
        """Let the bodies that are being fetched come in, and ask again for those that the contract still lacks."""
        unread, self._unread = self._unread, []
        for exchange in unread:
            self._read_soon(exchange)
        if self._reading:
            await asyncio.wait(self._reading)

    async def reply_texts(self) -> list[str]:
        """The latest replies that scripts got, as far as the browser still has them."""
        latest = [one for one in self.exchanges if one.request.type in ("fetch", "xhr") and one.id not in self._open]
        for exchange in (one for one in latest[-_MOST_REPLY_TEXTS:] if one.reply_text is None):
            self._keep_text(exchange, await self._fetch_reply(exchange))
        return [one.reply_text for one in latest if one.reply_text]

    def _keep_text(self, exchange: Exchange, content: bytes | str | None) -> None:
        start = (content or "")[:_LONGEST_REPLY_TEXT]
        exchange.reply_text = start if isinstance(start, str) else text_of(start, "replace")

    def _mark_heartbeats(self) -> None:
        by_endpoint: defaultdict[str, list[Exchange]] = defaultdict(list)
        for exchange in self.exchanges if self._rhythms else ():
            if (endpoint := heartbeats.endpoint_of(exchange.request.url)) in self._rhythms:
                by_endpoint[endpoint].append(exchange)
        for endpoint, exchanges in by_endpoint.items():
            beats = [_as_beat(exchange.request) for exchange in exchanges]
            places = set(heartbeats.places_of(self._rhythms[endpoint], beats))
            # An empty body says nothing new. Any other has to be seen twice to be known for the same.
            contents = [beats[place].content for place in places]
            varies = any(contents) and (len(contents) < 2 or len(set(contents)) > 1)
            for place, exchange in enumerate(exchanges):
                request = exchange.request
                is_beat = place in places and not is_mutation(request) and not self._rule.names(request)
                if (is_beat, is_beat and varies) != (request.polling, request.varies):
                    exchange.request = replace(request, polling=is_beat, varies=is_beat and varies)

    def _begin(
        self, hop: events.RequestBegan | events.RequestRedirected, kind: str, tab: str, write: Exchange | None
    ) -> None:
        request = SeenRequest(hop.method, hop.url, "pending", type=kind, page=self._pages.get(tab), at=hop.at)
        exchange = Exchange(request, hop.id, tab, time.monotonic(), write)
        if write or request.writes:
            if self._writes >= MOST_WRITES:
                self._gap = f"only the first {MOST_WRITES:,} writes were recorded"
                return
            self._writes += 1
            exchange.write = write or exchange
            from_frame = isinstance(hop, events.RequestBegan) and hop.sender == "frame"
            chain = write.request.chain if write else next(self._chains)
            exchange.request = replace(request, chain=chain, from_frame=from_frame)
        else:
            self._make_room_for_a_read()
        self._open[hop.id] = exchange
        self.exchanges.append(exchange)
        content_type = hop.headers.get("content-type", "")
        if hop.body == b"":
            exchange.request = replace(exchange.request, body=Body("none"))
        elif "content-encoding" in hop.headers:
            pass
        elif hop.body is None:
            soon(self._read_body(exchange, content_type))
        else:
            self._set_body(exchange, hop.body, content_type)
        if exchange.write:
            self._wake()

    def _make_room_for_a_read(self) -> None:
        """Forgets half of the reads at a time, so that the work for each stays constant."""
        self._reads += 1
        if self._reads > MOST_READS:
            reads = [one for one in self.exchanges if not (one.write and one.write.request.writes)]
            forgotten = set(reads[: len(reads) - MOST_READS // 2])
            self.exchanges = [exchange for exchange in self.exchanges if exchange not in forgotten]
            self._open = {id: exchange for id, exchange in self._open.items() if exchange not in forgotten}
            self._reads = len(reads) - len(forgotten) + 1
            self._reads_gap = f"there were more than {MOST_READS:,} reads, and only the latest were kept"

    def _set_body(self, exchange: Exchange, content: bytes | str, content_type: str) -> None:
        exchange.request = with_body(exchange.request, parse_body(content, content_type))
        exchange.body_bytes = len(content)
        if carries_messages(exchange.request.url):
            exchange.request = replace(exchange.request, only_reads=True)
            self._note_messages(exchange, "sent", content)
        if exchange.request.only_reads and exchange.write is exchange:
            self._writes -= 1
            self._make_room_for_a_read()

    def _note_messages(self, carrier: Exchange, direction: Literal["sent", "received"], payload: bytes | str) -> None:
        for frame in frames_in(payload):
            message = events.SocketMessage(carrier.id, time.time(), carrier.tab, carrier.request.url, direction, frame)
            self.sockets.note(message)

    async def _read_body(self, exchange: Exchange, content_type: str) -> None:
        if content := await self._recorder.request_body(exchange.id):
            self._set_body(exchange, content, content_type)
            self._wake()

    def _take_status(self, exchange: Exchange, status: int, by: events.Answerer) -> None:
        exchange.answered_by = by
        stand_in = by if by in ("service_worker", "driver") and exchange.request.writes else None
        exchange.request = replace(exchange.request, state="answered", status=status, answered_by=stand_in)

    def _answered(self, exchange: Exchange, event: events.RequestAnswered) -> None:
        self._take_status(exchange, event.status, event.by)
        kind = exchange.content_type = event.content_type.lower()
        write = exchange.write.request if exchange.write else None
        objection = objection_to_onward(write, onward_address(event.headers)) if write else None
        exchange.request = replace(exchange.request, objection=objection) if objection else exchange.request
        # A page may never read the body of a refusal, which then never ends.
        if kind.startswith(_STREAMS) or event.length == 0 or (write and 400 <= event.status < 500 and not kind):
            exchange.ended = time.monotonic()
        elif write and not objection and self._may_count(write) and is_worth_reading(exchange.request, kind):
            # Until it has been read, the reply may yet say no.
            exchange.is_reply_awaited = True
            exchange.request = replace(exchange.request, objection=objection_to(write, exchange.request, None, kind))
        self._wake_for(exchange)

    def _may_count(self, write: SeenRequest) -> bool:
        """A heartbeat may, since one whose reply says no is not excused."""
        return write.writes and self._rule.excuse_for(write) in (None, "a heartbeat")

    def _ended(self, exchange: Exchange, event: events.RequestEnded) -> None:
        if exchange.request.status is None and event.how != "finished":
            state = "cancelled" if event.how == "cut_off" else "failed"
            exchange.request = replace(exchange.request, state=state, error=event.error)
            if event.how == "aborted":
                self._aborted = [*self._recently_aborted(), exchange]
        self._end(exchange)
        if exchange.is_reply_awaited or self._lacks_response(exchange) or _brings_messages(exchange.request):
            self._read_soon(exchange)  # now, since a navigation may discard it
        else:
            self._limit_bodies(exchange)

    def _lacks_response(self, exchange: Exchange) -> bool:
        request = exchange.request
        if request.response is not None or request.status is None or not self._needs.requests:
            return False
        first = exchange.write.request if exchange.write else request
        return any(self._needs.keeps_response(one, self._rule.urls) for one in (request, first))

    def _read_soon(self, exchange: Exchange) -> None:
        task = soon(self._read_reply(exchange))
        self._reading.add(task)
        task.add_done_callback(self._reading.discard)

    async def _fetch_reply(self, exchange: Exchange) -> bytes | str | None:
        with suppress(TimeoutError, BrowserError):
            async with asyncio.timeout(REPLY_SECONDS):
                return "" if exchange.request.status == 204 else await self._recorder.response_body(exchange.id)
        return None

    async def _read_reply(self, exchange: Exchange) -> None:
        content = await self._fetch_reply(exchange)
        if "journal" in self._needs.signals and self._writes <= _MOST_REPLY_TEXTS:
            self._keep_text(exchange, content)
        if content and _brings_messages(exchange.request):
            self._note_messages(exchange, "received", content)
        if self._lacks_response(exchange):
            if content is not None:
                self._keep_response(exchange, content)
            elif len(self._unread) < MOST_READS:
                self._unread.append(exchange)
        if exchange.is_reply_awaited and exchange.write:
            write = exchange.write.request
            is_unseen = write.from_frame or exchange.tab != self.tab
            objection = objection_to(write, exchange.request, content, exchange.content_type, is_unseen=is_unseen)
            exchange.request = replace(exchange.request, objection=objection)
            exchange.is_reply_awaited = False
        if content is not None or exchange not in self._unread:
            self._limit_bodies(exchange)
            self._wake()

    def _keep_response(self, exchange: Exchange, content: bytes | str) -> None:
        self._response_bytes += len(content)
        if self._response_bytes <= BODY_BYTES or (exchange.write and len(content) <= _SMALL_REPLY_BYTES):
            exchange.request = replace(exchange.request, response=parse_body(content, exchange.content_type))

    def _limit_bodies(self, exchange: Exchange) -> None:
        """Drops the body of a write that has ended, once the bodies before it have used up their room."""
        if write := exchange.write:
            request = write.request
            matters = not exchange.request.has_succeeded or self._needs.keeps_body(request, self._rule.urls)
            self._body_bytes[matters] += write.body_bytes
            if write.body_bytes and self._body_bytes[matters] > BODY_BYTES:
                write.request, write.body_bytes = replace(request, body=None), 0

    def _recently_aborted(self) -> list[Exchange]:
        recent = time.monotonic() - _ABORT_BEFORE_NAVIGATION
        return [exchange for exchange in self._aborted[-100:] if (exchange.ended or 0) > recent]

    def _blame_navigation(self, tab: str) -> None:
        """A page that is about to leave may abort its requests just before the browser says so."""
        for exchange in self._recently_aborted():
            if exchange.tab == tab:
                exchange.request = replace(exchange.request, state="cancelled")

    def _end(self, exchange: Exchange) -> None:
        del self._open[exchange.id]
        exchange.ended = exchange.ended or time.monotonic()
        self._wake_for(exchange)

    def _wake_for(self, exchange: Exchange) -> None:
        if exchange.request.type in MAY_CHANGE_THE_PAGE or exchange.write:
            self._wake()


def _brings_messages(request: SeenRequest) -> bool:
    return (request.method, request.status) == ("GET", 200) and carries_messages(request.url)


def _as_beat(request: SeenRequest) -> heartbeats.Beat:
    value = request.body.value if request.body else None
    signature = request.method, *(sorted(value) if isinstance(value, dict) else ())
    says_no = request.objection is not None and request.objection.kind != "unread"
    has_failed = says_no or request.state == "failed" or (request.status or 0) >= 400
    return heartbeats.Beat(request.at or 0, signature, str(value or ""), not request.writes, has_failed)
