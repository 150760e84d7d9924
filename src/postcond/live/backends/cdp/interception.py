"""Requests that the Network domain does not report, caught on their way out by the Fetch domain.

There are two kinds. A document's session is detached before its `pagehide` handlers run. And a new worker runs as
soon as any client resumes it, which can be before our Network.enable has reached it.

An intercepted request waits for us. So interception is on only around those moments, and never over a sync Playwright
page, whose caller may be asleep.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable

from postcond.live.backends.base import Message
from postcond.live.backends.cdp.network import CdpNetwork, Origin, hop_of, lowered
from postcond.live.backends.cdp.session import Session
from postcond.live.backends.events import Listener, RequestBegan, RequestEnded, answered
from postcond.live.concurrency import attempt, soon, wait_for

_PATTERNS = [{"resourceType": kind} for kind in ("XHR", "Fetch", "Ping")]
_WORKER_SECONDS = 0.5
_ANSWER_SECONDS = 5.0
_STRAGGLER_SECONDS = 0.3


def is_on(enabling: "asyncio.Task[Message | None]") -> bool:
    """Whether the task that `Interception.begin` gave has succeeded by now."""
    return enabling.done() and not enabling.exception() and enabling.result() is not None


class Interception:
    """Of one frame's session, which also covers the frame's dedicated workers."""

    def __init__(self, session: Session, origin: Origin, network: CdpNetwork, listener: Listener) -> None:
        self._session = session
        self._origin = origin
        self._network = network
        self._listener = listener
        self._users = 0
        self._enabling: asyncio.Task[Message | None] | None = None
        self._workers: set[asyncio.Event] = set()
        self._answers: dict[str, asyncio.Event] = {}
        session.on("Fetch.requestPaused", lambda event: soon(self._paused(event)))

    def begin(self) -> "asyncio.Task[Message | None]":
        """Switch it on, until `end` is called as often. The task gives None if the browser refused."""
        self._users += 1
        self._enabling = self._enabling or soon(attempt(self._session.send("Fetch.enable", patterns=_PATTERNS)))
        return self._enabling

    async def end(self, seconds: float = _STRAGGLER_SECONDS) -> None:
        """Switch it off, once what was sent just now has had time to get here."""
        await asyncio.sleep(seconds)
        self._users -= 1
        if not self._users:
            self._enabling = None
            await attempt(self._session.send("Fetch.disable"))

    async def around_worker(self, start: Callable[[], Awaitable[object]]) -> bool:
        """Start a paused worker, and catch what it sends until it is heard. False if that could not be done."""
        is_heard = asyncio.Event()
        self._workers.add(is_heard)
        enabling = self.begin()
        try:
            await asyncio.wait([enabling], timeout=_WORKER_SECONDS)
            was_on = is_on(enabling)
            await start()
            return was_on
        finally:
            is_heard.set()
            await self.end()
            self._workers.discard(is_heard)

    async def _paused(self, event: Message) -> None:
        job, request = event["requestId"], event.get("networkId")
        if "responseStatusCode" in event or "responseErrorReason" in event:
            self._answered(job, event)
        elif "redirectedRequestId" in event or event["request"]["method"] == "OPTIONS":
            pass
        elif request is None:
            return await self._follow_alone(job, event)
        elif self._workers and not self._network.has_heard(request):
            # Held until the worker is heard, so that its session reports the rest.
            for is_heard in tuple(self._workers):
                await wait_for(is_heard, _WORKER_SECONDS)
            self._network.begin_unheard(self._session, self._origin, request, event["request"])
        await self._session.send("Fetch.continueRequest", requestId=job)
        return None

    async def _follow_alone(self, job: str, event: Message) -> None:
        """No session will report this request, so its answer is intercepted too."""
        kind, origin = "ping" if event["resourceType"] == "Ping" else "fetch", self._origin
        hop = hop_of(event["request"])
        self._listener(RequestBegan(self._id(job), time.time(), origin.tab, origin.sender, kind, *hop, True))
        is_answered = self._answers[job] = asyncio.Event()
        self.begin()
        try:
            await self._session.send("Fetch.continueRequest", requestId=job, interceptResponse=True)
            await wait_for(is_answered, _ANSWER_SECONDS)
        finally:
            if self._answers.pop(job, None):
                self._listener(RequestEnded(self._id(job), time.time(), "cut_off"))
            await self.end()

    def _answered(self, job: str, event: Message) -> None:
        if is_answered := self._answers.pop(job, None):
            is_answered.set()
            request, now, error = self._id(job), time.time(), event.get("responseErrorReason")
            if not error:
                headers = lowered({one["name"]: one["value"] for one in event.get("responseHeaders", ())})
                self._listener(answered(request, now, event["responseStatusCode"], headers, "server"))
            self._listener(RequestEnded(request, now, "failed" if error else "finished", error))

    def _id(self, job: str) -> str:
        return f"{self._origin.tab} {job}"
