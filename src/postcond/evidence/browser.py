"""Signals from outside the DOM."""

from typing import Any, Literal

from postcond._util.data import Data, Ours
from postcond.evidence.network import Body
from postcond.evidence.page import Found


class SeenCookie(Data):
    """A cookie that the browser holds. A receipt never keeps its value."""

    name: str
    value: str
    domain: str = ""
    secure: bool = False
    http_only: bool = False


class StorageItem(Data):
    """An entry of `localStorage` or `sessionStorage`. A receipt never keeps its value."""

    area: Literal["local", "session"]
    key: str
    value: str


FileType = Literal["csv", "json", "pdf", "xlsx", "html", "text", "zip", "image", "binary"]


class FileContent(Data):
    """As much of a file as the checks ask about."""

    type: FileType | None = None
    """Told by its bytes, and by its name only where those leave it open."""
    gap: str | None = None
    """Why all or some of it could not be read."""
    found: dict[str, Found] = {}
    """The passages and rows that each check may mean, by its key."""
    body: Body | None = None
    """Its JSON."""


class SeenDownload(Data):
    """A download that began. It is a whole file only once its state is finished."""

    name: str
    url: str
    state: Literal["finished", "running", "cancelled"]
    size: int | None = None
    sha256: Ours[str | None] = None
    content: FileContent | None = None


InterventionKind = Literal["script", "content", "reply"]


class Intervention(Data):
    """The driver did what no user could: it ran a script, set the page's content, or answered a request."""

    kind: InterventionKind
    what: str


class SeenTab(Data):
    """An open tab or pop-up window."""

    url: str
    title: str
    own: bool = False
    """This is the tab being checked."""
    new: bool | None = None
    """Opened since watching began; None when nobody was watching."""
    look: int | None = None
    """Its place in the evidence's `other_tabs`, if it was read."""


class ConsoleMessage(Data):
    """A line of the browser's console."""

    level: Ours[str]
    text: str


class Resource(Data):
    """The document, or something it loaded."""

    url: str
    type: Ours[str] = "other"
    status: int | None = None
    """0 when the request got no answer; None when the browser keeps it from the page."""
    source: Literal["network", "cache", "service_worker"] | None = None
    sha256: Ours[list[str]] = []
    """The hash of the bytes used. The browser hands text back decoded, so there is one for each way to encode it."""


class Reply(Data):
    """The answer to the GET of an `http` check."""

    url: str
    status: int
    body: Body | None = None
    sha256: Ours[str | None] = None


class SuppliedValue(Data):
    """What a caller's own function returned."""

    value: Any = None


class Pixels(Data):
    """What was measured on a screenshot for one check. The picture itself is not here."""

    contrast: float | None = None
    """The WCAG contrast ratio between the painted text and its background."""
    differing: float | None = None
    """The share of unmasked pixels that differ from the baseline."""
    note: str | None = None
