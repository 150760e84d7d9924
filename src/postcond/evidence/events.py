"""The typed events that a site wrote about a run, in the order in which they arrived."""

from typing import Any

from postcond._util.data import Data


class SeenEvent(Data, gc=False):
    """Something that the application logged, as opposed to something that the browser saw."""

    name: str
    data: dict[str, Any] | None = None
    """Its fields; None when they could not be read."""


class EventLog(Data):
    """Events in the order in which they were logged. Whether any may be missing is for its signal's gap to say."""

    events: list[SeenEvent] = []
    left_out: list[str] = []
    """The names of events that were dropped to keep a receipt small."""
