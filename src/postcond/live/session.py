"""A DevTools protocol session, whatever carries it."""

import asyncio
import itertools
import json
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import msgspec

if TYPE_CHECKING:
    from postcond.live.world import World

Message = dict[str, Any]
Listener = Callable[[Message], object]


class BrowserError(Exception):
    """The browser could not give what was asked. It becomes missing evidence, with this message as the reason."""


class Gone(BrowserError):
    """The tab, or the way to it, is lost for good."""


class Refused(BrowserError):
    """A command failed, most often because its document has just been replaced."""


class Session:
    is_devtools = True
    """Only that protocol can count a page's nodes, ask for an element's role, or reach into an <embed>."""

    def __init__(self) -> None:
        self.gone: str | None = None
        self._listeners: dict[str, list[Listener]] = defaultdict(list)
        self._tasks: set[asyncio.Task[Any]] = set()

    async def send(self, method: str, **params: Any) -> Message:
        raise NotImplementedError

    async def world(self, frame: str) -> "World":
        """A new probe in a frame."""
        from postcond.live.world import World

        return await World.create(self, frame)

    async def close(self) -> None:
        self.lose("the session was closed")

    def on(self, event: str, listener: Listener) -> None:
        """`gone` is an event too."""
        self._listeners[event].append(listener)

    def emit(self, event: str, params: Message) -> None:
        for listener in tuple(self._listeners.get(event, ())):
            listener(params)

    def lose(self, why: str) -> None:
        if self.gone is None:
            self.gone = why
            self.emit("gone", {"why": why})

    def soon(self, work: Coroutine[Any, Any, object]) -> "asyncio.Task[Any]":
        """Start work whose failure in the browser does not matter."""
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: "asyncio.Task[Any]") -> None:
        self._tasks.discard(task)
        if not task.cancelled() and not isinstance(task.exception(), BrowserError):
            task.result()


class Calls:
    """Commands that await their replies."""

    def __init__(self) -> None:
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Message]] = {}

    async def make(self, deliver: Callable[[str], Awaitable[object]], message: Message) -> Message:
        number = next(self._ids)
        reply = self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            await deliver(msgspec.json.encode({"id": number, **message}).decode())
            answer = await reply
        finally:
            del self._waiting[number]
        if "gone" in answer:
            raise Gone(answer["gone"])
        if "error" in answer:
            raise Refused(answer["error"].get("message", "the browser refused"))
        return dict(answer.get("result", {}))

    def answer(self, message: Message) -> None:
        reply = self._waiting.get(message["id"])
        if reply and not reply.done():
            reply.set_result(message)

    def abandon(self, why: str) -> None:
        for number in self._waiting:
            self.answer({"id": number, "gone": why})


def decode(text: str | bytes) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        # A page's strings can hold half a surrogate pair, which is valid JavaScript and not valid Unicode.
        return msgspec.json.decode(json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace"))


class Child(Session):
    """A frame in another process, or a worker.

    Its messages travel inside its parent's, since Playwright gives a session no other way to reach it.
    """

    def __init__(self, parent: Session, attached: Message) -> None:
        super().__init__()
        self.target: Message = attached["targetInfo"]
        self.is_new: bool = attached["waitingForDebugger"]
        self._parent = parent
        self._id = attached["sessionId"]
        self._calls = Calls()
        self.on("gone", lambda event: self._calls.abandon(event["why"]))

    async def send(self, method: str, **params: Any) -> Message:
        def deliver(text: str) -> Awaitable[Message]:
            return self._parent.send("Target.sendMessageToTarget", sessionId=self._id, message=text)

        try:
            if self.gone:
                raise Gone(self.gone)
            return await self._calls.make(deliver, {"method": method, "params": params})
        except Gone as error:
            raise Refused(str(error)) from None

    def receive(self, text: str) -> None:
        message = decode(text)
        if "id" in message:
            self._calls.answer(message)
        else:
            self.emit(message["method"], message.get("params", {}))


async def follow_children(
    session: Session, adopt: Callable[[Child], Awaitable[object]], *, types: tuple[str, ...], pause: bool
) -> None:
    """Call `adopt` for each child, at any depth. With `pause`, a new one waits for it, so that nothing is missed."""
    children: dict[str, Child] = {}

    async def start(child: Child) -> None:
        # The order of sending is what counts: a paused child may answer nothing until it is resumed.
        setup = [adopt(child), follow_children(child, adopt, types=types, pause=pause)]
        resume = [child.send("Runtime.runIfWaitingForDebugger")] if pause else []
        await asyncio.gather(*setup, *resume, return_exceptions=True)

    def attached(event: Message) -> None:
        child = children[event["sessionId"]] = Child(session, event)
        session.soon(start(child))

    def detached(event: Message) -> None:
        if child := children.pop(event["sessionId"], None):
            child.lose("the frame was removed")

    def received(event: Message) -> None:
        if child := children.get(event["sessionId"]):
            child.receive(event["message"])

    def lost(event: Message) -> None:
        for child in children.values():
            child.lose(event["why"])

    session.on("Target.attachedToTarget", attached)
    session.on("Target.detachedFromTarget", detached)
    session.on("Target.receivedMessageFromTarget", received)
    session.on("gone", lost)
    kinds = [{"type": kind} for kind in types]
    await session.send(
        "Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=pause, flatten=False, filter=kinds
    )


async def attempt(command: Awaitable[Message]) -> Message | None:
    """The reply, or None from a browser that does not know or cannot do this."""
    with suppress(Refused):
        return await command
    return None


async def together(*work: Awaitable[Any]) -> list[Any]:
    """Like `gather`, but a failure leaves nothing running."""
    tasks = [asyncio.ensure_future(one) for one in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


class Source(Protocol):
    """A way to one tab."""

    name: str

    async def session(self) -> Session:
        """A new session on the tab."""

    def kept(self) -> dict[str, Any]:
        """A place for what may outlive one check, for as long as the tab does."""

    def follow_downloads(self) -> "Callable[[int, str], Awaitable[Path | None]] | None":
        """Starts following downloads, where this source knows the files. The function gives the nth one's path."""

    async def close(self) -> None: ...
