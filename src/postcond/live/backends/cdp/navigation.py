"""A tab's navigations, from the Page domain."""

from postcond.live.backends.base import Message
from postcond.live.backends.cdp.session import Session
from postcond.live.backends.events import TOP, AddressChanged, Listener, Navigated, NavigationBegan, NavigationDropped


class Navigations:
    """Reports them, and keeps track of which frame is the tab's own."""

    def __init__(self, session: Session, listener: Listener) -> None:
        self.tab = ""
        self.top = ""
        """The protocol's id for the tab's own frame. It is the tab's, until a prerendered page takes its place."""
        self._listener = listener
        session.on("Page.frameStartedNavigating", self._began)
        session.on("Page.frameNavigated", self._navigated)
        session.on("Page.frameStoppedLoading", self._dropped)
        session.on("Page.navigatedWithinDocument", self._moved)

    def identify(self, tab: str, top: str = "") -> None:
        self.tab, self.top = tab, top or self.top or tab

    def _began(self, event: Message) -> None:
        if event["frameId"] == self.top and "samedocument" not in event["navigationType"].lower():
            self._listener(NavigationBegan(self.tab, event["url"]))

    def _navigated(self, event: Message) -> None:
        frame = event["frame"]
        if "parentId" not in frame:
            self.top = frame["id"]
        self._listener(Navigated(self.tab, TOP if frame["id"] == self.top else frame["id"], frame["url"]))

    def _moved(self, event: Message) -> None:
        if event["frameId"] == self.top:
            self._listener(AddressChanged(self.tab, event["url"]))

    def _dropped(self, event: Message) -> None:
        if event["frameId"] == self.top:
            self._listener(NavigationDropped(self.tab))
