"""Navigations, from the browsingContext module."""

from postcond.live.backends.base import Message
from postcond.live.backends.events import (
    TOP,
    AddressChanged,
    BrowserEvent,
    Navigated,
    NavigationBegan,
    NavigationDropped,
)

_ENDINGS = ("load", "navigationFailed", "navigationAborted", "downloadWillBegin")


def navigation_event(method: str, params: Message, tab: str) -> BrowserEvent | None:
    """Our event for one of the protocol's in a frame of this tab, if there is one."""
    name, is_top = method.removeprefix("browsingContext."), params.get("context") == tab
    if name == "navigationCommitted":
        return Navigated(tab, TOP if is_top else params["context"], params["url"])
    if name == "navigationStarted" and is_top:
        return NavigationBegan(tab, params["url"])
    if name in ("fragmentNavigated", "historyUpdated") and is_top:
        return AddressChanged(tab, params["url"])
    return NavigationDropped(tab) if name in _ENDINGS and is_top else None
