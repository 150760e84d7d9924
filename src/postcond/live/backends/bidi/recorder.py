"""What happens in a Firefox tab during one step."""

import asyncio
import base64
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from postcond.live.backends.base import Message, Wanted
from postcond.live.backends.bidi.link import BidiLink, text_of_value
from postcond.live.backends.bidi.navigation import navigation_event
from postcond.live.backends.events import (
    TOP,
    DownloadBegan,
    DownloadProgressed,
    Listener,
    Logged,
    Navigated,
    NavigationBegan,
    RequestAnswered,
    RequestBegan,
    RequestEnded,
    RequestRedirected,
    answered,
)
from postcond.live.tasks import attempt

_TYPES = dict.fromkeys(("document", "iframe", "frame"), "document") | {"style": "stylesheet", "xmlhttprequest": "xhr"}
_TYPES |= {"script": "script", "image": "image", "fetch": "fetch", "beacon": "ping", "ping": "ping"}
_LEVELS: dict[str, Literal["error", "warning", "info", "debug"]]
_LEVELS = {"assert": "error", "error": "error", "warn": "warning", "info": "info", "debug": "debug"}
_REDIRECTS = (301, 302, 303, 307, 308)
_NEXT_HOP_SECONDS = 0.5
_MOST_BODY_BYTES = 8 << 20


@dataclass
class _Underway:
    navigation: str | None
    """The navigation whose document it fetches. Any other request ends with the old document."""
    is_answered: bool = False
    redirect: RequestAnswered | None = None
    """An answer that is held back until it is clear whether the browser follows it."""


