from postcond._util.data import Data
from postcond.evidence.browser import (
    ConsoleMessage,
    Pixels,
    Reply,
    Resource,
    SeenCookie,
    SeenDownload,
    SeenTab,
    StorageItem,
    SuppliedValue,
)
from postcond.evidence.events import EventLog
from postcond.evidence.network import Network
from postcond.evidence.page import Document, Found, Survey
from postcond.evidence.verdict import Verdict


class Timing(Data):
    """How a live page was waited for."""

    watched: bool
    """Watching began before the action."""
    seconds: float
    hold: float
    looks: int
    unsettled: str | None = None
    """Why the last look may not be the page's last word."""
    in_flight: bool = False
    """What was unsettled could still turn a failure into a success."""
    arriving: str | None = None
    """What was still being read, and so could have overturned an absence."""
    taken_back: bool = False
    """The contract held at an earlier look, and then stopped holding."""


class Evidence(Data):
    source: str = "given"
    url: str | None = None
    title: str | None = None
    document: Document | None = None
    found: dict[str, Found] = {}
    """Answers from the DOM, by the query that was asked."""
    survey: Survey | None = None
    width: float | None = None
    """That of the viewport in CSS pixels, which places a finding's box on a screenshot."""
    network: Network | None = None
    events: EventLog | None = None
    answer: str | None = None
    """What the agent gave as its result."""
    resources: list[Resource] | None = None
    cookies: list[SeenCookie] | None = None
    storage: list[StorageItem] | None = None
    downloads: list[SeenDownload] | None = None
    tabs: list[SeenTab] | None = None
    console: list[ConsoleMessage] | None = None
    replies: dict[str, Reply] = {}
    supplied: dict[str, SuppliedValue] = {}
    pixels: dict[str, Pixels] = {}
    missing: dict[str, str] = {}
    """Why a signal is absent or incomplete, by its field here. The key `page` covers all that a tab would give."""
    timing: Timing | None = None
    before: "Evidence | None" = None
    """The look taken when watching began."""
    passwords: list[tuple[str, str]] = []
    """The name and value of each password field, so that they can be masked wherever they turn up. Never stored."""
    asked_by: str | None = None
    """The hash of the contract that `sealed` speaks for."""
    sealed: dict[str, Verdict] = {}
    """That contract's verdicts which rest on values since masked or cut, by the check's place in it."""

    def why_missing(self, signal: str) -> str:
        return self.missing.get(signal) or self.missing.get("page") or f"the evidence has no {signal}"
