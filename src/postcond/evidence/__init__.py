"""What was observed, as plain data. `None` means "not captured"; an empty list means "looked and found none"."""

from postcond.evidence.browser import (
    ConsoleMessage,
    Cookie,
    Download,
    Pixels,
    Reply,
    Resource,
    Stored,
    Supplied,
    TabInfo,
)
from postcond.evidence.events import Event, EventLog
from postcond.evidence.network import Body, Network, Request
from postcond.evidence.page import Box, Document, Element, Found, Passage, Sight, Survey
from postcond.evidence.verdict import Verdict
from postcond.evidence.whole import Evidence, Timing

__all__ = [
    "Body",
    "Box",
    "ConsoleMessage",
    "Cookie",
    "Document",
    "Download",
    "Element",
    "Event",
    "EventLog",
    "Evidence",
    "Found",
    "Network",
    "Passage",
    "Pixels",
    "Reply",
    "Request",
    "Resource",
    "Sight",
    "Stored",
    "Supplied",
    "Survey",
    "TabInfo",
    "Timing",
    "Verdict",
]
