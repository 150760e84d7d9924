"""Replies that have to outlive the popup, frame or shared worker that got them, over a Playwright page.

A popup often closes the moment that it has its reply, and the reply may still say no. The browser can keep it, but only
if it was told to before the request began, and only for as long as the connection that told it lasts. Playwright gives
a session on a popup too late for the first, and a tunnel into a frame ends with that frame. So these are attached to
as soon as the browser announces them, all through one tunnel to the watched tab.

Nothing waits for this. If the caller sleeps while a popup comes and goes, its reply is lost.
"""

import asyncio
from contextlib import suppress
from typing import Any

from postcond.live.backends.base import Message
from postcond.live.backends.cdp.network import content_of, keep_replies
from postcond.live.backends.cdp.session import Session, attach_child
from postcond.live.concurrency import soon, together
from postcond.live.errors import BrowserError

_IDS_KEPT = 10_000
_ASKING_SECONDS = 1.0

_Fingerprint = tuple[str, float, float]
"""A response's address and two of its times, which the browser gives to the microsecond."""


class KeptReplies:
    """It ends with `carrier`, a session on the tab."""

    def __init__(self, carrier: Session, tab: str) -> None:
        self._carrier = carrier
        self._tab = tab
        self._tunnel = soon(self._open())
        self._ids: dict[_Fingerprint, str] = {}

    async def attach(self, target: str) -> Session:
        """A session whose replies, if it keeps them, `body` can give."""
        return await attach_child(await asyncio.shield(self._tunnel), target)

    async def keep(self, target: str) -> None:
        """From now on, keep the replies to this tab or frame."""
        session = await self.attach(target)
        session.on("Network.responseReceived", self._answered)
        await together(session.send("Network.enable", maxPostDataSize=0), keep_replies(session))

    def id_of(self, request: Any) -> str | None:
        """The browser's id for one of Playwright's requests that has been answered."""
        return self._ids.get((request.url, request.timing["requestStart"], request.timing["responseStart"]))

    async def body(self, request: str | None) -> bytes | str | None:
        if request:
            with suppress(BrowserError, TimeoutError):
                async with asyncio.timeout(_ASKING_SECONDS):
                    tunnel = await asyncio.shield(self._tunnel)
                    return content_of(await tunnel.send("Network.getResponseBody", requestId=request), "body")
        return None

    async def _open(self) -> Session:
        tunnel = await attach_child(self._carrier, self._tab)
        # Only a session that keeps replies itself hands out those of the others.
        soon(keep_replies(tunnel))
        return tunnel

    def _answered(self, event: Message) -> None:
        if timing := (response := event["response"]).get("timing"):
            self._ids[response["url"], timing["sendStart"], timing["receiveHeadersEnd"]] = event["requestId"]
            if len(self._ids) > _IDS_KEPT:
                del self._ids[next(iter(self._ids))]