class BidiRecorder:
    """A `Recorder` over WebDriver BiDi."""

    def __init__(self, link: BidiLink, tab: str, frames: set[str], wanted: Wanted, listener: Listener) -> None:
        self._link = link
        self._tab = tab
        self._frames = frames
        self._wanted = wanted
        self._listener = listener
        self._open: dict[str, _Underway] = {}
        self._is_navigating = False
        self._skips_console = wanted.is_early

    async def start(self) -> None:
        link, scope = self._link, [self._tab]
        link.listeners.append(self._heard)
        bodies = {"dataTypes": ["request", "response"], "maxEncodedDataSize": _MOST_BODY_BYTES}
        # An older Firefox keeps no bodies.
        if made := await attempt(link.send("network.addDataCollector", contexts=scope, **bodies)):
            link.on_close("network.removeDataCollector", collector=made["collector"])
        # Old console messages are replayed before this is answered.
        await link.subscribe(["network", "log"] if self._wanted.console else ["network"], contexts=scope)
        self._skips_console = False

    async def catch_up(self) -> None:
        """Events are reported as they come."""

    async def name_of(self, tab: str) -> str | None:
        return tab if tab == self._tab else None

    async def request_body(self, request: str) -> bytes | str | None:
        return await self._body(request, "request")

    async def response_body(self, request: str) -> bytes | str | None:
        return await self._body(request, "response")

    async def download_path(self, download: str) -> Path | None:
        return None

    async def stop(self) -> None:
        if self._heard in self._link.listeners:
            self._link.listeners.remove(self._heard)

    async def _body(self, request: str, kind: str) -> bytes | str | None:
        reply = await attempt(self._link.send("network.getData", dataType=kind, request=request))
        if reply is None:
            return None
        content = reply["bytes"]
        return base64.b64decode(content["value"]) if content["type"] == "base64" else str(content["value"])

    def _heard(self, method: str, params: Message) -> None:
        if (params.get("context") or params.get("source", {}).get("context")) not in self._frames:
            return
        match method:
            case "network.beforeRequestSent":
                self._sent(params)
            case "network.responseStarted" | "network.responseCompleted":
                self._answered(params, is_complete=method == "network.responseCompleted")
            case "network.fetchError":
                self._failed(params)
            case "log.entryAdded" if not self._skips_console:
                self._listener(_as_logged(self._tab, params))
            case "browsingContext.downloadWillBegin":
                self._listener(DownloadBegan(_download(params), self._tab, params["suggestedFilename"], params["url"]))
            case "browsingContext.downloadEnd":
                path = Path(params["filepath"]) if params.get("filepath") else None
                is_whole = params["status"] == "complete"
                self._listener(
                    DownloadProgressed(_download(params), "finished" if is_whole else "cancelled", None, path)
                )
        if event := navigation_event(method, params, self._tab):
            if not isinstance(event, Navigated) or event.frame == TOP:
                self._is_navigating = isinstance(event, NavigationBegan)
            self._listener(event)
            if isinstance(event, Navigated) and event.frame == TOP:
                for request in [id_ for id_, one in self._open.items() if one.navigation != params["navigation"]]:
                    self._end(RequestEnded(request, _at(params), "cut_off"))

    def _sent(self, params: Message) -> None:
        sent, at = params["request"], _at(params)
        request, headers = sent["request"], _headers(sent)
        hop = sent["method"], sent["url"].partition("#")[0], headers, None if sent["bodySize"] else b""
        if known := self._open.get(request):
            if redirect := known.redirect:
                known.redirect = None
                self._listener(RequestRedirected(request, at, redirect.status, *hop, redirect.by))
        elif sent["url"].startswith("http"):
            self._open[request] = _Underway(params["navigation"])
            kind, is_top = _type_of(sent, headers), params["context"] == self._tab
            self._listener(
                RequestBegan(request, at, self._tab, "page" if is_top else "frame", kind, *hop, kind == "ping" or None)
            )

    def _answered(self, params: Message, *, is_complete: bool) -> None:
        request, response = params["request"]["request"], params["response"]
        if (known := self._open.get(request)) is None:
            return
        headers = _headers(response)
        answer = answered(
            request, _at(params), response["status"], headers, "cache" if response["fromCache"] else "server"
        )
        if response["status"] in _REDIRECTS and "location" in headers:
            # Nothing tells that a redirect is not followed, as with `redirect: "manual"`.
            known.redirect = answer
            asyncio.get_running_loop().call_later(_NEXT_HOP_SECONDS, self._not_followed, answer)
            return
        if not known.is_answered:
            known.is_answered = True
            self._listener(answer)
        if is_complete:
            self._end(RequestEnded(request, answer.at, "finished"))

    def _not_followed(self, redirect: RequestAnswered) -> None:
        if (known := self._open.get(redirect.id)) and known.redirect is redirect:
            self._end(RequestEnded(redirect.id, time.time(), "finished"))

    def _failed(self, params: Message) -> None:
        request, error = params["request"]["request"], params["errorText"]
        if known := self._open.get(request):
            how: Literal["failed", "aborted", "cut_off"] = "failed"
            if "ABORT" in error.upper():
                how = "cut_off" if self._is_navigating or known.navigation else "aborted"
            self._end(RequestEnded(request, _at(params), how, error))

    def _end(self, ending: RequestEnded) -> None:
        if redirect := self._open.pop(ending.id).redirect:
            self._listener(redirect)
        self._listener(ending)


def _type_of(request: Message, headers: dict[str, str]) -> str:
    if "access-control-request-method" in headers:
        return "preflight"
    if kind := _TYPES.get(request["initiatorType"]) or _TYPES.get(request["destination"]):
        return kind
    # Firefox gives a beacon no initiator.
    is_beacon = request["method"] == "POST" and headers.get("sec-fetch-mode") == "no-cors"
    return "ping" if is_beacon and request["initiatorType"] is None else "other"


def _as_logged(tab: str, entry: Message) -> Logged:
    if entry["type"] == "console":
        return Logged(tab, _LEVELS.get(entry["method"], "log"), entry["text"] or "")
    return Logged(tab, "error", f"Uncaught {entry['text']}")


def _download(params: Message) -> str:
    return str(params.get("download") or params["navigation"] or params["url"])


def _at(params: Message) -> float:
    return float(params["timestamp"]) / 1000


def _headers(message: Message) -> dict[str, str]:
    return {header["name"].lower(): text_of_value(header["value"]) for header in message.get("headers", ())}
