"""Playwright's own requests, sockets and downloads, as our events."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from postcond.evidence.network import READ_METHODS, REDIRECTS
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
from postcond.live.concurrency import soon

_NEXT_HOP_SECONDS = 0.5
_ASKING_SECONDS = 1.0


class RequestRelay:
    """One request. What happens to it is kept until it is clear whether it has to be reported."""

    def __init__(self, id_: str, tab: str, sender: Sender, request: Any) -> None:
        self.id = id_
        self.tab = tab
        self._sender = sender
        self._request = request
        self._heard = time.time()
        self._news: asyncio.Queue[tuple[str, Any]] = asyncio.Queue()
        self._response: Any = None
        self._body: asyncio.Task[bytes | None] | None = None
        self._task: asyncio.Task[None] | None = None

    def note(self, what: str, subject: Any = None) -> None:
        """It was `answered` with a response, `redirected` to a request, `finished`, `failed`, or its tab `closed`."""
        if what == "answered":
            self._response = subject
            # Asked for at once, since Playwright forgets both with the tab.
            subject = subject, soon(_answerer(subject))
            is_write = self._request.method not in READ_METHODS
            self._body = soon(_body_of(self._response)) if is_write and not _is_redirect(self._response) else None
        self._news.put_nowait((what, subject))

    def start(self, listener: Listener) -> "asyncio.Task[None]":
        """Report it from its beginning."""
        request = self._request
        began = request.timing["startTime"] / 1000 or self._heard
        listener(RequestBegan(self.id, began, self.tab, self._sender, request.resource_type, *_hop_of(request)))
        self._task = soon(self._follow(listener))
        return self._task

    @property
    def last_hop(self) -> Any:
        """Playwright's request for the latest hop that was answered."""
        return self._response.request if self._response else self._request

    def cancel(self) -> None:
        """Playwright may never give a body that the page has not read."""
        for task in filter(None, (self._task, self._body)):
            task.cancel()

    async def body(self) -> bytes | None:
        if self._response is None:
            return None
        self._body = self._body or soon(_body_of(self._response))
        await asyncio.wait([self._body], timeout=_ASKING_SECONDS)
        return self._body.result() if self._body.done() and not self._body.cancelled() else None

    async def _follow(self, listener: Listener) -> None:
        request, redirect = self._request, None
        while True:
            what, subject = await self._next(_NEXT_HOP_SECONDS if redirect else None)
            if what == "answered":
                response, by = subject
                answer = answered(self.id, _at(request, "responseStart"), response.status, response.headers, await by)
                redirect = answer if _is_redirect(response) else None
                if not redirect:
                    listener(answer)
            elif what == "redirected" and redirect:
                listener(RequestRedirected(self.id, redirect.at, redirect.status, *_hop_of(subject), redirect.by))
                request, redirect = subject, None
            elif what != "finished" or not redirect:
                if redirect:
                    listener(redirect)
                how: Literal["finished", "failed", "aborted", "cut_off"] = "cut_off" if what == "closed" else "finished"
                if what == "failed":
                    how = "aborted" if request.failure == "net::ERR_ABORTED" else "failed"
                listener(RequestEnded(self.id, _at(request, "responseEnd"), how, request.failure))
                return

    async def _next(self, seconds: float | None) -> tuple[str, Any]:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds if self._news.empty() else None):
                return await self._news.get()
        return "not followed", None


class SocketRelay:
    """One socket's messages. They are kept until it is clear whether they have to be reported."""

    def __init__(self, id_: str, tab: str, url: str) -> None:
        self.tab = tab
        self._id = id_
        self._url = url
        self._kept: list[SocketMessage] = []
        self._listener: Any = self._kept.append

    def note(self, direction: Literal["sent", "received"], content: str | bytes) -> None:
        if self._listener:
            self._listener(SocketMessage(self._id, time.time(), self.tab, self._url, direction, content))

    def start(self, listener: Listener | None) -> None:
        """Report them, or with None drop them."""
        self._listener = listener
        while self._kept and listener:
            listener(self._kept.pop(0))


async def path_of_download(download: Any) -> tuple[Literal["finished", "cancelled"], Path | None]:
    """How a download ended, and where it lies if that is on this machine."""
    has_failed = True
    with suppress(Exception):  # a lost driver raises the bare class
        has_failed = bool(await download.failure())
        return "finished", Path(await download.path())
    return "cancelled" if has_failed else "finished", None


async def _answerer(response: Any) -> Answerer:
    if response.from_service_worker:
        return "service_worker"
    # An answer that came over no connection has no address, and no time at which its request was sent.
    is_connected = response.request.timing["requestStart"] >= 0
    with suppress(Exception):  # a lost driver raises the bare class
        async with asyncio.timeout(_ASKING_SECONDS):
            is_connected = bool(await response.server_addr())
    return "server" if is_connected else "cache" if response.request.method in READ_METHODS else "driver"


async def _body_of(response: Any) -> bytes | None:
    with suppress(Exception):  # a lost driver raises the bare class
        return bytes(await response.body())
    return None


def _is_redirect(response: Any) -> bool:
    return response.status in REDIRECTS and "location" in response.headers


def _hop_of(request: Any) -> tuple[str, str, dict[str, str], bytes | None]:
    # Playwright gives no body both for none and for one that it does not have, such as a file's.
    body = request.post_data_buffer or (None if "content-type" in request.headers else b"")
    return request.method, request.url.partition("#")[0], request.headers, body


def _at(request: Any, moment: str) -> float:
    timing = request.timing
    return float(timing["startTime"] + max(0, timing[moment])) / 1000 or time.time()
