"""What was observed, as plain data. Each observation is a `Signal`, which carries its own gap."""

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
from postcond.evidence.events import EventLog, SeenEvent
from postcond.evidence.model import Evidence, Timing
from postcond.evidence.moments import Moment
from postcond.evidence.network import Body, Network, Objection, SeenMessage, SeenRequest
from postcond.evidence.page import (
    Box,
    Document,
    Found,
    Mention,
    Passage,
    SeenElement,
    SeenField,
    SeenTable,
    SeenValue,
    Sight,
    Survey,
)
from postcond.evidence.signal import Signal, absent
from postcond.evidence.verdict import Verdict

__all__ = [
    "Body",
    "Box",
    "ConsoleMessage",
    "Document",
    "EventLog",
    "Evidence",
    "Found",
    "Mention",
    "Moment",
    "Network",
    "Objection",
    "Passage",
    "Pixels",
    "Reply",
    "Resource",
    "SeenCookie",
    "SeenDownload",
    "SeenElement",
    "SeenEvent",
    "SeenField",
    "SeenMessage",
    "SeenRequest",
    "SeenTab",
    "SeenTable",
    "SeenValue",
    "Sight",
    "Signal",
    "StorageItem",
    "SuppliedValue",
    "Survey",
    "Timing",
    "Verdict",
    "absent",
]
