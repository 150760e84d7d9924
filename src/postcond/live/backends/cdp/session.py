"""A DevTools protocol session, whatever carries it, and the sessions of its frames and workers."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Coroutine
from typing import Any

from postcond.live.backends.base import Message

GONE = "gone"
"""An event of our own, with the reason under `why`."""


class Session(ABC):
    """Commands to one target, and its events."""

    is_flat = False
    """Its children's messages travel on the connection itself, not wrapped in its own."""

    def __init__(self) -> None:
        self.gone: str | None = None
        self.asked_for: set[str] = set()
        """The targets that `attach_child` is attaching to. The browser announces those like any other child."""
        self._listeners: dict[str, list[Callable[[Message], object]]] = defaultdict(list)
        self._children: dict[str, Session] = {}
        self._has_had_children = False

    @abstractmethod
    async def send(self, method: str, **params: Any) -> Message:
        """A command's result. A child that is gone raises Refused, since its tab is still there."""

    def child(self, session_id: str) -> "Session":
        """The session of a target that has just attached to this one."""
        if not self._has_had_children:
            self._has_had_children = True
            self.on("Target.detachedFromTarget", self._child_detached)
        child = self._children[session_id] = self._new_child(session_id)
        return child

    async def detach(self, child: "Session") -> None:
        """Let go of a child that was attached to."""
        for session_id in [session_id for session_id, one in self._children.items() if one is child]:
            await self.send("Target.detachFromTarget", sessionId=session_id)

    async def close(self) -> None:
        self.lose("the session was closed")

    def on(self, event: str, listener: Callable[[Message], object]) -> None:
        self._listeners[event].append(listener)

    def off(self, event: str, listener: Callable[[Message], object]) -> None:
        self._listeners[event].remove(listener)

    def emit(self, event: str, params: Message) -> None:
        for listener in tuple(self._listeners.get(event, ())):
            listener(params)

    def lose(self, why: str) -> None:
        if self.gone is None:
            self.gone = why
            self.emit(GONE, {"why": why})
            for child in tuple(self._children.values()):
                child.lose(why)

    @abstractmethod
    def _new_child(self, session_id: str) -> "Session": ...

    def _child_detached(self, event: Message) -> None:
        if child := self._children.pop(event["sessionId"], None):
            child.lose("the frame was removed")


def follow_children(
    parent: Session, adopt: Callable[[Session, Message], object], types: tuple[str, ...] | None, *, pause: bool
) -> Coroutine[Any, Any, Message]:
    """Call `adopt` with each child of these types, and the event that announced it. Gives the command to send.

    With `pause`, a new child waits until it is resumed.
    """

    def attached(event: Message) -> None:
        if event["targetInfo"]["targetId"] not in parent.asked_for:
            adopt(parent.child(event["sessionId"]), event)

    parent.on("Target.attachedToTarget", attached)
    kinds = {"filter": [{"type": kind} for kind in types]} if types else {}
    how = {"waitForDebuggerOnStart": pause, "flatten": parent.is_flat, **kinds}
    return parent.send("Target.setAutoAttach", autoAttach=True, **how)


async def attach_child(parent: Session, target: str) -> Session:
    """A session on a target that is not attached to by itself."""
    parent.asked_for.add(target)
    try:
        reply = await parent.send("Target.attachToTarget", targetId=target, flatten=parent.is_flat)
    finally:
        parent.asked_for.discard(target)
    return parent.child(reply["sessionId"])
