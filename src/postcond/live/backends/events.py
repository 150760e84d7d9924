"""What a backend reports, in postcond's own terms.

Every `at` is seconds since the epoch by the browser's clock. It is not when the event arrived: sync Playwright
delivers nothing while its caller sleeps.

The events of one request come in this order, all with its id:

    RequestBegan, RequestRedirected for each further hop, RequestAnswered if the last hop was, RequestEnded
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, TypeAlias

from msgspec import Struct

TOP = ""
"""The id of a tab's own frame, whatever the browser calls it."""

EVERY_SIGNAL = frozenset({"network", "downloads", "console"})
"""Those that come from a recorder."""

Sender: TypeAlias = Literal["page", "frame", "worker", "shared_worker", "service_worker"]
Answerer: TypeAlias = Literal["server", "cache", "service_worker", "driver"]


class RequestBegan(Struct, frozen=True):
    """An HTTP request was handed to the network. That does not show that a server got it."""

    id: str
    at: float
    tab: str
    sender: Sender
    type: str
    """What asked for it: document, fetch, xhr, ping, preflight, script, stylesheet, image and so on."""
    method: str
    url: str
    headers: Mapping[str, str]
    """By lower-case name."""
    body: bytes | None
    """Empty if it has none. None if it has one that `Recorder.request_body` must be asked for."""
    keepalive: bool | None = None
    """It outlives its document. None where the browser does not say."""


class RequestRedirected(Struct, frozen=True):
    """One hop was answered with `status`. The other fields describe the next."""

    id: str
    at: float
    status: int
    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes | None
    by: Answerer = "server"


class RequestAnswered(Struct, frozen=True):
    """The status and headers have arrived. The body may still be on its way."""

    id: str
    at: float
    status: int
    content_type: str
    length: int | None
    """The body's length in bytes, if it was stated and the body is not compressed."""
    by: Answerer
    """`driver` is a test or an agent that made the answer up, as with Playwright's `route.fulfill`."""
    headers: Mapping[str, str] = {}


class RequestEnded(Struct, frozen=True):
    """No more will be heard of the request. Whichever way it ended, a server may have acted on it."""

    id: str
    at: float
    how: Literal["finished", "failed", "aborted", "cut_off"]
    """`aborted` is the page giving it up. `cut_off` is a navigation, or the end of its tab, frame or worker."""
    error: str | None = None


class SocketMessage(Struct, frozen=True):
    """One WebSocket message."""

    socket: str
    at: float
    tab: str
    url: str | None
    """None for a socket that was opened before recording began."""
    direction: Literal["sent", "received"]
    content: str | bytes


class NavigationBegan(Struct, frozen=True):
    """A tab set out for another document."""

    tab: str
    url: str


class Navigated(Struct, frozen=True):
    """A frame has a new document."""

    tab: str
    frame: str
    url: str


class NavigationDropped(Struct, frozen=True):
    """A tab is not navigating any more, and keeps its document: that was a download, or a 204."""

    tab: str


class AddressChanged(Struct, frozen=True):
    """A tab's address changed within its document, by a new fragment or the History API."""

    tab: str
    url: str


class FrameChanged(Struct, frozen=True):
    """A frame was removed, or moved to another process. Its world is gone."""

    frame: str


class TabOpened(Struct, frozen=True):
    """Another tab is recorded, from its start or from that of the recording."""

    tab: str
    opener: str | None
    """None if no recorded tab is known to have opened it. It may be announced again with one."""


class TabLost(Struct, frozen=True):
    """The watched tab, or the way to it, is gone. Nothing follows."""

    why: str


class DownloadBegan(Struct, frozen=True):
    """The browser began to save a file."""

    id: str
    tab: str
    name: str
    url: str


class DownloadProgressed(Struct, frozen=True):
    """A download got further, or ended."""

    id: str
    state: Literal["running", "finished", "cancelled"]
    size: int | None = None
    path: Path | None = None


class DialogOpened(Struct, frozen=True):
    """An alert, confirm or prompt is open. The tab answers nothing until it is closed."""

    kind: str
    message: str


class DialogClosed(Struct, frozen=True):
    """The open dialog was answered."""


class Logged(Struct, frozen=True):
    """A console message, or an uncaught exception as an error."""

    tab: str
    level: Literal["error", "warning", "info", "debug", "log"]
    text: str


class SecretsTyped(Struct, frozen=True):
    """The name and value of each secret field of a document, so far."""

    document: str
    fields: tuple[tuple[str, str], ...]


class LoadFailed(Struct, frozen=True):
    """The document failed to load something, perhaps before recording began."""

    url: str
    status: int
    """0 for no answer."""


class PageReported(Struct, frozen=True):
    """What `Wanted.watcher` reported from one of a tab's documents."""

    tab: str
    text: str


class GapOpened(Struct, frozen=True):
    """Something could not be followed, so these signals may lack events."""

    id: str
    why: str
    signals: frozenset[str] = frozenset({"network"})
    tab: str | None = None
    """None for a gap in the whole recording."""


class GapClosed(Struct, frozen=True):
    """It has turned out that nothing was missed in the gap with this id."""

    id: str


BrowserEvent: TypeAlias = (
    RequestBegan
    | RequestRedirected
    | RequestAnswered
    | RequestEnded
    | SocketMessage
    | NavigationBegan
    | Navigated
    | NavigationDropped
    | AddressChanged
    | FrameChanged
    | TabOpened
    | TabLost
    | DownloadBegan
    | DownloadProgressed
    | DialogOpened
    | DialogClosed
    | Logged
    | SecretsTyped
    | LoadFailed
    | PageReported
    | GapOpened
    | GapClosed
)
Listener: TypeAlias = Callable[[BrowserEvent], object]


def answered(request: str, at: float, status: int, headers: Mapping[str, str], by: Answerer) -> RequestAnswered:
    """The event for a response with these headers, by lower-case name."""
    stated = headers.get("content-length", "")
    length = int(stated) if stated.isdecimal() and "content-encoding" not in headers else None
    return RequestAnswered(request, at, status, headers.get("content-type", ""), length, by, headers)
