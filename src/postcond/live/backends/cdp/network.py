"""Requests and socket messages, from the Network domain of any number of sessions."""

import asyncio
import base64
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from postcond.live.backends.base import Message
from postcond.live.backends.cdp.session import GONE, Session
from postcond.live.backends.events import (
    Answerer,
    Listener,
    RequestBegan,
    RequestEnded,
    RequestRedirected,
    Sender,
    SocketMessage,
    answered,
)
from postcond.live.concurrency import attempt
from postcond.live.errors import BrowserError

MOST_INLINE_BYTES = 1 << 20

_BODIES_KEPT = 10_000
_REPLY_BUFFER_BYTES = 64 << 20
_OUTLIVING = ("shared_worker", "service_worker")
_TEXT, _BINARY = 1, 2


@dataclass
class Origin:
    """Whose events a session carries."""

    tab: str
    sender: Sender
    top: str
    """The protocol's id for the session's own frame or worker."""
    is_covered: bool = False
    """What began here before the session listened is reported by other means."""
    is_navigating: bool = False


@dataclass
class _Open:
    session: Session
    origin: Origin
    loader: str
    is_document: bool
    is_worker_script: bool = False
    is_cached: bool = False
    unread: int | None = None
    """How many bytes of the response are still to come, where its length was stated."""


class CdpNetwork:
    """Turns the protocol's network events into ours.

    A request can begin in one session and end in another, as a frame's document or a worker's script does, so one
    table serves them all.
    """

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._open: dict[str, _Open] = {}
        self._sessions: dict[str, Session] = {}
        self._of_shared_workers: set[Session] = set()
        self._sockets: dict[str, str] = {}
        self._started = time.monotonic()
        self._epoch: float | None = None

    def listen(self, session: Session, origin: Origin) -> None:
        if origin.sender == "shared_worker":
            self._of_shared_workers.add(session)
            # That is how its end is told.
            session.on("Inspector.targetCrashed", lambda _: self._cut_off(lambda request: request.session is session))
        session.on("Network.requestWillBeSent", lambda event: self._sent(session, origin, event))
        session.on("Network.requestServedFromCache", self._cached)
        session.on("Network.responseReceived", lambda event: self._answered(session, event))
        session.on("Network.responseReceivedExtraInfo", self._headers_arrived)
        session.on("Network.dataReceived", self._received)
        session.on("Network.loadingFinished", self._finished)
        session.on("Network.loadingFailed", self._failed)
        session.on("Network.webSocketCreated", lambda event: self._sockets.update({event["requestId"]: event["url"]}))
        session.on("Network.webSocketClosed", lambda event: self._sockets.pop(event["requestId"], None))
        session.on("Network.webSocketFrameSent", lambda event: self._socket_message(origin, "sent", event))
        session.on("Network.webSocketFrameReceived", lambda event: self._socket_message(origin, "received", event))
        session.on(GONE, lambda _: self._cut_off(lambda request: request.session is session))

    def document_replaced(self, tab: str, loader: str) -> None:
        """The old document's requests end without an event."""
        self._cut_off(
            lambda one: one.origin.tab == tab and one.origin.sender not in _OUTLIVING and one.loader != loader
        )

    def has_heard(self, request: str) -> bool:
        return request in self._sessions

    def begin_unheard(self, session: Session, origin: Origin, request: str, sent: Message) -> None:
        """Report a worker's request that was found by other means, unless it has been heard meanwhile."""
        if not self.has_heard(request):
            self._note(request, _Open(session, origin, "", False))
            self._listener(RequestBegan(request, time.time(), origin.tab, "worker", "fetch", *hop_of(sent)))

    async def content(
        self, method: str, request: str, key: str, others: Sequence[Session], seconds: float
    ) -> bytes | str | None:
        """A body, from the request's own session or else from one of the others."""
        own = self._sessions.get(request)
        # Asking a shared worker that has just ended for a response crashes the whole browser.
        is_barred = own in self._of_shared_workers and method == "Network.getResponseBody"
        for session in dict.fromkeys([*([] if is_barred else [own]), *others]) if own else ():
            with suppress(BrowserError, TimeoutError):
                async with asyncio.timeout(seconds):
                    return content_of(await session.send(method, requestId=request), key)
        return None

    def _note(self, request: str, state: _Open) -> None:
        self._open[request], self._sessions[request] = state, state.session
        if len(self._sessions) > _BODIES_KEPT:
            del self._sessions[next(iter(self._sessions))]

    def _at(self, event: Message) -> float:
        """The wall time of an event. Most carry only the browser's monotonic time, and some carry both."""
        stamp = float(event["timestamp"])
        if "wallTime" in event:
            self._epoch = event["wallTime"] - stamp
        if self._epoch is not None:
            return self._epoch + stamp
        # A browser on this machine shares our monotonic clock.
        now = time.monotonic()
        return time.time() - (now - stamp if self._started <= stamp <= now else 0)

    def _sent(self, session: Session, origin: Origin, event: Message) -> None:
        request, sent, at = event["requestId"], event["request"], self._at(event)
        hop, redirect = hop_of(sent), event.get("redirectResponse")
        if known := self._open.get(request):
            if redirect:
                self._listener(RequestRedirected(request, at, redirect["status"], *hop, _answerer(redirect, known)))
                known.is_cached = False
        elif sent["url"].startswith("http") and not (redirect and origin.is_covered):
            kind = event.get("type", "other").lower()
            # A worker's script is a request with the worker's id. Its end is told to the worker's own session, which
            # may come too late, or be nobody's. So that one is over once its headers have arrived.
            is_worker_script = kind == "script" and "." not in request
            self._note(request, _Open(session, origin, event["loaderId"], kind == "document", is_worker_script))
            is_framed = origin.sender == "page" and event.get("frameId", origin.top) != origin.top
            sender = "frame" if is_framed else origin.sender
            self._listener(RequestBegan(request, at, origin.tab, sender, kind, *hop, kind == "ping" or None))

    def _headers_arrived(self, event: Message) -> None:
        request, status = self._open.get(event["requestId"]), event["statusCode"]
        if request and request.is_worker_script and not 300 <= status < 400:
            self._script_arrived(event["requestId"], status, lowered(event["headers"]), "server")

    def worker_runs(self, worker: str) -> None:
        """A worker answers, so it has its script. If nothing was heard of that, it came from a cache."""
        if worker in self._open:
            self._script_arrived(worker, 200, {}, "cache")

    def _script_arrived(self, request: str, status: int, headers: Mapping[str, str], by: Answerer) -> None:
        del self._open[request]
        self._listener(answered(request, time.time(), status, headers, by))
        self._listener(RequestEnded(request, time.time(), "finished"))

    def _cached(self, event: Message) -> None:
        if request := self._open.get(event["requestId"]):
            request.is_cached = True

    def _answered(self, session: Session, event: Message) -> None:
        if request := self._open.get(event["requestId"]):
            request.session = self._sessions[event["requestId"]] = session
            response = event["response"]
            headers, by = lowered(response["headers"]), _answerer(response, request)
            answer = answered(event["requestId"], self._at(event), response["status"], headers, by)
            request.unread = answer.length
            self._listener(answer)

    def _received(self, event: Message) -> None:
        # A response that the page never reads may never be reported as finished.
        if (request := self._open.get(event["requestId"])) and request.unread:
            request.unread -= event["dataLength"]
            if request.unread <= 0:
                self._finished(event)

    def _finished(self, event: Message) -> None:
        if self._open.pop(event["requestId"], None):
            self._listener(RequestEnded(event["requestId"], self._at(event), "finished"))

    def _failed(self, event: Message) -> None:
        if request := self._open.pop(event["requestId"], None):
            error = event["errorText"] or event.get("blockedReason", "no answer")
            how: Literal["failed", "aborted", "cut_off"] = "failed"
            if event.get("canceled"):
                how = "cut_off" if request.origin.is_navigating or request.is_document else "aborted"
            self._listener(RequestEnded(event["requestId"], self._at(event), how, error))

    def _cut_off(self, is_affected: Callable[[_Open], bool]) -> None:
        for request in [request for request, state in self._open.items() if is_affected(state)]:
            del self._open[request]
            self._listener(RequestEnded(request, time.time(), "cut_off"))

    def _socket_message(self, origin: Origin, direction: Literal["sent", "received"], event: Message) -> None:
        socket, frame = event["requestId"], event["response"]
        if frame["opcode"] in (_TEXT, _BINARY) and (socket in self._sockets or not origin.is_covered):
            content = frame["payloadData"] if frame["opcode"] == _TEXT else base64.b64decode(frame["payloadData"])
            url = self._sockets.get(socket)
            self._listener(SocketMessage(socket, self._at(event), origin.tab, url, direction, content))


