"""A tab behind a CDP endpoint, over a raw websocket.

Playwright's `connect_over_cdp` would dismiss the other driver's dialogs, divert its downloads and reset its emulation.
"""

import re
from contextlib import suppress
from urllib.parse import urlsplit

from postcond._util.decoding import value_of
from postcond._util.errors import InputError
from postcond._util.text import quote
from postcond.live.backends.base import Recorder, Wanted
from postcond.live.backends.cdp.backend import CdpBackend, tabs_among
from postcond.live.backends.cdp.connection import CLOSED, Connection, FlatSession
from postcond.live.backends.cdp.endpoint_recorder import EndpointRecorder
from postcond.live.backends.cdp.session import Session
from postcond.live.backends.events import Listener
from postcond.live.backends.wire import Wire, no_browser, shown
from postcond.live.errors import Gone, Refused
from postcond.live.fetching import fetch, in_thread
from postcond.receipt.secrets import Secrets

_OF_ONE_TAB = re.compile(r"/devtools/page/(\w+)")


class TabError(InputError):
    """It is not clear which tab is meant. The message lists them."""


class Endpoint(CdpBackend):
    """The tab with this id, or the start of it. With None, the only one."""

    name = "cdp"

    def __init__(self, endpoint: str, tab: str | None) -> None:
        super().__init__()
        self._endpoint = _checked(endpoint)
        self._tab = tab
        self._connection = Connection()
        self._wire: Wire | None = None
        self._target: str | None = None

    async def new_session(self) -> Session:
        connection = self._connection
        if self._wire is None:
            url = self._endpoint if self._endpoint.startswith("ws") else await _discover(self._endpoint)
            connection.stream = self._wire = await Wire.open(url, connection.dispatch, connection.lose)
        if self._target is None:
            self._target = await self._choose(connection.root)
        try:
            reply = await connection.root.send("Target.attachToTarget", targetId=self._target, flatten=True)
        except Refused:
            raise Gone(CLOSED) from None
        return FlatSession(connection, reply["sessionId"])

    def recorder(self, wanted: Wanted, listener: Listener) -> Recorder:
        browser = None if _OF_ONE_TAB.search(self._endpoint) else self._connection.root
        return EndpointRecorder(browser, self.new_session, self._info, self._navigations.top, wanted, listener)

    async def close(self) -> None:
        if self._wire:
            await self._wire.close()

    async def _choose(self, root: Session) -> str:
        if self._tab is None and (own := _OF_ONE_TAB.search(self._endpoint)):
            return own[1]
        tabs = tabs_among((await root.send("Target.getTargets"))["targetInfos"])
        chosen = [tab for tab in tabs if tab.id.upper().startswith((self._tab or "").upper())]
        if len(chosen) == 1:
            return chosen[0].id
        rows = [f"{tab.id}  {shown(tab.url)}  {quote(Secrets().mask(tab.title), 60)}" for tab in tabs]
        if chosen:
            raise TabError(
                "\n  ".join([f"the browser has {len(tabs)} tabs; choose one with --tab ID, or tab= in Python:", *rows])
            )
        if not tabs:
            raise Gone("the browser has no open tab")
        raise Gone(f"no tab has the id {quote(self._tab)}, so it may have been closed; the tabs are: {'; '.join(rows)}")


def backend_for(target: object, tab: str | None, is_async: bool) -> Endpoint | None:
    """Any text is taken for an endpoint."""
    return Endpoint(target, tab) if isinstance(target, str) else None


def _checked(endpoint: str) -> str:
    text = endpoint.strip()
    url = f"http://127.0.0.1:{text}" if text.isdigit() else text if "://" in text else f"http://{text}"
    with suppress(ValueError):
        parts = urlsplit(url)
        has_port = parts.port is not None or "://" in text
        if parts.scheme in ("http", "https", "ws", "wss") and parts.hostname and has_port and url.isascii():
            return url
    raise InputError(f"{shown(endpoint)} is not a CDP endpoint; it looks like http://127.0.0.1:9222 or ws://...")


async def _discover(endpoint: str) -> str:
    """The websocket address that an HTTP endpoint names."""
    parts = urlsplit(endpoint)
    url = parts._replace(path=parts.path.rstrip("/").removesuffix("/json/version") + "/json/version").geturl()
    try:
        reply = await in_thread(lambda: fetch(url, {}, 30))
    except OSError as error:
        raise no_browser(endpoint, error) from None
    with suppress(ValueError, KeyError, TypeError):
        return str(value_of(reply.content)["webSocketDebuggerUrl"])
    raise Gone(f"{shown(endpoint)} answered {reply.status}, but not as a browser's CDP endpoint does")
