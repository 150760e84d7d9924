"""What happens in a tab during one step.

The recorder has a session of its own, so that closing that undoes all that it switched on.
"""

import re
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from postcond.live.backends.base import Message, Wanted
from postcond.live.backends.cdp.navigation import Navigations
from postcond.live.backends.cdp.network import MOST_INLINE_BYTES, CdpNetwork, Origin
from postcond.live.backends.cdp.secrets import follow_secrets
from postcond.live.backends.cdp.session import GONE, Children, Session
from postcond.live.backends.events import (
    TOP,
    BrowserEvent,
    DownloadBegan,
    DownloadProgressed,
    GapClosed,
    GapOpened,
    Listener,
    LoadFailed,
    Logged,
    Navigated,
    NavigationBegan,
    TabLost,
)
from postcond.live.tasks import attempt, together

_LEVELS: dict[str, Literal["error", "warning", "info", "debug"]]
_LEVELS = {"assert": "error", "error": "error", "warning": "warning", "info": "info", "debug": "debug"}
_STATES: dict[str, Literal["running", "finished", "cancelled"]]
_STATES = {"inProgress": "running", "completed": "finished", "canceled": "cancelled"}
_LOGGED_STATUS = re.compile(r"status of (\d+)")
_RESPONSE_BUFFER = 64 << 20


class CdpRecorder:
    """A `Recorder` over the DevTools protocol."""

    def __init__(
        self, new_session: Callable[[], Awaitable[Session]], tab: str, top: str, wanted: Wanted, listener: Listener
    ) -> None:
        self._new_session = new_session
        self._top = top
        self._origin = Origin(tab, "page")
        self._wanted = wanted
        self._listener = listener
        self._network = CdpNetwork(listener)
        self._session: Session | None = None
        self._unheard_workers: set[str] = set()

    async def start(self) -> None:
        session = self._session = await self._new_session()
        self._follow_navigations(session)
        # Both are deprecated. Their successors in the Browser domain come only after `setDownloadBehavior`, which
        # would take the downloads away from the driver.
        session.on("Page.downloadWillBegin", self._download_began)
        session.on("Page.downloadProgress", self._download_progressed)
        session.on("Log.entryAdded", self._load_failed)
        session.on(GONE, lambda event: self._listener(TabLost(event["why"])))
        children = Children(("iframe", "worker"), self._adopt, pause=self._wanted.is_early)
        setup: list[Awaitable[object]] = [
            session.send("Page.enable"),
            *self._follow(session, self._origin, is_new=False),
        ]
        if self._wanted.failed_loads:
            setup.append(session.send("Log.enable"))
        await together(*setup, children.follow(session))
        if self._wanted.responses:
            # Keeps a response through the navigation that often follows it at once.
            await attempt(session.send("Network.configureDurableMessages", maxTotalBufferSize=_RESPONSE_BUFFER))

    async def request_body(self, request: str) -> bytes | str | None:
        return await self._network.request_body(request)

    async def response_body(self, request: str) -> bytes | str | None:
        return await self._network.response_body(request)

    async def download_path(self, download: str) -> Path | None:
        return None

    async def stop(self) -> None:
        if self._session:
            await self._session.close()

    def _follow_navigations(self, session: Session) -> None:
        origin = self._origin

        def report(event: BrowserEvent) -> None:
            if not isinstance(event, Navigated) or event.frame == TOP:
                origin.is_navigating = isinstance(event, NavigationBegan)
            self._listener(event)

        def requested(event: Message) -> None:
            # The earliest sign: the page aborts its requests before the browser starts to navigate.
            if event["frameId"] == navigations.top:
                report(NavigationBegan(origin.tab, event["url"]))

        def replaced(event: Message) -> None:
            if "parentId" not in event["frame"]:
                self._network.document_replaced(origin.tab, event["frame"]["loaderId"])

        navigations = Navigations(session, report)
        navigations.identify(origin.tab, self._top)
        session.on("Page.frameRequestedNavigation", requested)
        session.on("Page.frameNavigated", replaced)

    def _adopt(self, child: Session, attached: Message) -> list[Coroutine[Any, Any, object]]:
        target, is_new = attached["targetInfo"], attached["waitingForDebugger"]
        if is_new and target["type"] == "worker":
            # Any client may resume a paused worker, and Playwright does. Its script is read before it runs, in a
            # request with the worker's own id: only having heard that shows that nothing was missed.
            self._unheard_workers.add(target["targetId"])
            self._listener(GapOpened(target["targetId"], "a worker started before it could be watched"))
            for event in ("Network.responseReceived", "Network.dataReceived"):
                child.on(event, self._worker_heard)
        origin = replace(self._origin, sender="worker" if target["type"] == "worker" else "frame")
        return self._follow(child, origin, is_new=is_new)

    def _follow(self, session: Session, origin: Origin, *, is_new: bool) -> list[Coroutine[Any, Any, object]]:
        self._network.listen(session, origin)
        session.on("Network.loadingFailed", self._worker_heard)
        commands: list[Coroutine[Any, Any, object]]
        commands = [session.send("Network.enable", maxPostDataSize=MOST_INLINE_BYTES)]
        if self._wanted.console:
            commands.append(self._follow_console(session, skips_old=self._wanted.is_early and not is_new))
        if self._wanted.is_early and origin.sender in ("page", "frame"):
            commands += follow_secrets(session, self._listener)
        return commands

    async def _follow_console(self, session: Session, *, skips_old: bool) -> None:
        def listen() -> None:
            session.on("Runtime.consoleAPICalled", self._console_called)
            session.on("Runtime.exceptionThrown", self._thrown)

        if not skips_old:
            listen()
        # The old messages are replayed before this is answered.
        await session.send("Runtime.enable")
        if skips_old:
            listen()

    def _worker_heard(self, event: Message) -> None:
        if event["requestId"] in self._unheard_workers:
            self._unheard_workers.remove(event["requestId"])
            self._listener(GapClosed(event["requestId"]))

    def _load_failed(self, event: Message) -> None:
        entry = event["entry"]
        if entry["source"] == "network" and entry["text"].startswith("Failed to load resource") and "url" in entry:
            status = _LOGGED_STATUS.search(entry["text"])
            self._listener(LoadFailed(entry["url"], int(status[1]) if status else 0))

    def _console_called(self, event: Message) -> None:
        self._listener(Logged(_LEVELS.get(event["type"], "log"), " ".join(map(_printed, event["args"]))))

    def _thrown(self, event: Message) -> None:
        details = event["exceptionDetails"]
        self._listener(Logged("error", f"{details['text']} {_printed(details.get('exception', {}))}".strip()))

    def _download_began(self, event: Message) -> None:
        self._listener(DownloadBegan(event["guid"], self._origin.tab, event["suggestedFilename"], event["url"]))

    def _download_progressed(self, event: Message) -> None:
        state = _STATES[event["state"]]
        self._listener(DownloadProgressed(event["guid"], state, int(event["receivedBytes"])))


def _printed(argument: Message) -> str:
    """A logged value as the console shows it, without a stack trace."""
    if isinstance(argument.get("value"), str):
        return str(argument["value"])
    described = argument.get("description") or str(argument.get("value", argument.get("type", ""))).lower()
    return str(described).partition("\n    at ")[0]
