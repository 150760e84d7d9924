"""A tab behind a CDP endpoint, over a raw websocket.

Playwright's `connect_over_cdp` would dismiss the other driver's dialogs, divert its downloads and reset its emulation.
"""

import asyncio
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from postcond._util.errors import InputError
from postcond._util.text import quote
from postcond.live.fetching import fetch, in_thread
from postcond.live.session import Calls, Gone, Message, Refused, Session, decode
from postcond.receipt.secrets import Secrets

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection

_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")
_LOST = "the connection to the browser was lost"


class TabError(InputError):
    """It is not clear which tab is meant. The message lists them."""


class Connection:
    def __init__(self, socket: "ClientConnection") -> None:
        self._socket = socket
        self._calls = Calls()
        self.root = _Attached(self, None)
        self._sessions: dict[str | None, _Attached] = {None: self.root}
        self._reader = asyncio.ensure_future(self._read())

    @classmethod
    async def open(cls, endpoint: str) -> "Connection":
        from websockets.asyncio.client import connect
        from websockets.exceptions import WebSocketException

        try:
            url = endpoint if endpoint.startswith("ws") else await _discover(endpoint)
            direct = _LOOPBACK.fullmatch(urlsplit(url).hostname or "")
            options: dict[str, Any] = {"max_size": None, "compression": None, "ping_interval": None}
            return cls(await connect(url, open_timeout=None, proxy=None if direct else True, **options))
        except (OSError, EOFError, WebSocketException) as error:
            cause = "the connection was refused" if isinstance(error, ConnectionRefusedError) else str(error)
            raise Gone(f"no browser answers at {_shown(endpoint)}: {cause}") from None

    async def attach(self, target: str) -> Session:
        try:
            reply = await self.root.send("Target.attachToTarget", targetId=target, flatten=True)
        except Refused:
            raise Gone("the tab was closed") from None
        session = self._sessions[reply["sessionId"]] = _Attached(self, reply["sessionId"])
        return session

    async def call(self, message: Message) -> Message:
        return await self._calls.make(self._deliver, message)

    async def close(self) -> None:
        self._socket.transport.abort()
        await asyncio.wait([self._reader])

    async def _deliver(self, text: str) -> None:
        from websockets.exceptions import ConnectionClosed

        try:
            await self._socket.send(text)
        except ConnectionClosed:
            raise Gone(_LOST) from None

    async def _read(self) -> None:
        from websockets.exceptions import ConnectionClosed

        try:
            with suppress(ConnectionClosed):
                while True:
                    self._dispatch(decode(await self._socket.recv(decode=False)))
        finally:
            for session in tuple(self._sessions.values()):
                session.lose(_LOST)
            self._calls.abandon(_LOST)

    def _dispatch(self, message: Message) -> None:
        if "id" in message:
            self._calls.answer(message)
        elif session := self._sessions.get(message.get("sessionId")):
            params = message.get("params", {})
            if message["method"] == "Target.detachedFromTarget" and params["sessionId"] in self._sessions:
                self._sessions.pop(params["sessionId"]).lose("the tab was closed")
            else:
                session.emit(message["method"], params)


class _Attached(Session):
    def __init__(self, connection: Connection, session_id: str | None) -> None:
        super().__init__()
        self._connection = connection
        self._address = {"sessionId": session_id} if session_id else {}

    async def send(self, method: str, **params: Any) -> Message:
        if self.gone:
            raise Gone(self.gone)
        return await self._connection.call({"method": method, "params": params, **self._address})


class Endpoint:
    name = "cdp"

    def __init__(self, endpoint: str, tab: str | None) -> None:
        self._endpoint = _checked(endpoint)
        self._tab = tab
        self._connection: Connection | None = None
        self._target: str | None = None
        self._kept: dict[str, Any] = {}

    async def session(self) -> Session:
        if self._connection is None:
            self._connection = await Connection.open(self._endpoint)
        if self._target is None:
            self._target = await self._choose(self._connection.root)
        return await self._connection.attach(self._target)

    def kept(self) -> dict[str, Any]:
        return self._kept

    def follow_downloads(self) -> None:
        return None

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()

    async def _choose(self, root: Session) -> str:
        if self._tab is None and (own := re.search(r"/devtools/page/(\w+)", self._endpoint)):
            return own[1]
        tabs = list(filter(is_tab, (await root.send("Target.getTargets"))["targetInfos"]))
        wanted = (self._tab or "").upper()
        chosen = [tab for tab in tabs if tab["targetId"].upper().startswith(wanted)]
        if len(chosen) == 1:
            return str(chosen[0]["targetId"])
        rows = [f"{tab['targetId']}  {_shown(tab['url'])}  {quote(Secrets().mask(tab['title']), 60)}" for tab in tabs]
        if chosen:
            raise TabError(
                "\n  ".join([f"the browser has {len(tabs)} tabs; choose one with --tab ID, or tab= in Python:", *rows])
            )
        if not tabs:
            raise Gone("the browser has no open tab")
        raise Gone(f"no tab has the id {quote(self._tab)}, so it may have been closed; the tabs are: {'; '.join(rows)}")


def is_tab(target: Message) -> bool:
    return target["type"] == "page" and not target.get("subtype") and not target["url"].startswith("devtools://")


def _checked(endpoint: str) -> str:
    text = endpoint.strip()
    url = f"http://127.0.0.1:{text}" if text.isdigit() else text if "://" in text else f"http://{text}"
    with suppress(ValueError):
        parts = urlsplit(url)
        has_port = parts.port is not None or "://" in text
        if parts.scheme in ("http", "https", "ws", "wss") and parts.hostname and has_port and url.isascii():
            return url
    raise InputError(f"{_shown(endpoint)} is not a CDP endpoint; it looks like http://127.0.0.1:9222 or ws://...")


def _shown(url: str) -> str:
    return quote(Secrets().mask(url), 200)


async def _discover(endpoint: str) -> str:
    parts = urlsplit(endpoint)
    url = parts._replace(path=parts.path.rstrip("/").removesuffix("/json/version") + "/json/version").geturl()
    answer = await in_thread(lambda: fetch(url, {}, 30))
    with suppress(ValueError, KeyError, TypeError):
        return str(decode(answer.content)["webSocketDebuggerUrl"])
    raise Gone(f"{_shown(endpoint)} answered {answer.status}, but not as a browser's CDP endpoint does")