async def keep_replies(session: Session) -> None:
    """Have the browser keep a response that the page never reads, and one whose document or tab goes at once."""
    await attempt(session.send("Network.configureDurableMessages", maxTotalBufferSize=_REPLY_BUFFER_BYTES))


def content_of(reply: Message | None, key: str) -> bytes | str | None:
    """A body from a reply that may have encoded it."""
    if reply is None:
        return None
    return base64.b64decode(reply[key]) if reply.get("base64Encoded") else str(reply[key])


def _answerer(response: Message, request: _Open) -> Answerer:
    if response.get("fromServiceWorker"):
        return "service_worker"
    if request.is_cached or response.get("fromDiskCache") or response.get("fromPrefetchCache"):
        return "cache"
    # An answer that a driver made up came over no connection.
    return "server" if response.get("remoteIPAddress") or response.get("connectionId") else "driver"


def hop_of(sent: Message) -> tuple[str, str, dict[str, str], bytes | None]:
    """A request's method, address, headers and body."""
    return sent["method"], sent["url"], lowered(sent["headers"]), _inline_body(sent)


def _inline_body(sent: Message) -> bytes | None:
    if not sent.get("hasPostData"):
        return b""
    entries = sent.get("postDataEntries", ())
    is_whole = entries and all("bytes" in entry for entry in entries)
    return b"".join(base64.b64decode(entry["bytes"]) for entry in entries) if is_whole else None


def lowered(headers: Mapping[str, str]) -> dict[str, str]:
    """Headers by lower-case name."""
    return {name.lower(): value for name, value in headers.items()}
