"""A DevTools protocol session, whatever carries it, and the sessions of its frames and workers."""

import asyncio
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any

from postcond._util.decoding import value_of
from postcond.live.backends.base import Message
from postcond.live.backends.wire import Calls
from postcond.live.errors import Gone, Refused
from postcond.live.tasks import soon

GONE = "gone"
"""An event of our own, with the reason under `why`."""


class Session(ABC):
    """Commands to one target, and its events."""

    is_flat = False
    """Its children's messages travel on the connection itself, not wrapped in its own."""

    def __init__(self) -> None:
        self.gone: str | None = None
        self._listeners: dict[str, list[Callable[[Message], object]]] = defaultdict(list)

    @abstractmethod
    async def send(self, method: str, **params: Any) -> Message:
        """A command's result. A child that is gone raises Refused, since its tab is still there."""

    def child(self, session_id: str) -> "Session":
        """The session of a target that has just attached to this one."""
        return NestedSession(self, session_id)

    async def close(self) -> None:
        self.lose("the session was closed")

    def on(self, event: str, listener: Callable[[Message], object]) -> None:
        self._listeners[event].append(listener)

    def emit(self, event: str, params: Message) -> None:
        for listener in tuple(self._listeners.get(event, ())):
            listener(params)

    def lose(self, why: str) -> None:
        if self.gone is None:
            self.gone = why
            self.emit(GONE, {"why": why})


class NestedSession(Session):
    """A child whose messages travel inside its parent's.

    That way is deprecated, and is used only over a Playwright page: Playwright drops the messages of any flat session
    that it did not make itself.
    """

    def __init__(self, parent: Session, session_id: str) -> None:
        super().__init__()
        self._parent = parent
        self._id = session_id
        self._calls = Calls()
        self.on(GONE, lambda event: self._calls.abandon(event["why"]))

    async def send(self, method: str, **params: Any) -> Message:
        def deliver(text: str) -> Awaitable[Message]:
            return self._parent.send("Target.sendMessageToTarget", sessionId=self._id, message=text)

        try:
            if self.gone:
                raise Gone(self.gone)
            return result_of(await self._calls.make(deliver, {"method": method, "params": params}, self))
        except Gone as error:
            raise Refused(str(error)) from None

    def receive(self, text: str) -> None:
        message = value_of(text, any_depth=True)
        if "id" in message:
            self._calls.answer(message)
        else:
            self.emit(message["method"], message.get("params", {}))


def result_of(reply: Message) -> Message:
    """A reply's result. Raises Refused for an error."""
    if "error" in reply:
        raise Refused(reply["error"].get("message", "the browser refused"))
    return dict(reply.get("result", {}))


Adopt = Callable[[Session, Message], Iterable[Coroutine[Any, Any, object]]]
"""Given a child and the event that announced it, adds listeners and gives the commands to send to it."""


class Children:
    """Attaches to the frames in other processes, and the workers, below a session, at any depth."""

    def __init__(self, types: tuple[str, ...], adopt: Adopt, *, pause: bool) -> None:
        """With `pause`, a new child waits until it has been adopted, so that nothing is missed."""
        self.starting: set[asyncio.Task[None]] = set()
        """The children that have not yet answered their first commands."""
        self._filter = [{"type": kind} for kind in types]
        self._adopt = adopt
        self._pause = pause

    def follow(self, parent: Session) -> Coroutine[Any, Any, Message]:
        """Listen now, and give the command to send."""
        children: dict[str, Session] = {}

        def attached(event: Message) -> None:
            child = children[event["sessionId"]] = parent.child(event["sessionId"])
            commands = [*self._adopt(child, event), self.follow(child)]
            task = soon(self._start(child, commands))
            self.starting.add(task)
            task.add_done_callback(self.starting.discard)

        def detached(event: Message) -> None:
            if child := children.pop(event["sessionId"], None):
                child.lose("the frame was removed")

        def received(event: Message) -> None:
            if isinstance(child := children.get(event["sessionId"]), NestedSession):
                child.receive(event["message"])

        def lost(event: Message) -> None:
            for child in children.values():
                child.lose(event["why"])

        parent.on("Target.attachedToTarget", attached)
        parent.on("Target.detachedFromTarget", detached)
        parent.on("Target.receivedMessageFromTarget", received)
        parent.on(GONE, lost)
        how = {"waitForDebuggerOnStart": self._pause, "flatten": parent.is_flat, "filter": self._filter}
        return parent.send("Target.setAutoAttach", autoAttach=True, **how)

    async def _start(self, child: Session, commands: list[Coroutine[Any, Any, object]]) -> None:
        # The order of sending is what counts: a paused child may answer nothing until it is resumed.
        resume = [child.send("Runtime.runIfWaitingForDebugger")] if self._pause else []
        await asyncio.gather(*commands, *resume, return_exceptions=True)
