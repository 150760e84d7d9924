"""One more connection to a driver's BiDi session, and the DevTools commands that it can stand in for."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from postcond.live.bidi import events
from postcond.live.bidi.world import BidiWorld
from postcond.live.endpoint import Connection
from postcond.live.session import BrowserError, Gone, Message, Refused, Session

_PAGE_EVENTS = ["browsingContext"]
_SWITCHES = {"Network.enable": ["network"], "Runtime.enable": ["log"], "Page.enable": _PAGE_EVENTS}
_NEEDLESS = ("Inspector.enable", "Log.enable", "Target.setAutoAttach")
_MOST_BODY_BYTES = 8 << 20
_CLOSING_SECONDS = 0.5


class _BidiConnection(Connection):
    def _dispatch(self, message: Message) -> None:
        if message.get("type") == "event":
            self.root.emit("event", message)
        elif message.get("id") is not None:
            error = (
                {"error": {"message": f"{message['error']}: {message.get('message')}"}} if "error" in message else {}
            )
            self._calls.answer(message | error)


class BidiTab:
    name = "bidi"

    def __init__(self, address: str, context: str) -> None:
        self.context = context
        self.frames = {context}
        self._address = address
        self._connection: Connection | None = None
        self._sessions: list[BidiSession] = []
        self._subscribed: dict[str, str] = {}
        self._undo: list[tuple[str, Message]] = []
        self._kept: dict[str, Any] = {}

    async def session(self) -> Session:
        if self._connection is None:
            self._connection = await _BidiConnection.open(self._address)
            self._connection.root.on("event", self._dispatch)
            self._connection.root.on("gone", lambda event: self._lose(event["why"]))
        self._sessions.append(session := BidiSession(self))
        return session

    def kept(self) -> dict[str, Any]:
        return self._kept

    def follow_downloads(self) -> None:
        return None

    async def close(self) -> None:
        if self._connection:
            # These belong to the driver's session, and would outlive this connection.
            with suppress(BrowserError, TimeoutError):
                async with asyncio.timeout(_CLOSING_SECONDS):
                    await asyncio.gather(*(self.send(method, **params) for method, params in self._undo))
            await self._connection.close()

    def on_close(self, method: str, **params: Any) -> None:
        self._undo.append((method, params))

    async def send(self, method: str, **params: Any) -> Message:
        assert self._connection
        return await self._connection.root.send(method, **params)

    async def subscribe(self, modules: list[str]) -> None:
        if new := [module for module in modules if module not in self._subscribed]:
            self._subscribed |= dict.fromkeys(new, "")
            if "network" in new:
                with suppress(Refused):  # an older Firefox keeps no bodies
                    wanted = {"dataTypes": ["request", "response"], "maxEncodedDataSize": _MOST_BODY_BYTES}
                    made = await self.send("network.addDataCollector", contexts=[self.context], **wanted)
                    self.on_close("network.removeDataCollector", collector=made["collector"])
            made = await self.send("session.subscribe", events=new, contexts=[self.context])
            self.on_close("session.unsubscribe", subscriptions=[made["subscription"]])

    async def tree(self) -> list[Message]:
        """The browser's tabs. This one's frames are noted on the way."""
        tabs: list[Message] = (await self.send("browsingContext.getTree"))["contexts"]
        pending = [tab for tab in tabs if tab["context"] == self.context]
        if not pending:
            self._lose("the tab was closed")
            raise Gone("the tab was closed")
        while pending:
            self.frames.add((frame := pending.pop())["context"])
            pending += frame["children"] or ()
        return tabs

    def _dispatch(self, message: Message) -> None:
        method, params = message["method"], message["params"]
        if method == "browsingContext.contextCreated" and params.get("parent") in self.frames:
            self.frames.add(params["context"])
        # Every connection hears what any of them has subscribed to, in any tab.
        context = params.get("context") or params.get("source", {}).get("context")
        if method == "browsingContext.contextDestroyed" and context == self.context:
            self._lose("the tab was closed")
        elif context in self.frames:
            for name, event in events.as_devtools(method, params, self.context):
                for session in self._sessions:
                    session.emit(name, event)

    def _lose(self, why: str) -> None:
        for session in self._sessions:
            session.lose(why)


class BidiSession(Session):
    is_devtools = False

    def __init__(self, tab: BidiTab) -> None:
        super().__init__()
        self.tab = tab

    async def world(self, frame: str) -> BidiWorld:
        return await BidiWorld.in_sandbox(self, frame)

    async def command(self, method: str, **params: Any) -> Message:
        if self.gone:
            raise Gone(self.gone)
        return await self.tab.send(method, **params)

    async def send(self, method: str, **params: Any) -> Message:
        if method in _NEEDLESS or method in _SWITCHES:
            await self.tab.subscribe(_SWITCHES.get(method, []))
            return {}
        stand_ins: dict[str, Callable[..., Awaitable[Message]]] = {
            "Target.getTargetInfo": self._target,
            "Target.getTargets": self._targets,
            "Page.captureScreenshot": lambda **_: self.command(
                "browsingContext.captureScreenshot", context=self.tab.context
            ),
            "Browser.getVersion": self._version,
            "Network.getCookies": self._cookies,
            "Network.getResponseBody": lambda **given: self._body(given["requestId"], "response", "body"),
            "Network.getRequestPostData": lambda **given: self._body(given["requestId"], "request", "postData"),
        }
        if method not in stand_ins:
            raise Refused(f"WebDriver BiDi has nothing like {method}")
        return await stand_ins[method](**params)

    async def _evaluate(self, context: str, expression: str) -> Any:
        target = {"context": context, "sandbox": "postcond"}
        reply = await self.command("script.evaluate", expression=expression, target=target, awaitPromise=False)
        return reply.get("result", {}).get("value")

    async def _target(self) -> Message:
        [own] = [tab for tab in await self.tab.tree() if tab["context"] == self.tab.context]
        return {"targetInfo": _as_target(own, "")}

    async def _targets(self) -> Message:
        async def described(tab: Message) -> Message:
            with suppress(Refused, TimeoutError):
                async with asyncio.timeout(_CLOSING_SECONDS):
                    return _as_target(tab, await self._evaluate(tab["context"], "document.title") or "")
            return _as_target(tab, events.UNKNOWN)

        return {"targetInfos": await asyncio.gather(*map(described, await self.tab.tree()))}

    async def _version(self) -> Message:
        return {"userAgent": await self._evaluate(self.tab.context, "navigator.userAgent") or ""}

    async def _cookies(self, urls: list[str]) -> Message:
        stored = await self.command("storage.getCookies", partition={"type": "context", "context": self.tab.context})
        return {"cookies": [events.as_cookie(one) for one in stored["cookies"] if events.is_sent_to(one, urls[0])]}

    async def _body(self, request: str, kind: str, key: str) -> Message:
        content = (await self.command("network.getData", dataType=kind, request=request))["bytes"]
        return {key: content["value"], "base64Encoded": content["type"] == "base64"}


def _as_target(tab: Message, title: str) -> Message:
    return {
        "targetId": tab["context"],
        "type": "page",
        "url": tab["url"],
        "title": title,
        "browserContextId": tab["userContext"],
    }
