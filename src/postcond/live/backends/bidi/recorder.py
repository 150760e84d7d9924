"""What happens during one step, in a Firefox tab and in the tabs that it opens.

BiDi reports the whole browser from its main process, so nothing has to be paused or attached to. What is left to do
is to tell the run's events from the rest.
"""

import base64
import secrets
from pathlib import Path
from typing import Literal

from postcond.live.backends.base import Message, TabInfo, Wanted
from postcond.live.backends.bidi.link import SANDBOX, BidiLink
from postcond.live.backends.bidi.navigation import navigation_event
from postcond.live.backends.bidi.network import BidiNetwork, headers_of
from postcond.live.backends.events import (
    TOP,
    DownloadBegan,
    DownloadProgressed,
    GapOpened,
    Listener,
    Logged,
    Navigated,
    NavigationBegan,
    NavigationDropped,
    PageReported,
    TabOpened,
)
from postcond.live.concurrency import attempt, together
from postcond.matching.urls import parse

_LEVELS: dict[str, Literal["error", "warning", "info", "debug"]]
_LEVELS = {"assert": "error", "error": "error", "warn": "warning", "info": "info", "debug": "debug"}
_MOST_BODY_BYTES = 8 << 20


class BidiRecorder:
    """A `Recorder` over WebDriver BiDi. `frames` are those that the tab has now."""

    def __init__(self, link: BidiLink, tab: TabInfo, frames: set[str], wanted: Wanted, listener: Listener) -> None:
        self._link = link
        self._tab = tab.id
        self._tabs = dict.fromkeys(frames, tab.id)
        """The tab of each recorded frame, a tab's own included."""
        self._origins = {_origin_of(tab.url)}
        self._workers: set[tuple[str, str]] = set()
        """The kind and origin of each shared or service worker."""
        self._wanted = wanted
        self._report = listener
        self._network = BidiNetwork(self._report)
        self._channel = f"postcond{secrets.token_hex(4)}"
        self._has_started = False

    async def start(self) -> None:
        link, wanted = self._link, self._wanted
        link.listeners.append(self._heard)
        modules = ["browsingContext", "network", "script", *["log"] * wanted.console]
        # The tabs that are open, and old console messages, are replayed before the subscription is answered.
        await together(self._keep_bodies(), link.subscribe(modules))
        if wanted.is_early:
            await self._find_old_workers()
        self._has_started = True
        if wanted.watcher:
            await self._start_watcher(wanted.watcher)

    async def catch_up(self) -> None:
        """Events are reported as they come."""

    async def name_of(self, tab: str) -> str | None:
        return self._tabs.get(tab)

    async def request_body(self, request: str) -> bytes | str | None:
        return await self._body(request, "request")

    async def response_body(self, request: str) -> bytes | str | None:
        return await self._body(request, "response")

    async def download_path(self, download: str) -> Path | None:
        return None

    async def stop(self) -> None:
        """The rest is undone when the link is closed."""
        if self._heard in self._link.listeners:
            self._link.listeners.remove(self._heard)
            stop = {"expression": f"globalThis.{self._channel}?.()", "awaitPromise": False}
            for frame in self._tabs if self._wanted.watcher else ():
                self._link.on_close("script.evaluate", target={"context": frame, "sandbox": SANDBOX}, **stop)

    async def _keep_bodies(self) -> None:
        bodies = {"dataTypes": ["request", "response"], "maxEncodedDataSize": _MOST_BODY_BYTES}
        # An older Firefox keeps none.
        if made := await attempt(self._link.send("network.addDataCollector", **bodies)):
            self._link.on_close("network.removeDataCollector", collector=made["collector"])

    async def _start_watcher(self, source: str) -> None:
        link = self._link
        call = {
            "functionDeclaration": f"(report) => {{ globalThis.{self._channel} ??= ({source})(report); }}",
            "arguments": [{"type": "channel", "value": {"channel": self._channel}}],
        }
        # Under a gate the agent may move to any new tab. And a script cannot be given to a popup before it exists.
        scope = {} if self._wanted.new_tabs or self._wanted.watches_popups else {"contexts": [self._tab]}
        made = await link.send("script.addPreloadScript", sandbox=SANDBOX, **call, **scope)
        link.on_close("script.removePreloadScript", script=made["script"])
        targets = [{"context": frame, "sandbox": SANDBOX} for frame in self._tabs]
        await together(
            *(attempt(link.send("script.callFunction", target=t, awaitPromise=False, **call)) for t in targets)
        )

    async def _body(self, request: str, kind: str) -> bytes | str | None:
        reply = await attempt(self._link.send("network.getData", dataType=kind, request=request))
        if reply is None:
            return None
        content = reply["bytes"]
        return base64.b64decode(content["value"]) if content["type"] == "base64" else str(content["value"])

    def _heard(self, method: str, params: Message) -> None:
        frame = params.get("context") or params.get("source", {}).get("context")
        if method == "browsingContext.contextCreated":
            self._created(params)
        elif method == "script.realmCreated":
            self._note_realm(params)
        elif method == "network.beforeRequestSent":
            self._sent(params, frame)
        elif method.startswith("network."):
            self._network.went_on(method, params)
        elif method == "browsingContext.downloadEnd":
            path = Path(params["filepath"]) if params.get("filepath") else None
            is_whole = params["status"] == "complete"
            self._report(DownloadProgressed(_download(params), "finished" if is_whole else "cancelled", None, path))
        elif tab := self._tabs.get(frame):
            self._in_tab(method, params, tab)

    def _created(self, context: Message) -> None:
        frame, opener = context["context"], self._tabs.get(context.get("originalOpener") or "")
        if parent := context.get("parent"):
            if parent in self._tabs:
                self._tabs[frame] = self._tabs[parent]
        elif frame not in self._tabs and (opener or (self._has_started and self._wanted.new_tabs)):
            self._tabs[frame] = frame
            self._report(TabOpened(frame, opener))

    async def _find_old_workers(self) -> None:
        for realm in (await attempt(self._link.send("script.getRealms")) or {}).get("realms", ()):
            self._note_realm(realm)

    def _note_realm(self, realm: Message) -> None:
        if realm["type"] in ("shared-worker", "service-worker"):
            self._workers.add((realm["type"].replace("-", " "), _origin_of(realm["origin"])))
            self._note_workers()

    def _note_workers(self) -> None:
        for kind, origin in self._workers:
            if origin in self._origins:
                self._report(GapOpened(kind, f"the page has a {kind}, whose requests this browser does not report"))

    def _sent(self, params: Message, frame: str | None) -> None:
        request = params["request"]
        if tab := self._tabs.get(frame or ""):
            if "sec-websocket-key" in headers_of(request) or request["url"].startswith("ws"):
                why = "the page opened a WebSocket, whose messages this browser does not report"
                self._report(GapOpened(f"socket {tab}", why, tab=tab))
            else:
                self._network.sent(params, tab, "page" if frame == tab else "frame")

    def _in_tab(self, method: str, params: Message, tab: str) -> None:
        match method:
            case "log.entryAdded" if self._wanted.console and (self._has_started or not self._wanted.is_early):
                self._report(_as_logged(tab, params))
            case "script.message" if params["channel"] == self._channel:
                self._report(PageReported(tab, params["data"]["value"]))
            case "browsingContext.downloadWillBegin":
                self._report(DownloadBegan(_download(params), tab, params["suggestedFilename"], params["url"]))
            case "browsingContext.contextDestroyed" if params["context"] == tab:
                self._network.document_gone(tab)
        match event := navigation_event(method, params, tab):
            case NavigationBegan():
                self._network.navigating.add(tab)
            case NavigationDropped():
                self._network.navigating.discard(tab)
            case Navigated():
                self._origins.add(_origin_of(event.url))
                self._note_workers()
                if event.frame == TOP:
                    self._network.navigating.discard(tab)
                    self._network.document_gone(tab, params["navigation"])
        if event:
            self._report(event)


def _origin_of(url: str) -> str:
    return parts.origin if (parts := parse(url.removeprefix("blob:"))) else url


def _as_logged(tab: str, entry: Message) -> Logged:
    if entry["type"] == "console":
        return Logged(tab, _LEVELS.get(entry["method"], "log"), entry["text"] or "")
    return Logged(tab, "error", f"Uncaught {entry['text']}")


def _download(params: Message) -> str:
    return str(params.get("download") or params["navigation"] or params["url"])
