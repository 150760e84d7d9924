"""The typed events that a site wrote about a run, in the order in which they arrived."""

from typing import Any

from postcond._util.data import Data


class SeenEvent(Data, gc=False):
    name: str
    data: dict[str, Any] | None = None
    """Its fields; None when they could not be read."""


class EventLog(Data):
    events: list[SeenEvent] = []
    gap: str | None = None
    """Why events may be missing. With a gap, nothing proves that an event did not happen, or was the last."""
    left_out: list[str] = []
    """The names of events that were dropped to keep a receipt small."""
