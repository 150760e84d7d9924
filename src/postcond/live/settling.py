"""When to look again and when to stop. Pure: it is told the time.

The timeout is how long the checks have to start holding. A hold that has begun may run past it.
"""

from dataclasses import dataclass
from typing import NamedTuple

POLL_SECONDS = 0.25
"""Cookies, storage, other tabs and values set by script change without any event."""

_SHARE_OF_PAGE_TIME = 0.025
_BURST_SECONDS = 0.04


class Glance(NamedTuple):
    """What settling needs to know about one look."""

    started: float
    ended: float
    holds: bool
    busy: bool = False
    """A request that is waited for is in flight."""
    quiet_since: float = 0
    aborted: bool = False
    document: int = 0


@dataclass
class Settling:
    deadline: float
    hold: float
    is_settled: bool = False
    taken_back: bool = False
    _held_since: float | None = None
    _has_held: bool = False
    _late_start: float | None = None
    _document: int = 0

    def next_look(self, glance: Glance) -> float | None:
        """The time by which to look again, or None to stop."""
        self.is_settled = False
        if not glance.holds:
            self._held_since = None
        elif self._held_since is None or glance.document != self._document:
            self._held_since = glance.ended
        self._document = glance.document
        self._has_held |= glance.holds
        self.taken_back = self._has_held and not glance.holds
        if glance.aborted:
            return None
        if self._held_since is None or glance.busy:
            return None if glance.started >= self.deadline else self.deadline
        since = max(self._held_since, glance.quiet_since)
        self.is_settled = not self.hold or glance.started >= since + self.hold
        if since > self.deadline and self._late_start is None:
            self._late_start = since
        # After the deadline a hold gets one chance, or a restless page could put off the end for ever.
        return None if self.is_settled or since > (self._late_start or self.deadline) else since + self.hold


class Pace:
    """Keeps looks to a small share of the page's time, while the first few changes are still seen at once."""

    def __init__(self, now: float) -> None:
        self._credit = _BURST_SECONDS
        self._at = now

    def earliest_after(self, now: float, cost: float) -> float:
        self._credit = min(_BURST_SECONDS, self._credit + (now - self._at) * _SHARE_OF_PAGE_TIME) - cost
        # The debt is capped so that one slow look does not blind the rest of the wait.
        self._credit = max(self._credit, -cost)
        self._at = now
        return now + max(0, -self._credit) / _SHARE_OF_PAGE_TIME
