"""A tab in which recorded pages are rebuilt. None of their scripts runs, and no request leaves the browser."""

import base64
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec

from postcond.live.backends.base import Message
from postcond.live.backends.cdp.endpoint import Endpoint
from postcond.live.concurrency import soon, together
from postcond.live.errors import Refused
from postcond.live.script import rebuild_source

NO_NETWORK = ("--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server")
"""Every request is answered here. With these flags, what the browser does not let us answer finds no host."""

_ADDRESS = "http://recorded.invalid/"
_POLICY = "default-src 'none'; style-src * data: 'unsafe-inline'; img-src * data:; font-src * data:; form-action 'none'"


class Served(NamedTuple):
    """The recorded reply to a request."""

    status: int
    headers: Mapping[str, str] = {}
    content: bytes = b""


class Window(NamedTuple):
    """How the page was displayed. A page gets a new document when this changes."""

    width: int
    height: int
    has_doctype: bool
    is_mobile: bool
    media: Mapping[str, str]
    """The media features that were emulated, by their names in CSS, and the `type`."""


class Setting(msgspec.Struct):
    """What a trace tells of a page beside its snapshot."""

    fragment: str
    pointer: Mapping[str, float] | None
    """Where a click left the mouse."""
    uploads: list[list[str]]
    """The names of the files that the driver chose, call by call."""


Server = Callable[[str, bool], Served | None]
"""Given an address and whether a style sheet is wanted. None if nothing is recorded."""


class RebuildingTab(Endpoint):
    """The only tab of a browser that was started with `NO_NETWORK`."""

    name = "trace"

    def __init__(self, endpoint: str) -> None:
        super().__init__(endpoint, None)
        self._serve: Server = lambda *_: None
        self._window: Window | None = None
        self._is_intercepting = False

    async def clear(self, window: Window, serve: Server) -> None:
        """Load an empty document, which has nothing in its cache."""
        session, previous, self._window, self._serve = self._session, self._window, window, serve
        commands = []
        if not self._is_intercepting:
            self._is_intercepting = True
            session.on("Fetch.requestPaused", lambda event: soon(self._answer(event)))
            commands += [session.send("Fetch.enable"), session.send("Emulation.setScrollbarsHidden", hidden=True)]
            commands.append(session.send("Emulation.setFocusEmulationEnabled", enabled=True))
        if window != previous:
            size = {"width": window.width, "height": window.height, "deviceScaleFactor": 1, "mobile": window.is_mobile}
            features = [{"name": name, "value": value} for name, value in window.media.items() if name != "type"]
            commands.append(session.send("Emulation.setDeviceMetricsOverride", **size))
            commands.append(session.send("Emulation.setEmulatedMedia", media=window.media["type"], features=features))
        await together(*commands)
        await session.send("Page.navigate", url=_ADDRESS)

    async def show(self, frames: Mapping[str, Any], setting: Setting) -> Message | None:
        """Put a page in the document. Gives what could not be put back, or None if it did not finish loading."""
        arguments = msgspec.json.encode(msgspec.json.encode([frames, setting]).decode()).decode()
        parsed = 'new Promise((go) => document.readyState === "loading" ? addEventListener("load", go) : go())'
        return await self._evaluate(f"{parsed}.then(() => {rebuild_source()}(...JSON.parse({arguments})))")

    async def suppose(self, extreme: str) -> None:
        """Show the page with its lost states at one of the extremes that `show` gave, or as "recorded"."""
        await self._evaluate(f"lostStates.suppose({msgspec.json.encode(extreme).decode()})")

    async def _evaluate(self, expression: str) -> Message | None:
        reply = await self._session.send(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        if details := reply.get("exceptionDetails"):
            raise Refused(details.get("exception", {}).get("description", details["text"]).partition("\n")[0])
        value: Message | None = reply["result"].get("value")
        return value

    async def point_at(self, x: float, y: float) -> None:
        """Move the mouse, for the style rules that have :hover."""
        await self._session.send("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    async def _answer(self, event: Message) -> None:
        url, kind = event["request"]["url"], event["resourceType"]
        if kind == "Document" and url == _ADDRESS:
            headers = {"content-type": "text/html; charset=utf-8", "content-security-policy": _POLICY}
            served: Served | None = Served(
                200, headers, b"<!doctype html>" * bool(self._window and self._window.has_doctype) + b"<p>"
            )
        else:
            served = self._serve(url, kind == "Stylesheet") if kind in ("Stylesheet", "Image", "Font") else None
        if served is None:
            await self._session.send("Fetch.failRequest", requestId=event["requestId"], errorReason="BlockedByClient")
            return
        headers = {**served.headers, "access-control-allow-origin": "*", "cache-control": "no-store"}
        await self._session.send(
            "Fetch.fulfillRequest",
            requestId=event["requestId"],
            responseCode=served.status,
            responsePhrase="Recorded",
            responseHeaders=[{"name": name, "value": value} for name, value in headers.items()],
            body=base64.b64encode(served.content).decode(),
        )
