"""The requests of one step, from the protocol's network events."""

import base64
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec.structs import replace

from postcond.checks.base import Needs, Scope
from postcond.effects.writes import show_request
from postcond.evidence import Body, Network, SeenRequest, Signal
from postcond.evidence.bodies import graphql_operation, parse_body
from postcond.evidence.verdict import FAILED
from postcond.live import polling
from postcond.live.session import Child, Message, Session, attempt

MOST_REQUESTS = 5_000
MOST_INLINE_BYTES = 1 << 20

_AWAITED_READS = frozenset({"document", "fetch", "xhr", "script"})
_STREAMS = ("text/event-stream", "application/x-ndjson", "application/stream+json", "multipart/x-mixed-replace")
_ABORTED = "net::ERR_ABORTED"
_ABORT_BEFORE_NAVIGATION = 0.5
_REPEATS_OF_A_POLL = 3


@dataclass
class Exchange:
    request: SeenRequest
    id: str
    session: Session
    loader: str
    started: float
    wall_time: float
    ended: float | None = None
    content_type: str = ""
    unread: int | None = None
    """How many bytes of the response are still to come, where its length was stated."""
    source: str | None = None

    @property
    def signature(self) -> tuple[Any, ...]:
        value = self.request.body.value if self.request.body else None
        return self.request.method, *(sorted(value) if isinstance(value, dict) else ())


class Activity(NamedTuple):
    write: str | None = None
    read: str | None = None
    quiet_since: float = 0
    """When the last request that was waited for ended."""
    read_expires: float | None = None


