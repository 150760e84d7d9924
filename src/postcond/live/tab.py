"""A tab's state, kept up from its events. A Playwright page keeps its Tab from one check to the next."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import TypeVar

from postcond._util.text import quote
from postcond.live.session import Child, Gone, Message, Refused, Session, Source, follow_children, together
from postcond.live.world import World

_SEARCHES_KEPT = 8

T = TypeVar("T")


class Tab:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.target: Message = {}
        self.frame_sessions: dict[str, Session] = {}
        self.documents = 0
        """How many times the top document has been replaced."""
        self.dialog: str | None = None
        self.navigation: str | None = None
        self.steps: deque[tuple[float, float]] = deque(maxlen=100)
        """When earlier steps began and ended, by the page's clock."""
        self.unreachable: dict[Session, int] = {}
        """How many nodes the browser counted beyond the probe when closed shadow roots were last looked for."""
        self.lock = asyncio.Lock()
        self.watchers: set[Callable[[], object]] = set()
        self._worlds: dict[str, World] = {}
        self._searches: dict[Session, int] = {}
        self._is_ready = False
        self._follows = False
        events = {
            "Inspector.targetCrashed": lambda _: session.lose("the tab crashed"),
            "Page.frameNavigated": self._navigated,
            "Page.frameStartedNavigating": self._started_navigating,
            "Page.frameStoppedLoading": self._stopped_loading,
            "Page.frameDetached": lambda event: self._worlds.pop(event["frameId"], None),
            "Page.navigatedWithinDocument": lambda _: None,
            "Page.javascriptDialogOpening": self._dialog_opened,
            "Page.javascriptDialogClosed": lambda _: setattr(self, "dialog", None),
            "gone": lambda _: None,
        }
        for event, listener in events.items():
            session.on(event, listener)
            session.on(event, self._wake)

    @classmethod
    async def of(cls, source: Source) -> "Tab":
        tab: Tab | None = source.kept().get("tab")
        if tab is None or tab.session.gone:
            tab = source.kept()["tab"] = cls(await source.session())
        return tab

    @property
    def frame(self) -> str:
        return str(self.target["targetId"])

    async def ready(self) -> None:
        if self.session.gone:
            raise Gone(self.session.gone)
        if not self._is_ready:
            self.target = (await self.session.send("Target.getTargetInfo"))["targetInfo"]
            setup = [self.session.send("Inspector.enable"), self.session.send("Page.enable")]
            if not self._follows:
                self._follows = True
                setup.append(follow_children(self.session, self._adopt, types=("iframe",), pause=False))  # type: ignore[arg-type]
            await together(*setup)
            self._is_ready = True

    def why_silent(self) -> str:
        if self.dialog:
            return self.dialog
        if self.navigation:
            return f"a navigation to {quote(self.navigation, 200)} has not ended, so the tab answers nothing"
        # The browser tells only a session that was there when the dialog opened.
        return "the page is hung: it does not answer" + ("" if self._is_ready else ", or a JavaScript dialog is open")

    async def in_world(self, session: Session, frame: str, work: Callable[[World], Awaitable[T]]) -> T:
        world = self._worlds.get(frame)
        if world and world.session is session:
            try:
                return await work(world)
            except Refused:
                self._worlds.pop(frame, None)
        documents = self.documents
        world = await session.world(frame)
        if documents != self.documents:
            raise Refused("the page navigated")
        self._worlds[frame] = world
        return await work(world)

    async def count_nodes(self, session: Session) -> int:
        """Every node in the session's documents, those in closed shadow roots too. The empty search matches all."""
        if not session.is_devtools:
            return 0
        searches = self._searches.get(session, 0)
        self._searches[session] = searches + 1
        # The browser keeps each search's nodes until it is told otherwise.
        afresh = ["DOM.disable"] * (searches > 0) + ["DOM.enable"] if searches % _SEARCHES_KEPT == 0 else []
        replies = await asyncio.gather(
            *map(session.send, afresh), session.send("DOM.performSearch", query=""), return_exceptions=True
        )
        if isinstance(found := replies[-1], BaseException):
            del self._searches[session]
            raise found
        return int(found["resultCount"])

    async def _adopt(self, child: Child) -> None:
        frame = child.target["targetId"]
        self.frame_sessions[frame] = child

        def lost(_: Message) -> None:
            if self.frame_sessions.get(frame) is child:
                del self.frame_sessions[frame]
                self._worlds.pop(frame, None)
            self._searches.pop(child, None)
            self.unreachable.pop(child, None)

        child.on("gone", lost)
        self._wake({})

    def _wake(self, _: Message) -> None:
        for wake in self.watchers:
            wake()

    def _navigated(self, event: Message) -> None:
        self._worlds.pop(event["frame"]["id"], None)
        if "parentId" not in event["frame"]:
            self.documents += 1
            self.navigation = self.dialog = None
            self._worlds.clear()
            self.unreachable.clear()

    def _started_navigating(self, event: Message) -> None:
        if event["frameId"] == self.target.get("targetId") and "samedocument" not in event["navigationType"].lower():
            self.navigation = event["url"]

    def _stopped_loading(self, event: Message) -> None:
        if event["frameId"] == self.target.get("targetId"):
            self.navigation = None

    def _dialog_opened(self, event: Message) -> None:
        self.dialog = f"a JavaScript dialog is open: {event['type']} {quote(event['message'])}"