class Traffic:
    def __init__(self, scope: Scope, needs: Needs, wake: Callable[[], object]) -> None:
        self.exchanges: list[Exchange] = []
        self.gap: str | None = None
        self.page: str | None = None
        self.earlier: Mapping[str, Sequence[float]] = {}
        self._scope = scope
        self._wake = wake
        self._open: dict[str, Exchange] = {}
        self._unheard_workers: set[str] = set()
        self._socket_messages = 0
        self._is_navigating = False
        self._needs = needs
        self._reads_responses = any(pattern.response is not None for pattern in needs.requests)

    async def follow(self, session: Session) -> None:
        if isinstance(session, Child) and session.is_new and session.target["type"] == "worker":
            # Any client may resume a paused worker, and Playwright does. Its script is read before it runs, in a
            # request with the worker's own id: only having heard that shows that nothing was missed.
            self._unheard_workers.add(session.target["targetId"])
            for event in ("Network.responseReceived", "Network.dataReceived"):
                session.on(event, self._worker_heard)
        session.on("Network.loadingFailed", self._worker_heard)
        session.on("Network.requestWillBeSent", lambda event: self._sent(session, event))
        session.on("Network.requestServedFromCache", self._cached)
        session.on("Network.responseReceived", self._answered)
        session.on("Network.dataReceived", self._received)
        session.on("Network.loadingFinished", self._finished)
        session.on("Network.loadingFailed", self._failed)
        session.on("Network.webSocketFrameSent", self._socket_message)
        session.on("gone", lambda _: self._cancel(lambda exchange: exchange.session is session))
        await session.send("Network.enable", maxPostDataSize=MOST_INLINE_BYTES)

    def navigation_began(self) -> None:
        self._is_navigating = True
        recent = time.monotonic() - _ABORT_BEFORE_NAVIGATION
        for exchange in self.exchanges:
            if exchange.request.error == _ABORTED and (exchange.ended or 0) > recent:
                exchange.request = replace(exchange.request, state="cancelled")

    def navigation_ended(self, frame: Message | None) -> None:
        self._is_navigating = False
        if frame:
            self.page = frame["url"]
            # The old document's requests end without an event.
            self._cancel(lambda exchange: exchange.loader != frame["loaderId"])

    def network(self) -> Signal[Network]:
        polls = polling.polls(self.earlier, (self._beat(exchange) for exchange in self.exchanges))
        for exchange in self.exchanges if self.earlier else ():
            is_poll = (polling.endpoint_of(exchange.request.url), exchange.signature) in polls
            is_poll = is_poll and graphql_operation(exchange.request.body) != "mutation"
            is_poll = is_poll and not self._is_named(exchange.request)
            if is_poll != exchange.request.polling:
                exchange.request = replace(exchange.request, polling=is_poll)
        gap = self.gap or ("a worker started before it could be watched" if self._unheard_workers else None)
        return Signal(Network([exchange.request for exchange in self.exchanges], self._socket_messages), gap)

    def activity(self, scope: Scope, now: float, long_poll: float, awaits_reads: bool) -> Activity:
        """What holds the verdict back. Call `network` first, which marks the polls."""
        write = read = expires = None
        quiet_since = 0.0
        repeats: Counter[tuple[Any, ...]] = Counter()
        for exchange in self.exchanges:
            request = exchange.request
            limit = exchange.started + long_poll
            if scope.writes.is_write(request):
                # Once a write is answered, a body that goes on and on is a stream.
                if exchange.ended is None and (request.status is None or now < limit):
                    write = f"a write is still in flight: {show_request(request)}"
                    expires = expires if request.status is None else limit
            elif awaits_reads and self._is_awaited_read(request, scope):
                key = (request.url, str(request.body))
                repeats[key] += 1
                if repeats[key] > _REPEATS_OF_A_POLL or (exchange.ended or now) >= limit:
                    continue
                if exchange.ended is None:
                    read, expires = f"a read is still in flight: {show_request(request)}", limit
            else:
                continue
            quiet_since = max(quiet_since, exchange.ended or 0)
        return Activity(write, read, quiet_since, expires)

    async def read_responses(self) -> None:
        for exchange in self.exchanges if self._reads_responses else ():
            await self._read_response(exchange)

    async def content_of(self, exchange: Exchange) -> bytes | str | None:
        reply = await attempt(exchange.session.send("Network.getResponseBody", requestId=exchange.id))
        return None if reply is None else base64.b64decode(reply["body"]) if reply["base64Encoded"] else reply["body"]

    def _is_awaited_read(self, request: SeenRequest, scope: Scope) -> bool:
        if request.type not in _AWAITED_READS or request.writes or request.polling:
            return False
        return scope.writes.is_same_site(request) and not scope.writes.is_ignored(request)

    def _is_named(self, request: SeenRequest) -> bool:
        naming = (pattern for pattern in self._scope.asked.requests if pattern.url is not None)
        return any(pattern.is_about(request, self._scope.urls) is not FAILED for pattern in naming)

    def _beat(self, exchange: Exchange) -> polling.Beat:
        request = exchange.request
        return polling.Beat(
            polling.endpoint_of(request.url), exchange.signature, not request.writes, exchange.wall_time
        )

    def _sent(self, session: Session, event: Message) -> None:
        if (previous := self._open.get(event["requestId"])) and "redirectResponse" in event:
            status = event["redirectResponse"]["status"]
            previous.request = replace(previous.request, state="answered", status=status, response=Body("none"))
            self._end(previous)
        elif previous:
            return
        sent = event["request"]
        if not sent["url"].startswith("http"):
            return
        if len(self.exchanges) >= MOST_REQUESTS:
            self.gap = f"only the first {MOST_REQUESTS} requests were recorded"
            return
        request = SeenRequest(
            sent["method"], sent["url"], "pending", type=event.get("type", "other").lower(), page=self.page
        )
        exchange = Exchange(
            request, event["requestId"], session, event["loaderId"], time.monotonic(), event["wallTime"]
        )
        self.exchanges.append(exchange)
        self._open[exchange.id] = exchange
        headers = _lowered(sent["headers"])
        entries = sent.get("postDataEntries", ())
        if not sent.get("hasPostData"):
            exchange.request = replace(request, body=Body("none"))
        elif "content-encoding" in headers:
            pass
        elif entries and all("bytes" in entry for entry in entries):
            self._set_body(exchange, b"".join(base64.b64decode(entry["bytes"]) for entry in entries), headers)
        else:
            session.soon(self._read_body(exchange, headers))

    def _set_body(self, exchange: Exchange, content: bytes | str, headers: Mapping[str, str]) -> None:
        body = parse_body(content, headers.get("content-type", ""))
        exchange.request = replace(exchange.request, body=body, only_reads=graphql_operation(body) == "query")

    async def _read_body(self, exchange: Exchange, headers: Mapping[str, str]) -> None:
        reply = await exchange.session.send("Network.getRequestPostData", requestId=exchange.id)
        content = base64.b64decode(reply["postData"]) if reply.get("base64Encoded") else reply["postData"]
        if content:
            self._set_body(exchange, content, headers)
            self._wake()

    async def _read_response(self, exchange: Exchange) -> None:
        request = exchange.request
        if request.response is None and request.status is not None and exchange.ended is not None:
            wanted = self._needs.keeps_response(request, self._scope.urls)
            content = ("" if request.status == 204 else await self.content_of(exchange)) if wanted else None
            if content is not None:
                exchange.request = replace(exchange.request, response=parse_body(content, exchange.content_type))
                self._wake()

    def _worker_heard(self, event: Message) -> None:
        if event["requestId"] in self._unheard_workers:
            self._unheard_workers.remove(event["requestId"])
            self._wake()

    def _cached(self, event: Message) -> None:
        if exchange := self._open.get(event["requestId"]):
            exchange.source = "cache"

    def _answered(self, event: Message) -> None:
        if exchange := self._open.get(event["requestId"]):
            response = event["response"]
            headers = _lowered(response["headers"])
            exchange.request = replace(exchange.request, state="answered", status=response["status"])
            exchange.content_type = headers.get("content-type", "")
            if response.get("fromServiceWorker"):
                exchange.source = "service_worker"
            if headers.get("content-length", "").isdecimal() and "content-encoding" not in headers:
                exchange.unread = int(headers["content-length"])
            if exchange.content_type.startswith(_STREAMS) or exchange.unread == 0:
                exchange.ended = time.monotonic()
            self._wake_for(exchange)

    def _received(self, event: Message) -> None:
        # A response that the page never reads may never be reported as finished.
        if (exchange := self._open.get(event["requestId"])) and exchange.unread:
            exchange.unread -= event["dataLength"]
            if exchange.unread <= 0:
                exchange.ended = time.monotonic()
                self._wake_for(exchange)

    def _finished(self, event: Message) -> None:
        if exchange := self._open.get(event["requestId"]):
            self._end(exchange)
            if self._reads_responses:
                # Now, since a navigation would discard it.
                exchange.session.soon(self._read_response(exchange))

    def _failed(self, event: Message) -> None:
        if exchange := self._open.get(event["requestId"]):
            request = exchange.request
            if request.status is None:
                by_navigation = event.get("canceled") and (self._is_navigating or request.type == "document")
                error = event["errorText"] or event.get("blockedReason", "no answer")
                exchange.request = replace(request, state="cancelled" if by_navigation else "failed", error=error)
            self._end(exchange)

    def _cancel(self, is_affected: Callable[[Exchange], bool]) -> None:
        for exchange in [exchange for exchange in self._open.values() if is_affected(exchange)]:
            if exchange.request.status is None:
                exchange.request = replace(exchange.request, state="cancelled")
            self._end(exchange)

    def _end(self, exchange: Exchange) -> None:
        del self._open[exchange.id]
        exchange.ended = exchange.ended or time.monotonic()
        self._wake_for(exchange)

    def _wake_for(self, exchange: Exchange) -> None:
        if exchange.request.type in _AWAITED_READS or exchange.request.writes:
            self._wake()

    def _socket_message(self, _: Message) -> None:
        self._socket_messages += 1


def _lowered(headers: Mapping[str, str]) -> dict[str, str]:
    return {name.lower(): value for name, value in headers.items()}
